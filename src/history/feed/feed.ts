/** Joins live sessions, stored ones and the workspace registry into one history, and keeps its listeners up to date. */
import { realpath } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import pLimit from 'p-limit'
import type {} from '../../agent/events.ts'
import { mainFolderOf } from '../../orchestration/worktrees/service.ts'
import { messageOf } from '../../base/errors.ts'
import { jsonEqual } from '../../base/json.ts'
import type { ColdSnapshot } from '../cache/service.ts'
import { folderKey } from '../workspace/service.ts'
import { sessionVisible, type History, type SessionFeed, type SessionSummary } from './service.ts'
import { activityProjection, isRunning, MALFORMED, summarise } from './summary.ts'

const POLL_MS = 1500
/** Lets the agent go on first, and makes one reading of a burst of changes. */
const SETTLE_MS = 30
const KEYS = [activityProjection.key]
const LISTED_EVENTS: ReadonlySet<string> = new Set(activityProjection.events)

type Listener = (history: History) => void

export class Feed implements SessionFeed {
  private readonly ctx: Context
  /** Each listener, with the history that it got last. */
  private readonly listeners = new Map<Listener, History | undefined>()
  private history: History = { sessions: [], workspaces: [], archivedSessionIds: [] }
  /** Counts the registry's events. One that lands while a list is on its way is newer than that list. */
  private readonly pushes = { workspaces: 0, archivedSessionIds: 0 }
  private readonly inOrder = pLimit(1)
  private adopted: History['sessions'] | undefined
  private timer: NodeJS.Timeout | undefined
  private dueAt = Infinity
  private lastProblem: string | undefined

  constructor(ctx: Context) {
    this.ctx = ctx
    ctx.sessionProjections.register(activityProjection)
    const changed = (): void => {
      this.schedule(SETTLE_MS)
    }
    ctx.on('workspace/archived', ids => {
      this.push('archivedSessionIds', ids)
    })
    ctx.on('workspace/changed', items => {
      this.push('workspaces', items)
    })
    ctx.on('session/entries', (_, entries) => {
      if (entries.some(({ type }) => LISTED_EVENTS.has(type))) changed()
    })
    for (const event of ['agent/status', 'session/created', 'session/disposed', 'session-persistence/created'] as const)
      ctx.on(event, changed)
    ctx.effect(() => () => {
      this.stop()
    })
    ctx.on('app/shutdown', async () => {
      this.stop()
      await this.inOrder(() => undefined)
    })
  }

  read(): Promise<History> {
    return this.inOrder(async () => {
      await this.readRegistry()
      this.install('sessions', await this.readSessions())
      return this.history
    })
  }

  async recent({ cwd, limit }: Parameters<SessionFeed['recent']>[0] = {}): Promise<SessionSummary[]> {
    const { sessions, archivedSessionIds } = await this.read()
    const archived = new Set(archivedSessionIds)
    const folders = cwd === undefined ? undefined : [cwd, await realpath(cwd).catch(() => cwd)].map(folderKey)
    const isHere = (folder: string): boolean =>
      !folders || [folder, mainFolderOf(folder)].some(path => folders.includes(folderKey(path)))
    return sessions.filter(session => sessionVisible(session, archived) && isHere(session.cwd ?? '')).slice(0, limit)
  }

  subscribe(listener: Listener): () => void {
    this.listeners.set(listener, undefined)
    this.schedule(0)
    return () => void this.listeners.delete(listener)
  }

  private async readSessions(): Promise<SessionSummary[]> {
    const { sessions, sessionProjections, sessionProjectionCache } = this.ctx
    const snapshots = new Map<string, ColdSnapshot>(
      (await sessionProjectionCache.coldSnapshots(KEYS)).map(cold => [cold.header.id, cold]),
    )
    for (const session of sessions.list()) {
      // Another process may have written on from where this one's copy ends.
      if ((snapshots.get(session.id)?.asOfSeq ?? -1) < session.length - 1 || !snapshots.has(session.id)) {
        snapshots.set(session.id, { header: session.header, ...sessionProjections.snapshot(session, KEYS) })
      }
    }
    const summaries = new Map<string, SessionSummary>()
    for (const [id, { header, values, damage }] of snapshots) {
      const { activity } = values
      const folded = activity
        ? { header, activity, damage }
        : { header, activity: activityProjection.init(), damage: damage ?? MALFORMED }
      summaries.set(id, summarise(folded, activity?.turn === 'open' && (await isRunning(this.ctx, folded))))
    }
    passOnWaiting(summaries)
    return [...summaries.values()].sort((a, b) => b.updatedAt - a.updatedAt || (a.id < b.id ? -1 : 1))
  }

  /** Sessions are listed even when the registry cannot be read. */
  private async readRegistry(): Promise<void> {
    const before = { ...this.pushes }
    const list = await this.ctx.workspaceRegistry.list().catch(this.report)
    if (list && before.workspaces === this.pushes.workspaces) this.install('workspaces', list.items)
    if (list && before.archivedSessionIds === this.pushes.archivedSessionIds)
      this.install('archivedSessionIds', list.archivedSessionIds)
  }

  private push<K extends keyof Feed['pushes']>(key: K, value: History[K]): void {
    this.pushes[key]++
    this.install(key, value)
    this.schedule(0)
  }

  private install<K extends keyof History>(key: K, value: History[K]): void {
    if (!jsonEqual(value, this.history[key])) this.history = { ...this.history, [key]: value }
  }

  private schedule(delayMs: number): void {
    if (!this.listeners.size || this.dueAt <= Date.now() + delayMs) return
    clearTimeout(this.timer)
    this.dueAt = Date.now() + delayMs
    this.timer = setTimeout(() => {
      this.dueAt = Infinity
      void this.publish()
        .catch(this.report)
        .then(() => {
          this.schedule(POLL_MS)
        })
    }, delayMs).unref()
  }

  private async publish(): Promise<void> {
    if (!this.listeners.size) return
    const { sessions } = await this.read()
    if (sessions !== this.adopted)
      await this.inOrder(() =>
        this.ctx.workspaceRegistry.adopt(sessions.filter(session => sessionVisible(session, new Set()))),
      ).catch(this.report)
    this.adopted = sessions
    for (const [listener, last] of this.listeners) {
      if (last === this.history) continue
      this.listeners.set(listener, this.history)
      listener(this.history)
    }
  }

  private stop(): void {
    this.listeners.clear()
    clearTimeout(this.timer)
  }

  /** Polling would repeat a lasting problem for ever. */
  private readonly report = (error: unknown): undefined => {
    const problem = messageOf(error)
    if (problem !== this.lastProblem) this.ctx.logger.warn('%s', problem)
    this.lastProblem = problem
    return undefined
  }
}

/** A subagent is not listed, so its approval or question shows on the sessions above it. */
function passOnWaiting(summaries: Map<string, SessionSummary>): void {
  for (let child of summaries.values()) {
    while (child.status === 'waiting' && child.origin === 'subagent') {
      const parent = summaries.get(child.parentSession ?? '')
      if (!parent || parent.status === 'waiting') break
      child = { ...parent, status: 'waiting' }
      summaries.set(parent.id, child)
    }
  }
}
