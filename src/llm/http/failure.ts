/** Names the cause of a provider's error, and says what the user can do about it. */
import { FailureError } from '../../base/errors.ts'
import { defined, isRecord, parseJson } from '../../base/json.ts'
import { phrase, sentences, type Wording } from '../../base/phrase.ts'

/** Whose error it is. */
export interface ErrorSource {
  readonly label: string
  readonly key?: string | undefined
  /** A sentence on how to correct refused credentials. */
  readonly keyAdvice: string
}
/** An error inside a stream, or from an API that is not HTTP, may have no status. */
export interface ProviderError {
  readonly status?: number | undefined
  readonly body: string
  readonly header?: (name: string) => string | undefined
}

const WRONG_KEY = /API_KEY_INVALID|API key (?:not valid|expired)|incorrect API key|authentication_error/i
/** A 403 can also be about a region, a model, a permission or a firewall. It is about the key only if it says so. */
const BLAMES_KEY = new RegExp(
  [
    /\b(?:invalid|incorrect|wrong|bad|expired|missing)\b.{0,20}(?:key|token|credentials?)\b/.source,
    /(?:key|token|credentials?|signature)\b.{0,50}(?:invalid|not valid|expired|revoked|leaked|does not match)/.source,
    /authentication failed|not authenticated/.source,
  ].join('|'),
  'i',
)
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
const WEB_PAGE = /^\s*<(?:!|\?xml|html|head|body|h1|title|div|center)/i
const REQUEST_ID_HEADERS = ['x-request-id', 'request-id', 'x-deepseek-request-id', 'x-amzn-requestid']
const DETAIL_CHARS = 500
/** Local servers take any word as a key, and such a word must not be blanked out of their messages. */
const SHORTEST_SECRET = 8

export function providerFailure(source: ErrorSource, { status, body, header }: ProviderError): FailureError {
  const { label, key = '' } = source
  // Some servers quote the key that they refuse, and this message is logged.
  const keyless = key.length < SHORTEST_SECRET ? body : body.replaceAll(key, '[key]')
  const text = WEB_PAGE.test(keyless) ? textOfPage(keyless) : keyless
  const [code, advice] = classify(status, text, source)
  const providerRetryAfterMs = retryAfterMs(text, header)
  const answer = status
    ? phrase('{0} answered {1}: {2}', label, String(status), detailOf(text))
    : phrase('{0} reported an error: {1}', label, detailOf(text))
  const minutes = Math.ceil((providerRetryAfterMs ?? 0) / 60_000)
  const nextStep =
    minutes > 2 && code !== 'QUOTA' ? phrase('It asks for a wait of {0} minutes.', String(minutes)) : advice
  return new FailureError(
    defined({
      code,
      status,
      message: sentences(answer, nextStep),
      providerRetryAfterMs,
      requestId: REQUEST_ID_HEADERS.map(name => header?.(name)).find(Boolean),
    }),
  )
}

/** For an error event in a reply that began well. */
export function streamFailure(source: ErrorSource, error: unknown): FailureError {
  const status = isRecord(error)
    ? [error.statusCode, error.status, error.code].map(Number).find(code => code >= 400 && code < 600)
    : undefined
  return providerFailure(source, { status, body: error instanceof Error ? error.message : JSON.stringify({ error }) })
}

export function closedEarly(label: string): FailureError {
  return new FailureError({
    code: 'STREAM_CLOSED',
    message: phrase('{0} closed the connection before the reply was finished. Try again.', label),
  })
}

export function notJson(label: string, text: string): FailureError {
  return new FailureError({
    code: 'MALFORMED_RESPONSE',
    message: `${label} sent something that is not JSON: ${text.slice(0, 200)}`,
  })
}

function classify(status: number | undefined, body: string, source: ErrorSource): [code: string, advice: Wording] {
  if (status === 401 || WRONG_KEY.test(body) || (status === 403 && BLAMES_KEY.test(body))) {
    const refused = source.key ? phrase('The API key was refused.') : ''
    return ['AUTH', sentences(refused, source.keyAdvice)]
  }
  // Gemini words its limits for each minute as an exceeded quota.
  const passing = /PerMinute/.test(body) && !/PerDay/.test(body)
  if (status === 402 || (status !== 413 && !passing && QUOTA.test(body)))
    return ['QUOTA', phrase('Add credit to the account, or choose another model.')]
  // No wait lets in one request that is larger than a whole minute's allowance.
  if (status === 429 && isOverAllowance(body))
    return ['CONTEXT_WINDOW_EXCEEDED', phrase('The conversation is too long for this model.')]
  if (status === 429 || ((!status || status === 403) && /rate[ _]?limit/i.test(body)))
    return ['RATE_LIMIT', phrase('Wait a little and try again.')]
  if (status === 403) return ['FORBIDDEN', phrase('Check that your account and network may use this model.')]
  if (OVERFLOW.test(body)) return ['CONTEXT_WINDOW_EXCEEDED', phrase('The conversation is too long for this model.')]
  if (status === 400 || status === 413 || status === 422 || (!status && /invalid_request/.test(body)))
    return ['INVALID_REQUEST', '']
  if (!status || status >= 500 || status === 408) return ['SERVER', phrase('Try again in a moment.')]
  return [`HTTP_${status}`, status === 404 || status < 400 ? phrase('Check the base URL and the model name.') : '']
}

function isOverAllowance(body: string): boolean {
  const [, limit, requested] = /\blimit:? (\d+)\b.{0,40}\brequested:? ~?(\d+)/i.exec(body) ?? []
  return Number(requested) > Number(limit)
}

/** A proxy's error page says what happened in its title or first heading. Failing those, all its text is taken. */
function textOfPage(page: string): string {
  const visible = page.replace(/<(script|style)\b.*?(?:<\/\1>|$)/gis, '')
  const headings = [...visible.matchAll(/<(title|h1)\b[^<>]*>(.{0,1000}?)<\/\1>/gis)].map(match => match[2] ?? '')
  const texts = (headings.length ? headings.slice(0, 2) : [visible]).map(html =>
    html
      .replace(/<[^<>]*>|&#?\w+;/g, ' ')
      .replace(/\s+/g, ' ')
      .trim(),
  )
  return [...new Set(texts)].filter(Boolean).join(': ')
}

function detailOf(body: string): string {
  const [parsed] = [parseJson(body)].flat()
  const words = [...new Set(wordsOf(parsed))].join(': ') || body
  const detail = words.replace(/\s+/g, ' ').trim().slice(0, DETAIL_CHARS).replace(/\.$/, '')
  return `${detail || 'no details'}.`
}

/** OpenRouter passes on the words of the provider behind it as `metadata.raw`, and its moderation's as `metadata.reasons`. */
function wordsOf(value: unknown): string[] {
  if (typeof value === 'string') return value ? [value] : []
  if (!isRecord(value)) return []
  const { error, message, Message, detail, metadata, raw, reasons } = value
  return [error, message, Message, detail, metadata, raw, reasons].flat().flatMap(wordsOf)
}

/** OpenAI and Azure send `retry-after-ms`. Gemini puts the wait in the body. */
function retryAfterMs(body: string, header: ProviderError['header']): number | undefined {
  const after = header?.('retry-after') ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1] ?? ''
  const waits = [Number(header?.('retry-after-ms')), Number(after) * 1000]
  if (Number.isNaN(Number(after))) waits.push(Date.parse(after) - Date.now())
  const wait = waits.find(ms => ms > 0 && Number.isFinite(ms))
  return wait && Math.ceil(wait)
}
