/** Runs a projection unit over log entries, whether they come from a live session or from storage. */
import { expandEntry, isChunkRun, type LogEntry } from '../entries.ts'
import type { ProjectionDefinition } from './service.ts'

/** Runs of deltas are unpacked only for a unit that reads them. */
export function foldEntries(unit: ProjectionDefinition, start: unknown, entries: readonly LogEntry[]): unknown {
  let state = start
  for (const entry of entries) {
    if (unit.events && !unit.events.includes(isChunkRun(entry) ? 'assistant/chunk' : entry.type)) continue
    if (isChunkRun(entry)) for (const event of expandEntry(entry)) state = unit.apply(state, event)
    else state = unit.apply(state, entry)
  }
  return state
}

export function checkedView(unit: ProjectionDefinition, state: unknown): unknown {
  const value = unit.view(state)
  const result = unit.schema['~standard'].validate(value)
  if (value instanceof Promise || result instanceof Promise)
    throw new Error('its view and its schema must be synchronous')
  if (result.issues)
    throw new Error(`its value breaks its schema: ${result.issues.map(({ message }) => message).join('; ')}`)
  return value
}
