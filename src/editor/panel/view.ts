/** One page and the session that it shows. Viewing never writes. */
import type { Context } from '@deepseek-ai/cordis'
import type * as vscode from 'vscode'
import type { Agent } from '../../agent/service.ts'
import { messageOf } from '../../base/errors.ts'
import { newId } from '../../session/messages.ts'
import { isRow, type LogEntry } from '../../session/rows.ts'
import type { Session } from '../../session/session.ts'
import type { InspectedSession } from '../../storage/service.ts'
import { PAGE_ROWS, type Cue, type HostMessage, type Visit } from '../../view/protocol.ts'
import type { Draft } from '../../view/requests.ts'
import type { Page } from '../../view/transcript/items.ts'
import { Transcript } from '../../view/transcript/transcript.ts'
import type { Asks } from './asks.ts'
import type { Drafts } from './drafts.ts'
import type { Frame } from './frame.ts'
import { StateFeed, type StateSource } from './state/feed.ts'
import type { Whereabouts } from './whereabouts.ts'

/** Changes are posted at once after a quiet spell, and otherwise this often. */
const FLUSH_MS = 30
const NO_ROWS: Page = { from: 0, total: 0, items: [] }

export interface Shared {
  readonly ctx: Context
  readonly asks: Asks
  readonly drafts: Drafts
  readonly whereabouts: Whereabouts
  readonly sources: readonly StateSource[]
}

export class View implements vscode.Disposable {
  readonly ctx: Context
  readonly asks: Asks
  readonly drafts: Drafts
  readonly frame: Frame
  readonly state: StateFeed
  /** Undefined in the New Session view. */
  sessionId: string | undefined
  transcript: Transcript | undefined
  /** What storage last said of the session. */
  stored: Pick<InspectedSession, 'damage' | 'writer'> & { readonly failure?: string } = {}
  /** Chosen in the New Session view, for the session that the first send creates. */
  startInPlan = false
  private readonly whereabouts: Whereabouts
  private visit: Visit
  private ready = false
  private loading: Promise<void> = Promise.resolve()
  private nextDraft: Draft | undefined
  private cues: Cue[] = []
  private timer: NodeJS.Timeout | undefined
  private behind = false
  private stopWatching: (() => void) | undefined

  constructor(
    { ctx, asks, drafts, whereabouts, sources }: Shared,
    frame: Frame,
    visit: Visit = { page: newId(), count: 0 },
  ) {
    this.whereabouts = whereabouts
    this.visit = visit
    this.ctx = ctx
    this.asks = asks
    this.drafts = drafts
    this.frame = frame
    this.state = new StateFeed(this, sources)
  }

  get session(): Session | undefined {
    return this.transcript?.session
  }

  get agent(): Agent | undefined {
    return this.sessionId === undefined ? undefined : this.ctx.agents.get(this.sessionId)
  }

  get cwd(): string | undefined {
    return this.session ? this.session.header.cwd : this.ctx.app.roots()[0]
  }

  /** With `draft: 'typed'`, the page keeps what is in its box. */
  show(sessionId: string | undefined, draft: Draft | 'typed' = this.drafts.get(sessionId)): Promise<void> {
    this.stopWatching?.()
    this.stopWatching = undefined
    this.sessionId = sessionId
    this.visit = { ...this.visit, count: this.visit.count + 1 }
    if (this.visit.count > 1) this.whereabouts.note(this.visit, sessionId)
    this.transcript = undefined
    this.stored = {}
    this.startInPlan = false
    this.nextDraft = draft === 'typed' ? undefined : draft
    this.ctx.emit('panels/changed')
    return (this.loading = this.load(sessionId))
  }

  /** The page has loaded, for the first time or again. */
  async connect(): Promise<void> {
    await this.loading
    this.ready = true
    this.reset()
    for (const cue of this.cues.splice(0)) this.cue(cue)
  }

  cue(cue: Cue): void {
    if (this.ready) this.post({ type: 'cue', cue })
    else this.cues.push(cue)
  }

  async reveal(seq: number): Promise<void> {
    await this.loading
    this.flush()
    if (this.transcript) this.cue({ kind: 'reveal', at: this.transcript.indexOfSeq(seq) })
  }

  post(message: HostMessage): void {
    if (this.ready) this.frame.post(message)
  }

  /** A stored session that goes live is another object with the same events. */
  attach(session: Session): void {
    if (session === this.session) return
    this.transcript = new Transcript(session, name => this.ctx.tools.get(name, this.agent))
    this.reset()
  }

  heard(entries: readonly LogEntry[]): void {
    if (entries.some(entry => !isRow(entry) && entry.type !== 'assistant/chunk')) this.state.invalidate('log')
    this.schedule()
  }

  /** Posts what has changed, soon. */
  schedule(): void {
    this.behind = true
    this.timer ??= setTimeout(() => {
      this.tick()
    })
  }

  flush(): void {
    const changes = this.transcript?.takeChanges()
    if (changes?.length) this.post({ type: 'changes', changes })
    if (this.ready) this.state.flush()
  }

  page(from: number, count: number): Page {
    this.flush()
    return this.transcript?.page(from, count) ?? NO_ROWS
  }

  dispose(): void {
    this.ready = false
    this.sessionId = undefined
    this.stopWatching?.()
    clearTimeout(this.timer)
    this.state.dispose()
  }

  private tick(): void {
    this.timer = this.behind
      ? setTimeout(() => {
          this.tick()
        }, FLUSH_MS)
      : undefined
    if (!this.behind) return
    this.behind = false
    this.flush()
  }

  private async load(id: string | undefined): Promise<void> {
    if (id === undefined) {
      this.reset()
      return
    }
    const take = ({ session, ...stored }: InspectedSession): void => {
      if (this.sessionId !== id) return
      this.stored = stored
      this.attach(this.ctx.sessions.get(id) ?? session)
      this.state.invalidate('log')
      this.schedule()
    }
    try {
      const live = this.ctx.sessions.get(id)
      take(live ? { meta: live.header, session: live } : await this.ctx.sessionPersistence.inspect(id))
      if (this.sessionId === id) this.stopWatching ??= this.ctx.sessionPersistence.watch(id, take)
    } catch (error) {
      if (this.sessionId !== id) return
      this.stored = { failure: messageOf(error) }
      this.reset()
    }
  }

  private reset(): void {
    this.frame.nameAfter(this.session)
    if (!this.ready) return
    this.transcript?.takeChanges()
    const page = this.transcript?.page(Math.max(0, this.transcript.items.length - PAGE_ROWS), PAGE_ROWS) ?? NO_ROWS
    this.post({
      type: 'reset',
      sessionId: this.sessionId ?? null,
      visit: this.visit,
      page,
      draft: this.nextDraft,
      history: this.drafts.history,
    })
    this.nextDraft = undefined
    this.state.restart()
  }
}
