/** From stored lines to entries, and from a failure to read them to what the user is told. */
import { codeOf, messageOf, ReinsError } from '../../base/errors.ts'
import { isRecord, parseJson } from '../../base/json.ts'
import { phrase, spell, sentences } from '../../base/phrase.ts'
import type { LogEntry } from '../../session/entries.ts'
import type { Damage } from '../service.ts'
import { upgrade, type UpgradeContext } from './old-shapes.ts'

/** Leaves out blank lines, and those that begin with the sticky pattern `skip` unless they end a batch. */
export function* linesOf(batches: Iterable<string>, skip?: RegExp): Generator<string> {
  for (const text of batches) {
    const lastEnd = text.trimEnd().length
    let next = 0
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', next)) {
      const start = next
      next = end + 1
      if (skip && end < lastEnd) {
        skip.lastIndex = start
        if (skip.test(text)) continue
      }
      const line = text.slice(start, end)
      if (text[start] === '{' || line.trim()) yield line
    }
  }
}

/** The entry is upgraded, and not yet checked. */
export function parseEntry(line: string, context: UpgradeContext): LogEntry {
  const entry = parseJson(line)
  if (entry === undefined) throw new Error('A line is not JSON.')
  if (!isRecord(entry)) throw new Error('A line is not an event.')
  upgrade(entry, context)
  return entry as unknown as LogEntry
}

export function damageOf(error: unknown, soundEvents?: number): Damage {
  if (codeOf(error) === 'SESSION_FORMAT_UNSUPPORTED') return { kind: 'unsupported', message: messageOf(error) }
  const where = soundEvents
    ? phrase('The log is damaged after event {0}.', String(soundEvents - 1))
    : phrase('The log is damaged.')
  const shown = sentences(where, messageOf(error))
  return { kind: 'corrupt', message: spell(shown), shown }
}

export function refusal(id: string, { kind, message }: Damage): ReinsError {
  const advice = `Session ${id} is read-only and was left untouched. To continue in a copy of what can be read: reins sessions fork ${id}`
  return new ReinsError(kind === 'corrupt' ? 'SESSION_CORRUPT' : 'SESSION_FORMAT_UNSUPPORTED', `${message} ${advice}`)
}
