/** Whether anything has happened in a session that is worth a log. */
import { isChunkRun, type LogEntry } from '../session/entries.ts'

const SETTINGS = new Set([
  'session/end-seed',
  'agent-preset/selected',
  'permission/preset',
  'sandbox/mode',
  'approval/policy',
  'plan/mode',
])

/** False for what a session holds merely by being set up: its settings, and notices that wait for a first prompt. */
export function isSubstantial(entry: LogEntry): boolean {
  if (isChunkRun(entry)) return true
  if (entry.type === 'agent/inbox/spliced')
    return entry.data.inserted.some(({ source }) => source.kind === 'user' || entry.data.target === 'next-turn')
  return !entry.ignorable && !SETTINGS.has(entry.type)
}
