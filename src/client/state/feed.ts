/** Keeps a view's state up with its sources, and posts only the keys that changed. */
import type { Context } from '@deepseek-ai/cordis'
import { jsonEqual } from '../../base/json.ts'
import type { PanelState } from '../../view/state.ts'

export type Values = Partial<PanelState>
type Stop = (() => unknown) | undefined

export interface Source<View> {
  /** Read again after each event of the log but a chunk, so it must cost the same however long the log is. */
  readonly followsLog?: boolean
  /** Another program can change it unannounced, so it is read again when the user comes back to the view or sends. */
  readonly followsOutside?: boolean
  /** Listens for whatever else changes the value. It is called anew when the view's session or visibility changes. */
  watch?(view: View, changed: () => void): readonly Stop[]
  read(view: View): Values | Promise<Values>
}

interface Owner {
  readonly ctx: Context
  /** Asks for a `flush`, soon. */
  schedule(): void
  post(update: { type: 'state'; state: Values }): void
}

export class StateFeed<View extends Owner> {
  private readonly view: View
  private readonly sources: readonly Source<View>[]
  private readonly stale = new Set<Source<View>>()
  private readonly reading = new Set<Source<View>>()
  private readonly stops: Stop[] = []
  private sent: Record<string, unknown> = {}

  constructor(view: View, sources: readonly Source<View>[]) {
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

  private async sendLater(source: Source<View>, values: Promise<Values>): Promise<void> {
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
