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

/** `looked` holds the folders read since the turn began or the history was compacted; `reached` those still to read. */
interface Watch {
  generation: number
  readonly looked: Set<string>
  readonly reached: Set<string>
  readonly warned: Set<string>
}

const FILE_TOOLS = new Set(['read', 'write', 'edit', 'apply_patch'])
const BYTES_PER_WINDOW_TOKEN = 0.8

export function apply(ctx: Context, { maxBytes }: z.output<typeof Config>): void {
  const { app, fs } = ctx
  const watches = new WeakMap<Agent, Watch>()

  ctx.on('tools/result', ({ agent, name: tool, access }, { isError }) => {
    const watch = watches.get(agent)
    if (!watch || isError || !FILE_TOOLS.has(tool)) return
    for (const item of access) {
      if (item.kind !== 'read' && item.kind !== 'write') continue
      const path = fs.resolve(item.path, agent.session.header.cwd)
      if (isInstructionName(basename(path))) watch.looked.delete(dirname(path))
      if (!watch.looked.has(dirname(path))) watch.reached.add(dirname(path))
    }
  })

  ctx.on('agent/pre-step', async ({ agent, step, signal }, next) => {
    const decision = await next()
    if (decision.kind === 'reject' || (step === 1 && !decision.messages.length)) return decision
    const watch = watches.get(agent) ?? {
      generation: -1,
      looked: new Set<string>(),
      reached: new Set<string>(),
      warned: new Set<string>(),
    }
    watches.set(agent, watch)
    const afresh = step === 1 || watch.generation !== agent.session.surfaceGeneration
    const message = afresh || watch.reached.size ? await update(agent, watch, afresh, signal) : undefined
    return message ? { kind: 'enter', messages: [...decision.messages, message] } : decision
  })

  async function update(
    agent: Agent,
    watch: Watch,
    afresh: boolean,
    signal: AbortSignal,
  ): Promise<UserMessage | undefined> {
    const { session } = agent
    const { cwd } = session.header
    const told = toldIn(session)
    const starts = cwd === undefined ? [] : app.roots().includes(cwd) ? [cwd, ...app.roots()] : [cwd]
    if (afresh) watch.looked.clear()
    watch.generation = session.surfaceGeneration
    const wanted = [...(afresh ? [...starts, ...foldersEverTold(session)] : []), ...watch.reached]
    watch.reached.clear()

    const roots = await Promise.all([...new Set(starts)].map(start => projectRoot(fs, start)))
    const folders = new Map<string, string>()
    for (const folder of wanted) {
      const root = roots.find(candidate => contains(candidate, folder))
      if (root)
        for (const between of foldersBetween(root, folder)) if (!watch.looked.has(between)) folders.set(between, root)
    }
    for (const folder of [...wanted, ...folders.keys()]) watch.looked.add(folder)

    const warn = (path: string, error: unknown): void => {
      if (!watch.warned.has(path)) ctx.logger.warn('The instructions in %s are left out: %s', path, messageOf(error))
      watch.warned.add(path)
    }
    const files = (
      await Promise.all([
        afresh ? readHome(fs, app.home, warn) : [],
        ...[...folders].map(([folder, root]) => readFolder(fs, root, folder, warn)),
      ])
    ).flat()
    const wasRead = (folder: string): boolean => folders.has(folder) || (afresh && folder === app.home)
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
