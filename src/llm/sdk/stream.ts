/** One streamed call through an AI SDK provider, over Reins's own HTTP client. */
import {
  APICallError,
  JSONParseError,
  TypeValidationError,
  type LanguageModelV3,
  type LanguageModelV3CallOptions,
} from '@ai-sdk/provider'
import { codeOf, FailureError, messageOf } from '../../base/errors.ts'
import type { ToolSchema } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import { BlockWriter } from '../block-writer.ts'
import { systemMessages } from '../chat/stream.ts'
import { objectRooted, oncePerList } from '../history/tool-schema.ts'
import type { Endpoint } from '../http/client.ts'
import { closedEarly, providerFailure, streamFailure } from '../http/failure.ts'
import type { Exchange } from '../providers/vendor.ts'
import { inRuns } from '../runs.ts'
import type { ChunkRun } from '../service.ts'
import { withJoinedDeltas, type DeltaOf } from './deltas.ts'
import { PartReader } from './part-reader.ts'
import type { SdkPrompt, WireItem } from './prompt.ts'

type SdkTools = NonNullable<LanguageModelV3CallOptions['tools']>

/** What the shared code must know of one provider's format. */
export interface SdkFormat {
  /** Every setting is explicit, so that the SDK never reads the environment. */
  model(settings: { baseURL: string; apiKey: string; fetch: typeof fetch }, id: string): LanguageModelV3
  /** The key of the request's array of messages. */
  readonly messagesKey: string
  readonly tools: (tools: readonly ToolSchema[]) => SdkTools
  readonly deltaOf: DeltaOf
}

export interface SdkCall extends Pick<LanguageModelV3CallOptions, 'providerOptions' | 'maxOutputTokens'> {
  /** How to mark the places up to which the provider should cache the prompt. */
  readonly cache?: {
    readonly system: NonNullable<LanguageModelV3CallOptions['providerOptions']>
    readonly message: (item: WireItem) => WireItem
  }
}

export function sdkTools(adaptSchema = objectRooted, more: { strict?: boolean } = {}): SdkFormat['tools'] {
  return oncePerList(tools =>
    tools.map(({ name, description, parameters }) => ({
      type: 'function',
      name,
      description,
      inputSchema: adaptSchema(parameters),
      ...more,
    })),
  )
}

export async function* streamSdk(
  { request, endpoint, post }: Exchange,
  history: SdkPrompt,
  format: SdkFormat,
  { cache, ...options }: SdkCall,
): AsyncGenerator<ChunkRun> {
  const { system, tools, temperature, maxTokens, stop } = request
  const model = format.model(
    {
      baseURL: endpoint.baseUrl,
      apiKey: endpoint.key ?? '',
      async fetch(url, init) {
        const response = await post(
          url as string,
          history.body(init?.body as string, format.messagesKey, cache?.message),
          init?.headers as Record<string, string>,
        )
        return new Response(withJoinedDeltas(response, format.deltaOf))
      },
    },
    request.model,
  )
  const writer = new BlockWriter()
  const reader = new PartReader(writer)
  try {
    const prompt = [
      ...systemMessages(system).map(message => defined({ ...message, providerOptions: cache?.system })),
      ...history.messages,
    ]
    const { stream } = await model.doStream(
      defined({
        prompt,
        tools: tools && format.tools(tools),
        temperature,
        maxOutputTokens: maxTokens,
        stopSequences: stop && [...stop],
        ...options,
      }),
    )
    yield* inRuns(stream, writer, piece => {
      reader.read(piece)
    })
  } catch (error) {
    if (!reader.end) throw failureOf(endpoint, error)
  }
  if (!reader.end) throw closedEarly(endpoint.label)
  writer.finish(reader.end.reason, reader.end.usage, reader.replayState)
  yield writer.take()
}

function failureOf(endpoint: Endpoint, error: unknown): FailureError {
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof FailureError) return cause
    if (codeOf(cause) === 'ECONNRESET' || cause.name === 'AbortError') return closedEarly(endpoint.label)
  }
  if (JSONParseError.isInstance(error) || TypeValidationError.isInstance(error)) {
    return new FailureError({
      code: 'MALFORMED_RESPONSE',
      message: `${endpoint.label} sent an event that cannot be read: ${error.message.slice(0, 200)}`,
    })
  }
  if (APICallError.isInstance(error))
    return providerFailure(endpoint, {
      status: error.statusCode,
      body: JSON.stringify({ message: error.message, details: error.responseBody }),
    })
  if (error instanceof Error)
    return new FailureError(
      { code: 'INVALID_REQUEST', message: `The request to ${endpoint.label} failed: ${messageOf(error)}` },
      { cause: error },
    )
  return streamFailure(endpoint, error)
}
