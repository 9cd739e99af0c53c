/** Bounded waits, for work that cannot be cancelled. */

/** The result, or undefined after `ms`. Throws when the signal aborts, unless the work had already settled. */
export function within<T>(ms: number, work: PromiseLike<T>, signal?: AbortSignal): Promise<T | undefined> {
  let giveUp = (): void => undefined
  const ended = new Promise<void>(resolve => {
    giveUp = resolve
  }).then(() => void signal?.throwIfAborted())
  const timer = ms < Infinity || signal?.aborted ? setTimeout(giveUp, signal?.aborted ? 0 : ms) : undefined
  signal?.addEventListener('abort', giveUp)
  return Promise.race([work, ended]).finally(() => {
    clearTimeout(timer)
    signal?.removeEventListener('abort', giveUp)
  })
}

/** The result, however long it takes. Throws when the signal aborts. */
export function untilAborted<T>(work: PromiseLike<T>, signal: AbortSignal): Promise<T> {
  return within(Infinity, work, signal) as Promise<T>
}

/** Whether `work` settled, either way, before `ms` had passed or the signal aborted. */
export function settlesWithin(ms: number, work: PromiseLike<unknown>, signal?: AbortSignal): Promise<boolean> {
  return within(ms, Promise.allSettled([work]), signal).then(Boolean, () => false)
}
