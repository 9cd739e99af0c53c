/** Keeps a page's state up with its sources, and posts only the keys that changed. */
import type * as vscode from 'vscode'
import { jsonEqual } from '../../../base/json.ts'
import type { PanelState } from '../../../view/state.ts'
import type { View } from '../view.ts'

export interface StateSource {
  /** Read again after each event of the log but a chunk, so it must cost the same however long the log is. */
  readonly followsLog?: boolean
  /** Another program can change it unannounced, so it is read again when the user comes back to the page or sends. */
  readonly followsOutside?: boolean
  /** Listens for whatever else changes the value. Returns the ways to stop. */
  watch?(view: View, changed: () => void): readonly (vscode.Disposable | (() => unknown))[]
  read(view: View): Partial<PanelState> | Promise<Partial<PanelState>>
}

export class StateFeed implements vscode.Disposable {
  private readonly view: View
  private readonly sources: readonly StateSource[]
  private readonly stops: ReturnType<NonNullable<StateSource['watch']>>
  private readonly stale = new Set<StateSource>()
  private readonly reading = new Set<StateSource>()
  private sent: Record<string, unknown> = {}

  constructor(view: View, sources: readonly StateSource[]) {
    this.view = view
    this.sources = sources
    this.stops = sources.flatMap(
      source =>
        source.watch?.(view, () => {
          this.stale.add(source)
          view.schedule()
        }) ?? [],
    )
  }

  invalidate(which: 'log' | 'outside' | 'all'): void {
    for (const source of this.sources)
      if (which === 'all' || (which === 'log' ? source.followsLog : source.followsOutside)) this.stale.add(source)
  }

  /** For a page that knows nothing yet. */
  restart(): void {
    this.sent = {}
    this.invalidate('all')
    this.flush()
  }

  flush(): void {
    const now: Partial<PanelState> = {}
    for (const source of this.stale) {
      if (this.reading.has(source)) continue
      this.stale.delete(source)
      try {
        const value = source.read(this.view)
        if (value instanceof Promise) void this.await(source, value)
        else Object.assign(now, value)
      } catch (error) {
        this.view.ctx.logger.warn(error)
      }
    }
    this.send(now)
  }

  dispose(): void {
    for (const stop of this.stops) void (typeof stop === 'function' ? stop() : stop.dispose())
  }

  private async await(source: StateSource, value: Promise<Partial<PanelState>>): Promise<void> {
    this.reading.add(source)
    await value.then(
      state => {
        this.send(state)
      },
      (error: unknown) => {
        this.view.ctx.logger.warn(error)
      },
    )
    this.reading.delete(source)
    if (this.stale.has(source)) this.view.schedule()
  }

  private send(values: Partial<PanelState>): void {
    const changed = Object.entries(values).filter(([key, value]) => !jsonEqual(this.sent[key], value))
    if (!changed.length) return
    const state = Object.fromEntries(changed)
    Object.assign(this.sent, state)
    this.view.post({ type: 'state', state })
  }
}
