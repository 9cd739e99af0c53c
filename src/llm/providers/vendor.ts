/** What one provider behind HTTP must tell the shared adapter. */
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import { FailureError } from '../../base/errors.ts'
import type { App } from '../../boot/service.ts'
import type { Encoder } from '../history/conversation.ts'
import type { Endpoint } from '../http/client.ts'
import type { ChunkRun, Connection, LlmRequest, ModelInfo, ProviderInfo } from '../service.ts'

/** Known at start-up. */
export interface ProviderSpec extends ProviderInfo {
  readonly credential: string
  readonly urlVariable: string
  readonly defaultUrl?: string
  load(): Vendor | Promise<Vendor>
}

/** What the user has given for a cloud. Its vendor fills in the rest from the configuration of that cloud's own tools. */
export interface Account extends Connection {
  readonly env: App['env']
}

/** `sign` is left out where a key serves. */
export type CloudAccess = Pick<Endpoint, 'baseUrl' | 'sign'>

export type ListedModel = Partial<ModelInfo> & { readonly id: string }

/** `api` names the one of the vendor's `apis` that this server should be spoken to in. */
export type ServerFacts = Partial<ModelInfo> & { readonly api?: string }

export interface Exchange {
  readonly request: LlmRequest
  readonly info: ModelInfo
  /** The context that the server says it gives the model, whatever the user has set. */
  readonly servedContext: number | undefined
  readonly endpoint: Endpoint
  readonly signal: AbortSignal
  /** Those of `optionalFields` that this model's server has refused. */
  readonly refused: ReadonlySet<string>
  /** The only way for the request to leave. Its body may depend on nothing that is not logged, or it could not be inspected. */
  readonly post: (address: string, body: readonly Buffer[], headers?: OutgoingHttpHeaders) => Promise<IncomingMessage>
}

/** One wire format. */
export interface Api<Wire extends Encoder = Encoder> {
  /** Fields that a request can do without, by the name with which a refusal mentions them. */
  readonly optionalFields?: readonly string[]
  newEncoder(refused: readonly string[]): Wire
  stream(exchange: Exchange, history: Wire): AsyncIterable<ChunkRun>
}

/** Loaded on first use. */
export interface Vendor<Wire extends Encoder = Encoder> extends Api<Wire> {
  /** Formats that `inspect` can choose instead of the vendor's own. Their names are logged, so they must not change. */
  readonly apis?: Readonly<Record<string, Api>>
  /** Completes an address as the provider's own tools would. */
  baseUrl?(address: string): string
  /** For a cloud, in place of `baseUrl`. The result is kept until its credentials fail. */
  connect?(account: Account): Promise<CloudAccess>
  /** The default is a bearer token. */
  headers?(key: string): OutgoingHttpHeaders
  readonly sharedReasoning?: boolean
  /** From its name alone. */
  describe(model: string): ModelInfo
  /** What only the server knows. */
  inspect?(endpoint: Endpoint, model: string, signal: AbortSignal): Promise<ServerFacts | undefined>
  list(endpoint: Endpoint, signal: AbortSignal): Promise<ListedModel[]>
  /** For a server that lists its models to anyone. */
  checkKey?(endpoint: Endpoint, signal: AbortSignal): Promise<unknown>
  /** For servers that differ in what they list, and to whom: set-up tries this path, which takes Chat Completions. */
  readonly chatPath?: string
}

export function apiOf(vendor: Vendor, name = ''): Api {
  return Object.entries(vendor.apis ?? {}).find(([known]) => known === name)?.[1] ?? vendor
}

/** For a server whose list of models says all that it knows. */
export function inspectByList(list: Vendor['list']): NonNullable<Vendor['inspect']> {
  return async (endpoint, model, signal) => (await list(endpoint, signal)).find(({ id }) => id === model)
}

/** A region becomes part of a host name. */
export function checkRegion(region: string): string {
  if (/^[a-z][a-z\d-]*$/i.test(region)) return region.toLowerCase()
  const message = `"${region}" is not the name of a region, such as us-east-1 or europe-west4.`
  throw new FailureError({ code: 'INVALID_SETTINGS', message })
}
