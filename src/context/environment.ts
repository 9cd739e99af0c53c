/** Tells the model where and when it is working. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../agent/prompt/service.ts'
import type {} from '../boot/service.ts'

export const name = 'environment-context'
export const inject = ['app', 'systemPrompt']

const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = { linux: 'Linux', darwin: 'macOS', win32: 'Windows' }

export function apply(ctx: Context): void {
  const { app } = ctx
  ctx.systemPrompt.context({
    name: 'environment',
    order: 0,
    text: ({
      session: {
        header: { cwd },
      },
    }) => {
      const roots = app.roots()
      const others = cwd !== undefined && roots.includes(cwd) ? roots.filter(root => root !== cwd) : []
      return [
        cwd ? `Working directory: ${cwd}` : 'No folder is open. If the task needs a project, ask the user to open one.',
        ...(others.length ? [`Other workspace folders: ${others.join(', ')}`] : []),
        `System: ${SYSTEMS[process.platform] ?? process.platform}. Date: ${new Date().toDateString()}.`,
      ].join('\n')
    },
  })
}
