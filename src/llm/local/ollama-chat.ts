/** Ollama's own `/api/chat`. Unlike its Chat Completions, it can be told to refuse a prompt that does not fit instead of cutting it. */
import { FailureError } from '../../base/errors.ts'
import { defined, parseJson } from '../../base/json.ts'
import { textOf, type Usage } from '../../session/messages.ts'
import { BlockWriter } from '../block-writer.ts'
import { ChatHistory } from '../chat/history.ts'
import { reasoningOf, type Entry } from '../history/mender.ts'
import { narrowSchema } from '../history/narrow-schema.ts'
import { oncePerList } from '../history/tool-schema.ts'
import { closedEarly, notJson, streamFailure } from '../http/failure.ts'
import type { Api, Exchange } from '../providers/vendor.ts'
import { inRuns } from '../runs.ts'
import type { ChunkRun } from '../service.ts'
import { overflow, serverRoot, withinWindow } from './window.ts'

interface WireLine {
  message?: {
    content?: string
    thinking?: string
    tool_calls?: { id?: string; function?: { name?: string; arguments?: unknown } }[]
  }
  done?: boolean
  done_reason?: string
  prompt_eval_count?: number
  prompt_eval_cached_count?: number
  eval_count?: number
  error?: unknown
}

export const HOW_TO_RAISE =
  "Raise the context length in Ollama's settings, or start it with OLLAMA_CONTEXT_LENGTH=64000."
/** Without `truncate` it drops the oldest messages, and without `shift` it drops part of the prompt while it writes. */
export const NEVER_CUT = { truncate: false, shift: false }

/** Ollama reads schemas into a fixed structure, and refuses the request over one that does not fit it. */
const encodeTools = oncePerList(tools =>
  JSON.stringify(
    tools.map(tool => ({ type: 'function', function: { ...tool, parameters: narrowSchema(tool.parameters) } })),
  ),
)

class OllamaHistory extends ChatHistory {
  protected override wireMessage(entry: Entry): object {
    return wireMessage(entry)
  }
}

export const ollamaChat: Api<OllamaHistory> = {
  newEncoder: refused => new OllamaHistory([...refused, 'consecutive_roles']),
  async *stream(exchange, history) {
    try {
      yield* withinWindow(exchange, streamReply(exchange, history), HOW_TO_RAISE)
    } catch (error) {
      const refused = error instanceof FailureError && error.failure.status && error.code === 'CONTEXT_WINDOW_EXCEEDED'
      throw refused ? overflow(exchange, exchange.servedContext, 'more', HOW_TO_RAISE) : error
    }
  },
}

function wireMessage(entry: Entry): object {
  const { role } = entry
  if (role === 'tool') return { role, content: entry.text, tool_name: entry.call.name, tool_call_id: entry.call.id }
  if (role === 'user') {
    const images = entry.parts.filter(part => part.type === 'image').map(({ base64 }) => base64)
    return {
      role,
      content: textOf(entry.parts.filter(part => part.type === 'text')),
      images: images.length ? images : undefined,
    }
  }
  const calls = entry.blocks
    .filter(block => block.type === 'tool-call')
    .map(({ id, name, input }, index) => ({ id, function: { index, name, arguments: input } }))
  return {
    role,
    content: textOf(entry.blocks),
    thinking: reasoningOf(entry) || undefined,
    tool_calls: calls.length ? calls : undefined,
  }
}

function bodyOf(
  { request: { model, system, tools, temperature, maxTokens, stop, reasoningEffort } }: Exchange,
  history: OllamaHistory,
): Buffer[] {
  const settings = JSON.stringify({
    ...NEVER_CUT,
    think: reasoningEffort === 'off' ? false : reasoningEffort,
    options: { temperature, num_predict: maxTokens, stop },
  })
  const closing = `${tools?.length ? `,"tools":${encodeTools(tools)}` : ''},${settings.slice(1)}`
  return history.within(`{"model":${JSON.stringify(model)},"messages":`, closing, system)
}

async function* streamReply(exchange: Exchange, history: OllamaHistory): AsyncGenerator<ChunkRun> {
  const { endpoint } = exchange
  const { createInterface } = await import('node:readline')
  const response = await exchange.post(`${serverRoot(endpoint.baseUrl)}/api/chat`, bodyOf(exchange, history))
  const writer = new BlockWriter()
  let end: WireLine | undefined
  let calls = 0
  try {
    yield* inRuns(createInterface({ input: response }), writer, text => {
      if (!text.trim()) return
      const line = parseJson(text) as WireLine | undefined
      if (!line) throw notJson(endpoint.label, text)
      if (line.error) throw streamFailure(endpoint, line.error)
      writer.text('reasoning', line.message?.thinking ?? '')
      writer.text('text', line.message?.content ?? '')
      for (const { id, function: call } of line.message?.tool_calls ?? [])
        writer.toolCall(calls++, id, call?.name, JSON.stringify(call?.arguments ?? {}))
      if (line.done) end = line
    })
  } catch (error) {
    if (error instanceof FailureError) throw error
  }
  if (!end) throw closedEarly(endpoint.label)
  writer.finish({ kind: end.done_reason === 'length' ? 'max-tokens' : 'stop' }, usageOf(end))
  yield writer.take()
}

function usageOf({
  prompt_eval_count: prompt = 0,
  prompt_eval_cached_count: cacheReadTokens,
  eval_count: outputTokens = 0,
}: WireLine): Usage {
  return defined({ inputTokens: Math.max(0, prompt - (cacheReadTokens ?? 0)), outputTokens, cacheReadTokens })
}
