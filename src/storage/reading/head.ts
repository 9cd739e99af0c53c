/** Reading a log's header line, and what stands in for one that cannot be read. */
import { codeOf, messageOf } from '../../base/errors.ts'
import { parseHeader, SESSION_FORMAT_VERSION } from '../../session/header.ts'
import { isRecord } from '../../base/json.ts'
import type { LogHead } from '../backend.ts'
import type { Damage } from '../service.ts'

/** `line` may throw, and gives undefined if the header is unfinished. */
export function readHead(id: string, createdAt: () => number, line: () => string | undefined): LogHead {
  try {
    const text = line()
    if (text === undefined) throw new Error('it is unfinished')
    const raw: unknown = JSON.parse(text)
    if (!isRecord(raw)) throw new Error('it is not an object')
    if (typeof raw.version === 'number' && raw.version !== SESSION_FORMAT_VERSION) {
      return standIn(id, createdAt(), {
        kind: 'unsupported',
        message: `The log is in format ${raw.version}, which a newer dsh writes. Reins reads format ${SESSION_FORMAT_VERSION}.`,
      })
    }
    if (raw.type !== 'session') throw new Error('the first line is not a session header')
    const header = parseHeader(raw)
    if (header.delegationDepth === undefined) throw new Error('it has no delegationDepth')
    return { header }
  } catch (error) {
    const reason = error instanceof SyntaxError && !codeOf(error) ? 'it is not JSON' : messageOf(error)
    return standIn(id, createdAt(), { kind: 'corrupt', message: `The log's header cannot be read: ${reason}.` })
  }
}

export function standIn(id: string, createdAt: number, damage: Damage): LogHead {
  return {
    header: parseHeader({
      version: SESSION_FORMAT_VERSION,
      id,
      createdAt: Math.max(0, Math.floor(createdAt)),
      delegationDepth: 0,
    }),
    damage,
  }
}
