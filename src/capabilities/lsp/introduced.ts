/** Tells the errors that a change brought from those that were there before. */
import { lineHunks, splitLines } from '../../base/line-diff.ts'
import type { Diagnostic } from './service.ts'

/** An old error accounts for one like it: on its own line wherever that has moved, and failing that, anywhere. */
export function introduced(
  before: readonly Diagnostic[],
  after: readonly Diagnostic[],
  oldText: string,
  newText: string,
): Diagnostic[] {
  const [old, now] = [before.filter(isError), after.filter(isError)]
  if (!old.length || !now.length) return now
  const hunks = lineHunks(splitLines(oldText), splitLines(newText))
  const moved = old.map(error => {
    const hunk = hunks.findLast(({ oldFrom }) => oldFrom <= error.line)
    if (!hunk) return error
    const shift = error.line < hunk.oldTo ? hunk.newFrom - hunk.oldFrom : hunk.newTo - hunk.oldTo
    return { ...error, line: error.line + shift }
  })
  // A message may quote line numbers, which move too.
  const inPlace = ({ line, code, message }: Diagnostic): string => `${line} ${code} ${message.replace(/\b\d+\b/g, '')}`
  const anywhere = ({ code, message }: Diagnostic): string => `${code} ${message}`
  return without(without(now, moved, inPlace), without(moved, now, inPlace), anywhere)
}

export function isError({ severity }: Diagnostic): boolean {
  return severity === 'error'
}

/** Each of `others` cancels one of `errors` that has its key. */
function without(
  errors: readonly Diagnostic[],
  others: readonly Diagnostic[],
  keyOf: (error: Diagnostic) => string,
): Diagnostic[] {
  const counts = new Map<string, number>()
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1)
  return errors.filter(error => {
    const left = counts.get(keyOf(error)) ?? 0
    counts.set(keyOf(error), left - 1)
    return left <= 0
  })
}
