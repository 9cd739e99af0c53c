/** Tells the model where and when it is working, and how its repository stood when the turn began. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../agent/events.ts'
import type {} from '../agent/prompt/service.ts'
import type { Agent } from '../agent/service.ts'
import { within } from '../base/waiting.ts'
import type {} from '../boot/service.ts'
import type { Disk } from '../capabilities/fs/service.ts'

export const name = 'environment-context'
export const inject = ['app', 'systemPrompt']

const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = { linux: 'Linux', darwin: 'macOS', win32: 'Windows' }
/** The longest that a request waits for the status of a small repository. */
const STATUS_WAIT_MS = 150
/** In a large one, Git starts once the request is on its way, and its answer goes with a later step. */
const STATUS_DELAY_MS = 100

interface GitState {
  readonly head: string
  dirty: boolean | undefined
}

export function apply(ctx: Context): void {
  const states = new WeakMap<Agent, GitState>()
  const unloaded = new AbortController()
  ctx.effect(() => () => {
    unloaded.abort()
  })

  async function refresh(agent: Agent): Promise<void> {
    const { cwd } = agent.session.header
    const disk = ctx.get('disk')
    const root = cwd && disk && (await findRepository(disk, cwd))
    if (!root) {
      states.delete(agent)
      return
    }
    const { isDirty, readRepository } = await import('./git-state.ts')
    const { head, small } = await readRepository(disk, root)
    // What the model was last told stands until the new status is in.
    const before = states.get(agent)
    const state = before?.head === head ? before : { head, dirty: undefined }
    states.set(agent, state)
    const subprocess = ctx.get('subprocess')
    if (!subprocess || !ctx.app.trusted()) return
    const check = async (): Promise<void> => {
      state.dirty = await isDirty(subprocess, root, unloaded.signal)
    }
    if (small) await within(STATUS_WAIT_MS, check())
    else setTimeout(() => void check(), STATUS_DELAY_MS).unref()
  }

  ctx.on('agent/pre-step', async ({ agent, step }, next) => {
    // A `.git` that cannot be read is no reason to fail a turn.
    if (step === 1) await refresh(agent).catch(() => states.delete(agent))
    return next()
  })
  ctx.systemPrompt.context({ name: 'environment', order: 0, text: agent => describeEnvironment(ctx, agent) })
  ctx.systemPrompt.context({ name: 'git', order: 2, text: agent => describeGit(states.get(agent)) })
}

function describeEnvironment(ctx: Context, { session }: Agent): string {
  const { cwd } = session.header
  const roots = ctx.app.roots()
  const others = cwd !== undefined && roots.includes(cwd) ? roots.filter(root => root !== cwd) : []
  const frontEnd = ctx.app.profile === 'vscode' ? 'VS Code' : ctx.get('frontEnd')?.description
  const lines = [
    cwd ? `Working directory: ${cwd}` : 'No folder is open. If the task needs a project, ask the user to open one.',
  ]
  if (others.length) lines.push(`Other workspace folders: ${others.join(', ')}`)
  lines.push(`System: ${SYSTEMS[process.platform] ?? process.platform}. Date: ${new Date().toDateString()}.`)
  if (frontEnd) lines.push(`Front end: ${frontEnd}.`)
  return lines.join('\n')
}

function describeGit(state: GitState | undefined): string | undefined {
  if (!state) return undefined
  const facts = [state.head]
  if (state.dirty !== undefined) facts.push(state.dirty ? 'uncommitted changes' : 'clean tree')
  return `When the turn began: ${facts.join(', ')}.`
}

async function findRepository(disk: Disk, folder: string): Promise<string | undefined> {
  if (await disk.stat(disk.resolve('.git', folder))) return folder
  const parent = disk.resolve('..', folder)
  return parent === folder ? undefined : findRepository(disk, parent)
}
