/** One streamed call through an AI SDK provider, over Reins's own HTTP client. */
import { Readable } from 'node:stream'
import {
  APICallError,
  JSONParseError,
  TypeValidationError,
  type LanguageModelV4,
  type LanguageModelV4CallOptions,
  type LanguageModelV4Message,
  type SharedV4ProviderOptions,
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
import type { SdkPrompt } from './prompt.ts'

type SdkTools = NonNullable<LanguageModelV4CallOptions['tools']>

/** Every setting is explicit, so that the SDK never reads the environment. */
export interface SdkSettings {
  readonly baseURL: string
  readonly apiKey: string
  readonly fetch: typeof fetch
}

/** What the shared code must know of one provider's format. */
export interface SdkFormat {
  model(settings: SdkSettings, id: string): LanguageModelV4
  readonly tools: (tools: readonly ToolSchema[]) => SdkTools
  /** Left out where the reply is not server-sent events. */
  readonly deltaOf?: DeltaOf
}

export interface SdkCall extends Pick<LanguageModelV4CallOptions, 'providerOptions' | 'maxOutputTokens'> {
  /** What marks a message up to which the provider should cache the prompt. */
  readonly cacheMarker?: SharedV4ProviderOptions
}

/** The SDK insists on a key, but the endpoint authorises the request. */
const NO_KEY = 'no-key-for-the-sdk'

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
  { cacheMarker, ...options }: SdkCall,
): AsyncGenerator<ChunkRun> {
  const { system, tools, temperature, maxTokens, stop } = request
  const postThroughEndpoint: typeof fetch = async (url, init) => {
    const headers = Object.entries(init?.headers as Record<string, string>).filter(
      ([, value]) => !value.includes(NO_KEY),
    )
    const response = await post(url as string, [Buffer.from(init?.body as string)], Object.fromEntries(headers))
    if (format.deltaOf) return new Response(withJoinedDeltas(response, format.deltaOf))
    return new Response(Readable.toWeb(response) as ReadableStream)
  }
  const model = format.model({ baseURL: endpoint.baseUrl, apiKey: NO_KEY, fetch: postThroughEndpoint }, request.model)
  const prompt = [...systemMessages(system), ...history.messages]
  const writer = new BlockWriter()
  const reader = new PartReader(writer)
  try {
    const { stream } = await model.doStream(
      defined({
        prompt: cacheMarker ? markedForCache(prompt, cacheMarker) : prompt,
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

/** The end of the request before is marked too: the provider looks back only so many blocks for it. */
function markedForCache(
  prompt: readonly LanguageModelV4Message[],
  providerOptions: SharedV4ProviderOptions,
): LanguageModelV4Message[] {
  const ends = [prompt.findLastIndex(({ role }) => role === 'assistant') - 1, prompt.length - 1]
  return prompt.map((message, at) =>
    message.role === 'system' || ends.includes(at) ? { ...message, providerOptions } : message,
  )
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
