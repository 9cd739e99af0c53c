/** The immutable facts of a session, which precede its events. */
import { ReinsError } from '../base/errors.ts'
import { isName, isUint } from '../base/json.ts'

export const SESSION_FORMAT_VERSION = 0

export interface SessionHeader {
  readonly version: typeof SESSION_FORMAT_VERSION
  readonly id: string
  readonly createdAt: number
  readonly cwd?: string
  readonly parentSession?: string
  /** How many leading events were copied from the parent. */
  readonly seedLength?: number
  readonly origin?: 'subagent'
  readonly delegationDepth?: number
  readonly agentPreset?: string
}

// A log may come from another system, so both spellings count everywhere.
const ABSOLUTE_PATH = /^(?:[/\\]|[A-Za-z]:[/\\])/

const OPTIONAL_KEYS = Object.entries<[string, (value: unknown) => boolean]>({
  cwd: ['an absolute path', value => typeof value === 'string' && ABSOLUTE_PATH.test(value)],
  parentSession: ['a session id', isName],
  seedLength: ['a count', isUint],
  origin: ['"subagent"', value => value === 'subagent'],
  delegationDepth: ['a count', isUint],
  agentPreset: ['a preset id', isName],
})

/** A checked, frozen header with unknown keys dropped. */
export function parseHeader(input: object): SessionHeader {
  const raw = input as Record<string, unknown>
  if (raw.version !== SESSION_FORMAT_VERSION) {
    throw new ReinsError(
      'SESSION_FORMAT_UNSUPPORTED',
      `session header version must be ${SESSION_FORMAT_VERSION}, got ${String(raw.version)}`,
    )
  }
  if (!isName(raw.id)) refuse('id must be a non-empty string')
  if (!isUint(raw.createdAt)) refuse('createdAt must be a time in milliseconds')
  if ('sandboxMode' in raw || 'approvalPolicy' in raw) refuse('must not hold sandboxMode or approvalPolicy')
  const header: Record<string, unknown> = { version: raw.version, id: raw.id, createdAt: raw.createdAt }
  for (const [key, [expected, fits]] of OPTIONAL_KEYS) {
    if (raw[key] === undefined) continue
    if (!fits(raw[key])) refuse(`${key} must be ${expected}`)
    header[key] = raw[key]
  }
  return Object.freeze(header) as unknown as SessionHeader
}

function refuse(rule: string): never {
  throw new ReinsError('SESSION_INVALID', `session header ${rule}`)
}
