/** What every adapter does around one call: it times out a reply that makes no progress, and cuts one that runs past its cap. */
import { FailureError } from '../base/errors.ts'
import { phrase } from '../base/phrase.ts'
import type { StreamChunk } from '../session/messages.ts'
import type { ChunkRun, LlmRequest } from './service.ts'

export const DEFAULT_TIMEOUT_SECONDS = 300

export interface Attempt {
  readonly label: string
  readonly request: LlmRequest
  readonly timeoutSeconds: number
  /** Must end when its signal aborts. */
  send(signal: AbortSignal): AsyncIterable<ChunkRun>
}

/** Twice what a token holds on average, so that a server which honours the cap always gets there first. */
const CHARS_PER_TOKEN = 8
/** The average does not hold for a short reply. */
const SPARE_CHARS = 8192
const ASSUMED_CAP = 131_072
const BLOCK_CHARS = 100
const CAPPED: ChunkRun = [{ type: 'finish', reason: { kind: 'max-tokens' } }]

export async function* runAttempt(attempt: Attempt): AsyncGenerator<ChunkRun> {
  const { label, request, timeoutSeconds } = attempt
  const { signal, maxTokens = ASSUMED_CAP } = request
  const controller = new AbortController()
  const abort = (): void => {
    controller.abort()
  }
  const timer = setTimeout(abort, timeoutSeconds * 1000)
  signal?.addEventListener('abort', abort)
  let room = maxTokens * CHARS_PER_TOKEN + SPARE_CHARS
  let isFinished = false
  try {
    signal?.throwIfAborted()
    for await (const run of attempt.send(controller.signal)) {
      // Keep-alive comments, empty deltas and endless white space cannot hold a turn forever.
      if (run.some(isProgress)) timer.refresh()
      isFinished = run.at(-1)?.type === 'finish'
      for (const chunk of run) room -= sizeOf(chunk)
      yield run
      if (room < 0 && !isFinished) break
    }
    if (room < 0 && !isFinished) yield CAPPED
  } catch (error) {
    if (!controller.signal.aborted) throw error
    throw new FailureError({
      code: 'TIMEOUT',
      message: phrase(
        '{0} made no progress for {1} seconds. Try again, or raise its timeoutSeconds in models.yaml.',
        label,
        String(timeoutSeconds),
      ),
    })
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', abort)
    // A finished reply keeps its connection for the next step.
    if (!isFinished) abort()
  }
}

function isProgress(chunk: StreamChunk): boolean {
  if (chunk.type === 'tool-call-delta') return chunk.argumentsDelta.trim() !== ''
  return 'text' in chunk ? chunk.text.trim() !== '' : true
}

function sizeOf(chunk: StreamChunk): number {
  if (chunk.type === 'text-delta' || chunk.type === 'reasoning-delta') return chunk.text.length
  return chunk.type === 'tool-call-delta' ? chunk.argumentsDelta.length || 1 : BLOCK_CHARS
}
