/**
 * `ctx.llm`: the seam between whoever needs a model and the adapters that reach one.
 * `stream` is one attempt, within the limits that the session has learned. It never throws: a failure arrives as its last chunk.
 * The other methods reject with a `FailureError`, `NO_ADAPTER` for an unknown provider. Any number of calls may run at once.
 */
import type { Price } from '../context/usage/service.ts'
import type { CallConfig, ModelSelection, RequestHeader, ToolSchema } from '../session/events.ts'
import type { Message, StreamChunk } from '../session/messages.ts'
import type { Limits } from './limits/service.ts'

export interface LlmRequest extends CallConfig {
  readonly messages: readonly Message[]
  readonly system?: string
  readonly tools?: readonly ToolSchema[]
  readonly signal?: AbortSignal
  readonly sessionId?: string
  /** Why the request is made, such as `compaction` or `session-title`. Only the loop's requests have none. */
  readonly purpose?: string
  /** By default those that the session has learned. */
  readonly limits?: Limits
}

export interface RetryPolicy {
  readonly mode: 'normal' | 'always'
  readonly maxRetries?: number
}

export interface ProviderInfo {
  readonly id: string
  readonly label: string
  /** The variable that holds its key, if it takes one. */
  readonly credential?: string
  /** Its server is usually the user's own: setting it up asks for the address, and a key is optional. */
  readonly selfHosted?: boolean
  /** It is a cloud, which needs no key if the user has run this command. */
  readonly signInCommand?: string
  /** What setting a cloud up asks for, besides a key. */
  readonly accountFields?: readonly AccountField[]
  /** The variable that can name its model, if it has no default one. */
  readonly modelVariable?: string
  readonly defaultModel?: string
  readonly retryPolicy?: RetryPolicy
}

export function needsKey({ selfHosted, signInCommand }: ProviderInfo): boolean {
  return !selfHosted && !signInCommand
}

export interface ModelInfo {
  readonly id: string
  readonly label?: string
  readonly contextWindow?: number
  readonly defaultMaxTokens?: number
  readonly efforts?: readonly string[]
  readonly defaultEffort?: string
  readonly price?: Price
  /** Each request is billed, however small, so none is made that the task does not need. */
  readonly billsEachRequest?: boolean
  readonly inputs: readonly ('text' | 'image')[]
}

/** What the user gives to set a provider up. Whatever is left out stays as it is. */
export interface Connection {
  readonly key?: string | undefined
  readonly baseUrl?: string | undefined
  readonly region?: string | undefined
  /** Google Cloud's. */
  readonly project?: string | undefined
  /** Of the AWS configuration. */
  readonly profile?: string | undefined
}
export type AccountField = Exclude<keyof Connection, 'key'>

/** The chunks that one network read delivered. They are logged and announced together. */
export type ChunkRun = readonly StreamChunk[]

export interface LlmAdapter {
  readonly providers: readonly ProviderInfo[]
  /** More that it serves, unless another adapter has the name. They may change with the settings. */
  fallbackProviders?(): readonly ProviderInfo[]
  /** One attempt. Throw a `FailureError` to fail it. */
  stream(request: LlmRequest): AsyncIterable<StreamChunk | ChunkRun>
  /** What `stream` sent for a request of the past. It reads no key and contacts no server. */
  rebuild?(request: LoggedRequest): Promise<SentRequest>
  /** With `trial`, uses that instead of what is saved, and fails if its key is refused. */
  listModels?(provider: string, signal?: AbortSignal, trial?: Connection): Promise<readonly ModelInfo[]>
  /** Where its requests go, if the user has chosen that or there is a default. */
  baseUrl?(provider: string): Promise<string | undefined>
  /** Whether the user has set it up, where a key does not tell. */
  isConfigured?(provider: string): Promise<boolean>
  /** What is known without asking a server, where `resolveModelInfo` would. */
  describeModel?(provider: string, model: string): Promise<ModelInfo>
  /** Asked before every request, so it must be quick after the first time. */
  resolveModelInfo?(provider: string, model: string, signal?: AbortSignal): ModelInfo | Promise<ModelInfo>
}

/** A call's config with the adapter's defaults filled in. */
export interface PreparedCall extends Pick<RequestHeader, 'config' | 'adapterDefaults'> {
  readonly contextWindow?: number
  readonly retryPolicy?: RetryPolicy
}

/** What an adapter keeps from the model although the history holds it. Messages are named by their ids. */
export type LeftOut = {
  /** The provider's own replies that go without their reasoning and signatures. Another provider's always do. */
  readonly reasoning: string[]
  readonly images: { readonly message: string; readonly attachmentId: string; readonly reason: string }[]
}

/** What was learned from the server that shapes a request's body: which of the provider's APIs it takes, and the optional fields that it refuses. */
export type WireChoice = { readonly api?: string; readonly refused?: string[] }

/** A request of the loop, as the log has it. */
export interface LoggedRequest extends LlmRequest {
  readonly leftOut: LeftOut | undefined
  readonly wire: WireChoice | undefined
}

/** `body` is JSON. With a `path`, which follows the base URL, it is the body of an HTTP request, byte for byte. */
export interface SentRequest {
  readonly path?: string
  readonly body: string
  /** The names of the fields that it could go without. */
  readonly optionalFields?: readonly string[]
}

export interface Llm {
  registerAdapter(adapter: LlmAdapter): () => void
  /** With the servers that the user had named when the settings were last read. */
  listProviders(): ProviderInfo[]
  /** What the provider's server offers now. */
  listModels(provider: string, signal?: AbortSignal, trial?: Connection): Promise<readonly ModelInfo[]>
  baseUrl(provider: string): Promise<string | undefined>
  /** Whether the provider exists and the user has set it up. Contacts no server. */
  isConfigured(provider: string): Promise<boolean>
  /** Like `resolveModelInfo`, but contacts no server, so it may know less. */
  describeModel(provider: string, model: string): Promise<ModelInfo>
  /** With the user's overrides. */
  resolveModelInfo(provider: string, model: string, signal?: AbortSignal): Promise<ModelInfo>
  /** Rejects if there is no such provider, or the model has no such effort. */
  checkSelection(selection: ModelSelection): Promise<void>
  prepareCall(config: CallConfig, signal?: AbortSignal): Promise<PreparedCall>
  /** Whatever an adapter throws arrives as a final `error` or `aborted` finish. */
  stream(request: LlmRequest): AsyncIterable<ChunkRun>
  /** Undefined if the provider is not here, or its adapter cannot tell. */
  rebuild(request: LoggedRequest): Promise<SentRequest | undefined>
}

declare module '../session/events.ts' {
  interface SessionEventMap {
    /** Holds for the loop's requests from here on. */
    'reins/left-out': LeftOut
    /** Likewise. */
    'reins/wire': WireChoice
  }
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    llm: Llm
  }
  interface Events {
    /** Waterfall around every request. */
    'llm/stream'(request: LlmRequest, next: () => AsyncIterable<ChunkRun>): AsyncIterable<ChunkRun>
  }
}
