/** Keeps a view's state up with its sources, and posts only the keys that changed. */
import type { Agent } from '../../agent/service.ts'
import { jsonEqual } from '../../base/json.ts'
import type { Session } from '../../session/session.ts'
import type { InspectedSession } from '../../storage/service.ts'
import type { PanelState } from '../../view/state.ts'
import type { Conversation } from '../conversation.ts'
import type { MentionContext } from '../mentions/chips.ts'
import type { OpenAsks } from '../open-asks.ts'

export type Values = Partial<PanelState>
type Stop = (() => unknown) | undefined

/** What storage last said of a session. */
export type Stored = Pick<InspectedSession, 'damage' | 'writer'> & { readonly failure?: string }

/** The view, as its state and the sources of that see it. */
export interface ViewContext extends MentionContext {
  readonly sessionId: string | undefined
  readonly agent: Agent | undefined
  readonly conversation: Conversation
  readonly stored: Stored
  readonly asks: OpenAsks
  readonly display: { readonly visible: boolean; nameAfter(session: Session): void }
  /** Asks for a `flush`, soon. */
  schedule(): void
  post(update: { type: 'state'; state: Values }): void
}

export interface Source {
  /** Read again after each event of the log but a chunk, so it must cost the same however long the log is. */
  readonly followsLog?: boolean
  /** Another program can change it unannounced, so it is read again when the user comes back to the view or sends. */
  readonly followsOutside?: boolean
  /** Listens for whatever else changes the value. It is called anew when the view's session or visibility changes. */
  watch?(view: ViewContext, changed: () => void): readonly Stop[]
  read(view: ViewContext): Values | Promise<Values>
}

export class StateFeed {
  private readonly view: ViewContext
  private readonly sources: readonly Source[]
  private readonly stale = new Set<Source>()
  private readonly reading = new Set<Source>()
  private readonly stops: Stop[] = []
  private sent: Record<string, unknown> = {}

  constructor(view: ViewContext, sources: readonly Source[]) {
    this.view = view
    this.sources = sources
  }

  watch(): void {
    this.dispose()
    for (const source of this.sources) {
      const changed = (): void => {
        this.stale.add(source)
        this.view.schedule()
      }
      this.stops.push(...(source.watch?.(this.view, changed) ?? []))
    }
  }

  invalidate(cause: 'log' | 'outside'): void {
    for (const source of this.sources) {
      const follows = cause === 'log' ? source.followsLog : source.followsOutside
      if (follows) this.stale.add(source)
    }
  }

  /** For a display that knows nothing yet. */
  restart(): void {
    this.sent = {}
    for (const source of this.sources) this.stale.add(source)
    this.watch()
    this.flush()
  }

  flush(): void {
    const now: Values = {}
    for (const source of this.stale) {
      if (this.reading.has(source)) continue
      this.stale.delete(source)
      try {
        const values = source.read(this.view)
        if (values instanceof Promise) void this.sendLater(source, values)
        else Object.assign(now, values)
      } catch (error) {
        this.view.ctx.logger.warn(error)
      }
    }
    this.send(now)
  }

  dispose(): void {
    for (const stop of this.stops.splice(0)) stop?.()
  }

  private async sendLater(source: Source, values: Promise<Values>): Promise<void> {
    this.reading.add(source)
    try {
      this.send(await values)
    } catch (error) {
      this.view.ctx.logger.warn(error)
    }
    this.reading.delete(source)
    if (this.stale.has(source)) this.view.schedule()
  }

  private send(values: Values): void {
    const changed = Object.entries(values).filter(([key, value]) => !jsonEqual(this.sent[key], value))
    if (!changed.length) return
    const state = Object.fromEntries(changed)
    Object.assign(this.sent, state)
    this.view.post({ type: 'state', state })
  }
}
