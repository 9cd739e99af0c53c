/** Describes changes for display, and for the model, within fixed bounds. */
import { lineHunks, splitLines, type Hunk } from '../../base/line-diff.ts'
import { clipped, head } from '../../base/text.ts'
import { toLf } from './endings.ts'
import { shownPath } from './paths.ts'
import type { ChangedFileMeta, ChangeMeta, DiffMeta, FileChange } from './service.ts'

const CONTEXT_LINES = 3
const MAX_HUNKS = 50
const MAX_FILES = 200
const MAX_CHARS = 32_000
const SIDE_LINES = 200
const LINE_CHARS = 500

export function describeChanges(changes: readonly FileChange[], cwd: string | undefined): Omit<ChangeMeta, 'seen'> {
  const diffs: DiffMeta[] = []
  const files: ChangedFileMeta[] = []
  let room = MAX_CHARS
  let truncated = changes.length > MAX_FILES
  const excerpt = (lines: readonly string[]): string => {
    const kept = lines.slice(0, SIDE_LINES).map(line => toLf(line).replace(/\n$/, ''))
    const text = head(kept.map(line => clipped(line, LINE_CHARS)).join('\n'), MAX_CHARS / 2)
    if (lines.length > SIDE_LINES || text !== kept.join('\n')) truncated = true
    room -= text.length
    return text
  }
  const sources = new Set(changes.map(({ movedFrom }) => movedFrom))
  for (const change of changes) {
    const { after, movedFrom } = change
    if (after === undefined && sources.has(change.path)) continue
    const before = movedFrom === undefined ? change.before : changes.find(each => each.path === movedFrom)?.before
    const path = shownPath(change.path, cwd)
    const [oldLines, newLines] = [splitLines(before?.text ?? ''), splitLines(after ?? '')]
    const hunks = lineHunks(oldLines, newLines)
    const origin = movedFrom === undefined ? {} : { movedFrom: shownPath(movedFrom, cwd) }
    files.push({ path, kind: kindOf(change), ...origin, ...counts(hunks) })
    for (const group of nearby(hunks)) {
      if (room <= 0 || diffs.length >= MAX_HUNKS) {
        truncated = true
        break
      }
      const [first, last] = [group[0], group.at(-1) ?? group[0]]
      const lead = Math.min(CONTEXT_LINES, first.oldFrom)
      const oldText = before ? excerpt(oldLines.slice(first.oldFrom - lead, last.oldTo + CONTEXT_LINES)) : null
      const newText = excerpt(newLines.slice(first.newFrom - lead, last.newTo + CONTEXT_LINES))
      diffs.push({
        path,
        oldText,
        newText,
        oldStart: first.oldFrom - lead + 1,
        newStart: first.newFrom - lead + 1,
        ...counts(group),
      })
    }
  }
  const total = (key: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[key], 0)
  return { diffs, files: files.slice(0, MAX_FILES), added: total('added'), removed: total('removed'), truncated }
}

/** The changed lines alone, each with its number, or undefined if that takes more than `maxChars`. */
export function changedLines(before: string, after: string, maxChars: number): string | undefined {
  const [oldLines, newLines] = [splitLines(toLf(before)), splitLines(toLf(after))]
  const side = (sign: string, lines: readonly string[], from: number, to: number): string[] =>
    lines
      .slice(from, Math.min(to, from + maxChars))
      .map((line, at) => `${sign}${from + at + 1}\t${line.replace(/\n$/, '')}`)
  const text = lineHunks(oldLines, newLines)
    .flatMap(hunk => [
      ...side('-', oldLines, hunk.oldFrom, hunk.oldTo),
      ...side('+', newLines, hunk.newFrom, hunk.newTo),
    ])
    .join('\n')
  return text.length > maxChars ? undefined : text
}

function kindOf({ before, after, movedFrom }: FileChange): ChangedFileMeta['kind'] {
  if (movedFrom !== undefined) return 'moved'
  if (!before) return 'created'
  return after === undefined ? 'deleted' : 'changed'
}

function counts(hunks: readonly Hunk[]): { added: number; removed: number } {
  return {
    added: hunks.reduce((sum, hunk) => sum + hunk.newTo - hunk.newFrom, 0),
    removed: hunks.reduce((sum, hunk) => sum + hunk.oldTo - hunk.oldFrom, 0),
  }
}

/** Groups the hunks whose context would touch. */
function nearby(hunks: readonly Hunk[]): [Hunk, ...Hunk[]][] {
  const groups: [Hunk, ...Hunk[]][] = []
  for (const [at, hunk] of hunks.entries()) {
    if (hunk.oldFrom - (hunks[at - 1]?.oldTo ?? -Infinity) <= 2 * CONTEXT_LINES) groups.at(-1)?.push(hunk)
    else groups.push([hunk])
  }
  return groups
}
