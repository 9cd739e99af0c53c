/** One streamed Chat Completions call. */
import type { IncomingMessage } from 'node:http'
import { createParser } from 'eventsource-parser'
import { FailureError } from '../../base/errors.ts'
import { parseJson } from '../../base/json.ts'
import { objectRooted, oncePerList } from '../history/tool-schema.ts'
import { closedEarly, notJson } from '../http/failure.ts'
import type { Exchange } from '../providers/vendor.ts'
import type { ChunkRun } from '../service.ts'
import type { ChatHistory } from './history.ts'
import { ReplyReader } from './reply-reader.ts'

/** How long usage and `[DONE]` may take once the server has said why the reply ended. */
const CLOSING_MS = 2000
/** Far more than any reply that comes in one piece. */
const MAX_EVENT_CHARS = 16_000_000

export const encodeTools = oncePerList(tools =>
  JSON.stringify(
    tools.map(tool => ({ type: 'function', function: { ...tool, parameters: objectRooted(tool.parameters) } })),
  ),
)

export function systemMessages(system: string | undefined): { role: 'system'; content: string }[] {
  return system ? [{ role: 'system', content: system.toWellFormed() }] : []
}

/** The body in pieces. `extra` holds the fields of one provider's dialect. */
export function chatBody({ request, refused }: Exchange, history: ChatHistory, extra: object): Buffer[] {
  const { model, system, tools, temperature, maxTokens, stop } = request
  const cap = refused.has('max_tokens') ? 'max_completion_tokens' : 'max_tokens'
  const fields = Object.entries({
    stream: true,
    stream_options: { include_usage: true },
    temperature,
    [cap]: maxTokens,
    stop,
    ...extra,
  })
  const settings = JSON.stringify(Object.fromEntries(fields.filter(([name]) => !refused.has(name))))
  const closing = `${tools?.length ? `,"tools":${encodeTools(tools)}` : ''},${settings.slice(1)}`
  return history.within(`{"model":${JSON.stringify(model)},"messages":`, closing, system)
}

export async function* streamChat(
  { endpoint, signal, post }: Exchange,
  body: readonly Buffer[],
): AsyncGenerator<ChunkRun> {
  const response = await post(`${endpoint.baseUrl}/chat/completions`, body, { accept: 'text/event-stream' })
  const reader = new ReplyReader(endpoint)
  /** All that was received, until an event shows that it is a stream. */
  let unframed: string | undefined = ''
  let charsSinceEvent = 0
  let closing: NodeJS.Timeout | undefined
  const parser = createParser({
    onEvent: ({ data }) => {
      unframed = undefined
      charsSinceEvent = 0
      reader.read(data)
    },
  })
  try {
    for await (const text of response.setEncoding('utf8').iterator({ destroyOnReturn: false })) {
      if (unframed !== undefined) unframed += text as string
      charsSinceEvent += (text as string).length
      if (charsSinceEvent > MAX_EVENT_CHARS) throw notJson(endpoint.label, text as string)
      parser.feed(text as string)
      const run = reader.take()
      if (reader.finishReason && !reader.done) closing ??= setTimeout(() => response.destroy(), CLOSING_MS)
      // Some servers put a finish reason on every event.
      if (run.length) closing?.refresh()
      yield run
    }
  } catch (error) {
    if (error instanceof FailureError || signal.aborted) throw error
  } finally {
    clearTimeout(closing)
    // A finished reply is read to its end, which keeps the connection for the next step.
    if (reader.done) release(response)
    else response.destroy()
  }
  if (reader.done) return
  if (unframed && parseJson(unframed)) {
    // Some servers ignore `stream`, and answer with one JSON value.
    reader.read(unframed)
    reader.finishReason ??= 'stop'
  } else if (unframed?.trimStart().startsWith('<')) {
    throw new FailureError({
      code: 'INVALID_REQUEST',
      message: `${endpoint.label} answered with a web page instead of a reply. Check the base URL.`,
    })
  } else {
    endLastEvent(parser)
  }
  if (!reader.done && !reader.finishReason) throw closedEarly(endpoint.label)
  if (!reader.done) reader.finish()
  yield reader.take()
}

/** The last event may lack its blank line. If it is cut short as well, it is no event. */
function endLastEvent(parser: ReturnType<typeof createParser>): void {
  try {
    parser.feed('\n\n')
  } catch (error) {
    if (!(error instanceof FailureError) || error.code !== 'MALFORMED_RESPONSE') throw error
  }
}

/** A server that never ends its response must not keep the process alive. */
function release(response: IncomingMessage): void {
  if (!response.complete)
    setTimeout(() => {
      if (!response.complete) response.destroy()
    }, CLOSING_MS).unref()
  response.on('error', () => undefined).resume()
}
