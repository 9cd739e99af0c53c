/** Gives the model AGENTS.md and CLAUDE.md: those above the working directory at once, nested ones when it reaches their folder. */
import { basename, dirname } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import type {} from '../../agent/tools/service.ts'
import type {} from '../../boot/service.ts'
import { contains } from '../../capabilities/fs/service.ts'
import { limitsOf, windowWithin } from '../../llm/limits/service.ts'
import type {} from '../../llm/selection/service.ts'
import type {} from '../../llm/service.ts'
import { messageOf } from '../../base/errors.ts'
import type { UserMessage } from '../../session/messages.ts'
import { foldersBetween, isInstructionName, projectRoot, readFolder, readHome } from './find.ts'
import { foldersEverTold, instructionsMessage, toldIn } from './message.ts'

export const name = 'agent-instructions'
export const inject = ['app', 'fs', 'llm', 'agentDefaultModel']
export const Config = z.prefault(z.strictObject({ maxBytes: z._default(z.int().check(z.minimum(0)), 65_536) }), {})

/** `scanned` holds the folders read since the turn began or the history was compacted; `pending` those still to read. */
interface ScanState {
  generation: number
  readonly scanned: Set<string>
  readonly pending: Set<string>
  readonly warned: Set<string>
}

const FILE_TOOLS = new Set(['read', 'write', 'edit', 'apply_patch'])
const BYTES_PER_WINDOW_TOKEN = 0.8

export function apply(ctx: Context, { maxBytes }: z.output<typeof Config>): void {
  const { app, fs } = ctx
  const states = new WeakMap<Agent, ScanState>()

  ctx.on('tools/result', ({ agent, name: tool, access }, { isError }) => {
    const state = states.get(agent)
    if (!state || isError || !FILE_TOOLS.has(tool)) return
    for (const item of access) {
      if (item.kind !== 'read' && item.kind !== 'write') continue
      const path = fs.resolve(item.path, agent.session.header.cwd)
      if (isInstructionName(basename(path))) state.scanned.delete(dirname(path))
      if (!state.scanned.has(dirname(path))) state.pending.add(dirname(path))
    }
  })

  ctx.on('agent/pre-step', async ({ agent, step, signal }, next) => {
    const decision = await next()
    if (decision.kind === 'reject' || (step === 1 && !decision.messages.length)) return decision
    const state = states.get(agent) ?? {
      generation: -1,
      scanned: new Set<string>(),
      pending: new Set<string>(),
      warned: new Set<string>(),
    }
    states.set(agent, state)
    const rescans = step === 1 || state.generation !== agent.session.surfaceGeneration
    const message = rescans || state.pending.size ? await update(agent, state, rescans, signal) : undefined
    return message ? { kind: 'enter', messages: [...decision.messages, message] } : decision
  })

  async function update(
    agent: Agent,
    state: ScanState,
    rescans: boolean,
    signal: AbortSignal,
  ): Promise<UserMessage | undefined> {
    const { session } = agent
    const { cwd } = session.header
    const told = toldIn(session)
    const starts = cwd === undefined ? [] : [cwd]
    if (starts.some(start => app.roots().includes(start))) starts.push(...app.roots())
    if (rescans) state.scanned.clear()
    state.generation = session.surfaceGeneration
    const wanted = [...(rescans ? [...starts, ...foldersEverTold(session)] : []), ...state.pending]
    state.pending.clear()

    const roots = await Promise.all([...new Set(starts)].map(start => projectRoot(fs, start)))
    const folders = new Map<string, string>()
    for (const folder of wanted) {
      const root = roots.find(candidate => contains(candidate, folder))
      if (root)
        for (const between of foldersBetween(root, folder)) if (!state.scanned.has(between)) folders.set(between, root)
    }
    for (const folder of [...wanted, ...folders.keys()]) state.scanned.add(folder)

    const warn = (path: string, error: unknown): void => {
      if (!state.warned.has(path)) ctx.logger.warn('The instructions in %s are left out: %s', path, messageOf(error))
      state.warned.add(path)
    }
    const files = (
      await Promise.all([
        rescans ? readHome(fs, app.home, warn) : [],
        ...[...folders].map(([folder, root]) => readFolder(fs, root, folder, warn)),
      ])
    ).flat()
    const wasRead = (folder: string): boolean => folders.has(folder) || (rescans && folder === app.home)
    const gone = [...told.keys()].filter(path => wasRead(dirname(path)) && !files.some(file => file.path === path))
    return instructionsMessage(told, files, gone, files.length ? await roomFor(agent, signal) : 0)
  }

  /** In a small window the instructions must leave room for the work. */
  async function roomFor(agent: Agent, signal: AbortSignal): Promise<number> {
    const { provider, model } = ctx.agentDefaultModel.selectionFor(agent)
    const info = await ctx.llm.resolveModelInfo(provider, model, signal).catch(() => undefined)
    const window = windowWithin(limitsOf(agent.session, { provider, model }), info?.contextWindow) ?? Infinity
    return Math.min(maxBytes, Math.floor(window * BYTES_PER_WINDOW_TOKEN))
  }
}
