/** What every adapter does around one call: it times out a reply that makes no progress, and sends again without what the provider refused. */
import { FailureError, type Failure } from '../base/errors.ts'
import { phrase } from '../base/phrase.ts'
import type { ChunkRun } from './service.ts'

export const DEFAULT_TIMEOUT_SECONDS = 300

export interface Attempt {
  readonly label: string
  readonly signal: AbortSignal | undefined
  readonly timeoutSeconds: number
  /** Must end when its signal aborts. */
  send(signal: AbortSignal): AsyncIterable<ChunkRun>
  /** Changes what `send` sends, if that could help. Returns whether it did. */
  concede(failure: Failure): boolean
  /** Called once: when the reply begins, or when the attempt ends without one. */
  conclude(accepted: boolean): void
}

const NOT_THE_CONTENT = new Set(['AUTH', 'QUOTA', 'RATE_LIMIT', 'TRANSPORT', 'CERTIFICATE'])

export async function* runAttempt(attempt: Attempt): AsyncGenerator<ChunkRun> {
  const { label, signal, timeoutSeconds } = attempt
  const controller = new AbortController()
  const abort = (): void => {
    controller.abort()
  }
  // Only chunks count as progress, so keep-alive comments and pings cannot hold a turn forever.
  const timer = setTimeout(abort, timeoutSeconds * 1000)
  signal?.addEventListener('abort', abort)
  let last: ChunkRun | undefined
  try {
    for (;;) {
      try {
        signal?.throwIfAborted()
        for await (const run of attempt.send(controller.signal)) {
          if (!run.length) continue
          timer.refresh()
          if (!last) attempt.conclude(true)
          yield (last = run)
        }
        return
      } catch (error) {
        if (controller.signal.aborted) {
          throw new FailureError({
            code: 'TIMEOUT',
            message: phrase(
              '{0} made no progress for {1} seconds. Try again, or raise its timeoutSeconds in models.yaml.',
              label,
              String(timeoutSeconds),
            ),
          })
        }
        if (
          last ||
          !(error instanceof FailureError) ||
          NOT_THE_CONTENT.has(error.code) ||
          !attempt.concede(error.failure)
        )
          throw error
      }
    }
  } finally {
    if (!last) attempt.conclude(false)
    clearTimeout(timer)
    signal?.removeEventListener('abort', abort)
    // A finished reply keeps its connection for the next step.
    if (last?.at(-1)?.type !== 'finish') abort()
  }
}
