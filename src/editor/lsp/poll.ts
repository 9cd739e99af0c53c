/** The editor's language features cannot be asked whether they are ready, so they are tried until they answer. */
import { setTimeout as sleep } from 'node:timers/promises'

/** Tries until the answer is truthy or `ms` have passed, and gives the last answer. */
export async function poll<T>(
  ms: number,
  everyMs: number,
  attempt: () => T | PromiseLike<T>,
  signal?: AbortSignal,
): Promise<T> {
  for (const deadline = Date.now() + ms; ; await sleep(everyMs, undefined, signal && { signal })) {
    const answer = await attempt()
    if (answer || Date.now() >= deadline) return answer
  }
}
