/** Cordis dispatch for code that runs at every step: no proxies, and one failing listener harms no other. */
import { symbols, type Context, type Events } from '@deepseek-ai/cordis'

type Args<K extends keyof Events> = Parameters<Events[K]>
type Listener = (...args: unknown[]) => unknown

/**
 * The object behind Cordis's tracing proxy, which costs microseconds on each access.
 * Only for calls that register nothing: a registration belongs to the context that the proxy carries.
 */
export function untraced<T extends object>(service: T): T {
  return (service as Record<symbol, T | undefined>)[symbols.original] ?? service
}

/** Keeps `item` first in `list` until `ctx` is unloaded or the returned function is called. */
export function enlist<T>(ctx: Context, list: T[], item: T): () => void {
  const dispose = ctx.effect(() => {
    list.unshift(item)
    return () => list.splice(list.indexOf(item), 1)
  })
  return () => void dispose()
}

export class Dispatcher {
  private readonly events: Context['events']
  private readonly ctx: Context
  private readonly target: object[]

  /** `target` limits who hears the events; see `scopeTarget`. */
  constructor(ctx: Context, target?: object) {
    this.ctx = ctx
    this.events = untraced(ctx.events)
    this.target = target ? [target] : []
  }

  hasListeners(name: keyof Events): boolean {
    return Boolean(this.events._hooks[name]?.length)
  }

  /** A listener that throws or rejects is logged. */
  emit<K extends keyof Events>(name: K, ...args: Args<K>): void {
    const report = (error: unknown): void => {
      this.ctx.logger.error('A listener of %s failed: %s', name, error instanceof Error ? error.stack : error)
    }
    for (const listener of this.listeners('emit', name, args)) {
      try {
        const result = listener(...args)
        if (result instanceof Promise) result.catch(report)
      } catch (error) {
        report(error)
      }
    }
  }

  async serial<K extends keyof Events>(name: K, ...args: Args<K>): Promise<void> {
    for (const listener of this.listeners('serial', name, args)) await listener(...args)
  }

  /** Waits for every listener, then throws the first failure. */
  async parallel<K extends keyof Events>(name: K, ...args: Args<K>): Promise<void> {
    const listeners = this.listeners('parallel', name, args)
    if (listeners.length < 2) return void (await listeners[0]?.(...args))
    const results = await Promise.allSettled(listeners.map(async listener => await listener(...args)))
    for (const result of results) if (result.status === 'rejected') throw result.reason
  }

  /** The last argument gives the result when every listener delegates. */
  waterfall<K extends keyof Events>(name: K, ...args: Args<K>): ReturnType<Events[K]> {
    if (!this.hasListeners(name)) return (args.at(-1) as Listener)() as ReturnType<Events[K]>
    return this.events.waterfall(...this.target, name, ...args) as ReturnType<Events[K]>
  }

  private listeners(mode: string, name: keyof Events, args: unknown[]): Listener[] {
    return this.hasListeners(name) ? (this.events.dispatch(mode, [...this.target, name, ...args]) as Listener[]) : []
  }
}
