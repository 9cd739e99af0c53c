/** The one error shape: a code for programs and a message that tells its reader what to do. */
import type { StandardSchemaV1 } from '@standard-schema/spec'
import { spell, withPhrase, type Phrase, type Wording } from './phrase.ts'

export interface Failure {
  readonly message: string
  /** What `message` was spelt from. */
  readonly shown?: Phrase
  readonly code: string
  readonly status?: number
  readonly providerRetryAfterMs?: number
  readonly requestId?: string
}

export class ReinsError extends Error {
  override name = 'ReinsError'
  readonly code: string
  /** What the user is shown. */
  readonly wording: Wording

  constructor(code: string, message: Wording, options?: ErrorOptions) {
    super(spell(message), options)
    this.wording = message
    this.code = code
  }
}

/** A model call that failed, carrying the facts that the log keeps about it. Its `shown` wins over its `message`. */
export class FailureError extends ReinsError {
  override name = 'FailureError'
  readonly failure: Failure

  constructor(failure: Omit<Failure, 'message'> & { readonly message: Wording }, options?: ErrorOptions) {
    super(failure.code, failure.shown ?? failure.message, options)
    this.failure = { ...failure, message: this.message, ...withPhrase(this.wording) }
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return [...new Set(error.errors.map(messageOf))].join('; ')
  return error instanceof Error ? error.message : String(error)
}

export function wordingOf(error: unknown): Wording {
  return error instanceof ReinsError ? error.wording : messageOf(error)
}

/** The `code` of one of our errors or of a system error. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code
  return typeof code === 'string' ? code : undefined
}

/** Anything that did not come from the model layer is logged as `UNKNOWN`. */
export function failureOf(error: unknown): Failure {
  return error instanceof FailureError
    ? error.failure
    : { message: messageOf(error), code: 'UNKNOWN', ...withPhrase(wordingOf(error)) }
}

/** A schema's complaints on one line, each with the field that it is about. */
export function describeIssues(issues: readonly StandardSchemaV1.Issue[]): string {
  return issues
    .map(({ path = [], message }) => {
      const field = path.map(part => String(typeof part === 'object' ? part.key : part)).join('.')
      return field ? `${field}: ${message}` : message
    })
    .join('; ')
}

/** A `catch` handler for file operations where "it is not there" is an answer. */
export function ignoreMissing(error: unknown): undefined {
  const code = codeOf(error)
  if (code !== 'ENOENT' && code !== 'ENOTDIR') throw error
  return undefined
}

/** The result of `action`, or undefined if it throws. `onError` may throw again. */
export function attempt<T>(action: () => T, onError?: (error: unknown) => unknown): T | undefined {
  try {
    return action()
  } catch (error) {
    onError?.(error)
    return undefined
  }
}
