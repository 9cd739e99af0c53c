/** Requests to a provider, on `node:http(s)`: it starts faster than `fetch`, has no time limit of its own, and VS Code gives it the editor's proxy and certificates. */
import type { IncomingMessage, OutgoingHttpHeaders, request as httpRequest } from 'node:http'
import type { RequestOptions } from 'node:https'
import { codeOf, FailureError, messageOf } from '../../base/errors.ts'
import { phrase, sentences } from '../../base/phrase.ts'
import { within } from '../../base/waiting.ts'
import { providerFailure, type ErrorSource } from './failure.ts'

/** The headers that authorise one request. With no body it is a GET. */
export type Signer = (url: URL, body: readonly Buffer[] | undefined) => Promise<OutgoingHttpHeaders>

export interface Endpoint extends ErrorSource {
  /** With no slash at its end. */
  readonly baseUrl: string
  readonly headers: OutgoingHttpHeaders
  readonly sign?: Signer
  /** Called when the server refuses the credentials, or what they may do. */
  readonly onRefused?: () => void
  /** Whether to go by the proxy variables. */
  readonly proxied: boolean
  /** What to do if it cannot be reached. */
  readonly reachAdvice: string
}

export interface Call {
  /** JSON, in pieces that are written one after another. Without it the call is a GET. */
  readonly body?: readonly Buffer[]
  readonly headers?: OutgoingHttpHeaders
  readonly signal: AbortSignal | undefined
}

export const LIST_TIMEOUT_MS = 15_000
const MAX_ERROR_CHARS = 64_000
const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET_ISSUER)|CERT_/
const clients = new Map<string, { request: typeof httpRequest }>()
let systemAuthorities: string[] | undefined

/** Resolves to a successful response, whose body is still to be read. Redirects are not followed: they could take the key elsewhere. */
export async function send(endpoint: Endpoint, address: string, call: Call): Promise<IncomingMessage> {
  const url = new URL(address)
  try {
    const response = await openTrusting(endpoint, url, call)
    const { statusCode: status = 0, headers } = response
    if (status >= 200 && status < 300) return response
    if (status === 401 || status === 403) endpoint.onRefused?.()
    throw providerFailure(endpoint, {
      status,
      body: await readText(response, MAX_ERROR_CHARS),
      header: name => headers[name]?.toString(),
    })
  } catch (error) {
    if (error instanceof FailureError) throw error
    const untrusted = UNTRUSTED.test(codeOf(error) ?? '')
    const advice = untrusted
      ? "If you trust its certificate, add the issuer to your system's store or to NODE_EXTRA_CA_CERTS."
      : endpoint.reachAdvice
    const cause = call.signal?.aborted ? 'it did not answer in time' : messageOf(error).trim()
    throw new FailureError(
      {
        code: untrusted ? 'CERTIFICATE' : 'TRANSPORT',
        message: sentences(phrase('Could not reach {0} at {1} ({2}).', endpoint.label, url.origin, cause), advice),
      },
      { cause: error },
    )
  }
}

/** `path` follows the base URL. With a `body` the call is a POST. */
export async function fetchJson<Reply>(
  endpoint: Endpoint,
  path: string,
  signal: AbortSignal | undefined,
  body?: object,
): Promise<Partial<Reply>> {
  const address = endpoint.baseUrl + path
  const response = await send(endpoint, address, { signal, ...(body && { body: [Buffer.from(JSON.stringify(body))] }) })
  try {
    return (JSON.parse(await readText(response)) as Partial<Reply> | null) ?? {}
  } catch {
    throw new FailureError({
      code: 'MALFORMED_RESPONSE',
      message: `${endpoint.label} did not answer ${new URL(address).pathname} with JSON. Check the base URL.`,
    })
  }
}

async function readText(response: IncomingMessage, maxChars = Infinity): Promise<string> {
  let text = ''
  for await (const piece of response.setEncoding('utf8')) {
    text += piece as string
    if (text.length > maxChars) break
  }
  return text
}

/** A signal that also aborts after `ms`. */
export function limitedTo(ms: number, signal: AbortSignal | undefined): AbortSignal {
  const controller = new AbortController()
  // `AbortSignal.timeout` can be collected before it fires when only `any` refers to it.
  setTimeout(() => {
    controller.abort()
  }, ms).unref()
  return signal ? AbortSignal.any([signal, controller.signal]) : controller.signal
}

/** Reading the system's certificates is slow, so it waits for a server that needs them.  */
async function openTrusting(endpoint: Endpoint, url: URL, call: Call): Promise<IncomingMessage> {
  const ca = systemAuthorities
  try {
    return await open(endpoint, url, call, ca)
  } catch (error) {
    if (ca || !UNTRUSTED.test(codeOf(error) ?? '')) throw error
    const { default: tls } = await import('node:tls')

    systemAuthorities ??= [...tls.getCACertificates('default'), ...tls.getCACertificates('system')]
    return open(endpoint, url, call, systemAuthorities)
  }
}

async function open(
  endpoint: Endpoint,
  url: URL,
  { body, headers, signal }: Call,
  ca: string[] | undefined,
): Promise<IncomingMessage> {
  const client =
    clients.get(url.protocol) ??
    (await (url.protocol === 'https:' ? import('node:https') : import('node:http'))).default
  clients.set(url.protocol, client)
  const signed = endpoint.sign && (await within(Infinity, endpoint.sign(url, body), signal))
  const content = body && {
    'content-type': 'application/json',
    'content-length': body.reduce((total, piece) => total + piece.length, 0),
  }
  // Unless asked to keep it, VS Code closes the connection after each request, and every step would begin with a handshake.
  const options: RequestOptions = {
    method: body ? 'POST' : 'GET',
    headers: { connection: 'keep-alive', ...headers, ...endpoint.headers, ...signed, ...content },
    ca,
  }
  if (endpoint.proxied) options.agent = (await import('./proxy.ts')).agentFor(url)
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const request = client.request(url, options, resolve).on('error', reject)
    // The `signal` option costs more, and its error crashes the process if it comes just as the response ends.
    const abort = (): void => {
      request.destroy()
    }
    signal?.addEventListener('abort', abort)
    request.on('close', () => signal?.removeEventListener('abort', abort))
    for (const piece of body ?? []) request.write(piece)
    request.end()
  })
}
