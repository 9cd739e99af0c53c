/** Names the cause of a provider's error, and says what the user can do about it. */
import { FailureError } from '../../base/errors.ts'
import { defined, isRecord } from '../../base/json.ts'

/** Whose error it is. */
export interface Refuser {
  readonly label: string
  readonly key?: string | undefined
  readonly keyAdvice: string
}
/** An error inside a stream, or from an API that is not HTTP, may have no status. */
export interface ProviderError {
  readonly status?: number | undefined
  readonly body: string
  readonly header?: (name: string) => string | undefined
}

const WRONG_KEY = /API_KEY_INVALID|API key (?:not valid|expired)|incorrect API key|authentication_error/i
const QUOTA =
  /insufficient[ _](?:balance|quota|credit|funds)|(?:balance|credits?|quota)\b.{0,40}(?:exhausted|too low|depleted)|exceeded your current quota|out of credits/i
const OVERFLOW = new RegExp(
  [
    'context[ _](?:length|window|size|limit)',
    'maximum (?:context|prompt length)',
    '(?:prompt|input) is too long',
    'too many (?:input )?tokens',
    'request_too_large',
    'token count.{0,40}exceeds',
    'exceed(?:s|ed).{0,20}token limit',
    'reduce the length of the messages',
  ].join('|'),
  'i',
)
const DETAIL_CHARS = 500
/** Local servers take any word as a key, and such a word must not be blanked out of their messages. */
const SHORTEST_SECRET = 8

export function providerFailure(
  { label, key = '', keyAdvice }: Refuser,
  { status, body, header }: ProviderError,
): FailureError {
  // Some servers quote the key that they refuse, and this message is logged.
  const text = key.length < SHORTEST_SECRET ? body : body.replaceAll(key, '[key]')
  const [code, advice] = classify(status, text, keyAdvice)
  const providerRetryAfterMs = retryAfterMs(header?.('retry-after') ?? /"retryDelay":\s*"([\d.]+)s"/.exec(text)?.[1])
  const minutes = Math.ceil((providerRetryAfterMs ?? 0) / 60_000)
  return new FailureError(
    defined({
      code,
      status,
      message:
        `${label} ${status ? `answered ${status}` : 'reported an error'}: ${detailOf(text)} ${minutes > 2 && code !== 'QUOTA' ? `It asks for a wait of ${minutes} minutes.` : advice}`.trim(),
      providerRetryAfterMs,
      requestId: header?.('x-request-id') ?? header?.('request-id') ?? header?.('x-deepseek-request-id'),
    }),
  )
}

/** For an error event in a reply that began well. */
export function streamFailure(refuser: Refuser, error: unknown): FailureError {
  const status = isRecord(error)
    ? [error.statusCode, error.status, error.code].map(Number).find(code => code >= 400 && code < 600)
    : undefined
  return providerFailure(refuser, { status, body: error instanceof Error ? error.message : JSON.stringify({ error }) })
}

export function closedEarly(label: string): FailureError {
  return new FailureError({
    code: 'STREAM_CLOSED',
    message: `${label} closed the connection before the reply was finished. Try again.`,
  })
}

export function notJson(label: string, text: string): FailureError {
  return new FailureError({
    code: 'MALFORMED_RESPONSE',
    message: `${label} sent something that is not JSON: ${text.slice(0, 200)}`,
  })
}

function classify(status: number | undefined, body: string, keyAdvice: string): [code: string, advice: string] {
  if (status === 401 || status === 403 || WRONG_KEY.test(body)) return ['AUTH', `The API key was refused. ${keyAdvice}`]
  // Gemini words its limits for each minute as an exceeded quota.
  const passing = /PerMinute/.test(body) && !/PerDay/.test(body)
  if (status === 402 || (status !== 413 && !passing && QUOTA.test(body)))
    return ['QUOTA', 'Add credit to the account, or choose another model.']
  if (status === 429 || (!status && /rate[ _]limit/i.test(body))) return ['RATE_LIMIT', 'Wait a little and try again.']
  if (OVERFLOW.test(body)) return ['CONTEXT_WINDOW_EXCEEDED', 'The conversation is too long for this model.']
  if (status === 400 || status === 413 || status === 422 || (!status && /invalid_request/.test(body)))
    return ['INVALID_REQUEST', '']
  if (!status || status >= 500 || status === 408) return ['SERVER', 'Try again in a moment.']
  return [`HTTP_${status}`, status === 404 || status < 400 ? 'Check the base URL and the model name.' : '']
}

function detailOf(body: string): string {
  let detail = body
  try {
    const [parsed]: unknown[] = [JSON.parse(body) as unknown].flat()
    const error = isRecord(parsed) ? (parsed.error ?? parsed) : parsed
    // OpenRouter passes on the words of the provider behind it as `metadata.raw`.
    const words = (isRecord(error) ? [error.message, isRecord(error.metadata) && error.metadata.raw] : [error]).filter(
      part => typeof part === 'string',
    )
    if (words.length) detail = words.join(': ')
  } catch {
    // Proxies answer in HTML or plain text, which is shown as it is.
  }
  return `${detail.replace(/\s+/g, ' ').trim().slice(0, DETAIL_CHARS).replace(/\.$/, '') || 'no details'}.`
}

function retryAfterMs(value: string | undefined): number | undefined {
  if (!value) return undefined
  const ms = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()
  return ms > 0 && Number.isFinite(ms) ? Math.ceil(ms) : undefined
}
