/** Holds a reply to the context that the user's own server really gives the model. */
import { FailureError } from '../../base/errors.ts'
import type { Exchange } from '../providers/vendor.ts'
import type { ChunkRun } from '../service.ts'

/** A local server's own API is at its root, and Chat Completions is under `/v1`. */
export function serverRoot(baseUrl: string): string {
  return baseUrl.replace(/\/v1$/, '')
}

/** `need` says what the request needs, such as `about 5000`. */
export function overflow(
  { endpoint, request }: Exchange,
  contextWindow: number | undefined,
  need: string,
  howToRaise: string,
): FailureError {
  const context = contextWindow ? `a context of ${contextWindow} tokens` : 'a limited context'
  return new FailureError({
    code: 'CONTEXT_WINDOW_EXCEEDED',
    message: `${endpoint.label} runs ${request.model} with ${context}, and this request needs ${need}. ${howToRaise}`,
  })
}

/** The server's own count, which comes with the end of a reply. */
export function reportedBy(run: ChunkRun): { prompt: number; output: number } | undefined {
  const chunk = run.at(-2)
  return chunk?.type === 'usage'
    ? { prompt: chunk.usage.inputTokens + (chunk.usage.cacheReadTokens ?? 0), output: chunk.usage.outputTokens }
    : undefined
}

/** Fails a reply that filled the window: the server has cut it short, or dropped part of the prompt to make room for it. */
export async function* withinWindow(
  exchange: Exchange,
  reply: AsyncIterable<ChunkRun>,
  howToRaise: string,
  contextWindow = exchange.servedContext,
): AsyncGenerator<ChunkRun> {
  for await (const run of reply) {
    const { prompt = 0, output = 0 } = reportedBy(run) ?? {}
    const used = prompt + output
    if (contextWindow && used >= contextWindow) throw overflow(exchange, contextWindow, `at least ${used}`, howToRaise)
    yield run
  }
}
