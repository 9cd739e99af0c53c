/** The provider of `ctx.shell`, and its tool: `bash`, or `pwsh` on Windows. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/events.ts'
import type {} from '../../agent/prompt/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { translatable } from '../../base/phrase.ts'
import { BashInput } from './inputs.ts'
import { accessOf } from './request.ts'
import type { RunningCommands } from './running.ts'
import type { Shell } from './service.ts'

export const name = 'shell'
export const inject = ['tools', 'fs', 'subprocess', 'jobs', 'sessions', 'systemPrompt']
export const Config = z.prefault(z.strictObject({ dialect: z.optional(z.enum(['bash', 'pwsh'])) }), {})

const PROGRAMS = { bash: ['bash'], pwsh: ['pwsh', 'powershell'] }

export function apply(ctx: Context, config: z.output<typeof Config>): void {
  const { subprocess } = ctx
  const dialect = config.dialect ?? (subprocess.platform === 'win32' ? 'pwsh' : 'bash')
  let running: RunningCommands | undefined
  let program: string | undefined
  const findShell = async (): Promise<string | undefined> => {
    program ??= (await Promise.all(PROGRAMS[dialect].map(each => subprocess.which(each)))).find(Boolean)
    return program
  }

  const shell: Shell = {
    dialect,
    async start(spec) {
      const [found, { RunningCommands }] = await Promise.all([findShell(), import('./running.ts')])
      if (!found)
        throw new ToolError(
          'NO_SHELL',
          `${dialect} is not on the PATH, so no command can run. Ask the user to install it.`,
        )
      running ??= new RunningCommands(ctx)
      return running.start(found, spec)
    },
    find: (sessionId, callId) => running?.find(sessionId, callId),
  }
  ctx.provide('shell', shell)

  ctx.tools.register({
    name: dialect,
    description:
      `Run a command in a new ${dialect} shell, with no input, for at most 120 s unless timeoutMs says otherwise. Use read, grep, glob and edit for files. ` +
      'It is sandboxed; the allow_ arguments ask the user for more.',
    input: BashInput,
    access: accessOf,
    presentCall: ({ command, description }) => ({
      title: translatable('Run'),
      kind: 'execute',
      detail: command,
      caption: description || translatable('Run a command'),
      input: { argument: 'command', language: dialect },
      body: { type: 'terminal' },
    }),
    execute: async (args, exec) => (await import('./run.ts')).runCommand(ctx, args, exec),
    output: { render: ({ text }) => text, presentationMeta: ({ meta }) => meta },
    presentResult: ({ value }) => value?.card,
  })

  if (dialect !== 'pwsh') return
  let told: string | undefined
  ctx.on('agent/setup', async () => {
    const [found = '', { isOldPowerShell, OLD_POWERSHELL }] = await Promise.all([findShell(), import('./dialects.ts')])
    told = isOldPowerShell(found) ? OLD_POWERSHELL : 'The shell is PowerShell 7.'
  })
  ctx.systemPrompt.context({ name: 'shell', order: 5, text: () => told })
}
