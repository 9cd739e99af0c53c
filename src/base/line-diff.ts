/** What differs between two texts, line by line, at a bounded cost. */
import { diffArrays } from 'diff'

/** Lines `oldFrom` up to `oldTo` became `newFrom` up to `newTo`, counted from 0. */
export interface Hunk {
  readonly oldFrom: number
  readonly oldTo: number
  readonly newFrom: number
  readonly newTo: number
}

const MAX_EDIT_LINES = 1000

/** Each line keeps its ending. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? []
}

/** Past a thousand changed lines the hunks are still right, but may be wider than they need be. */
export function lineHunks(before: readonly string[], after: readonly string[]): Hunk[] {
  const whole = narrow(before, after, { oldFrom: 0, oldTo: before.length, newFrom: 0, newTo: after.length })
  const hunks: Hunk[] = []
  for (const hunk of shortest(before, after, whole) ?? betweenAnchors(before, after, whole)) {
    const last = hunks.at(-1)
    if (last?.oldTo === hunk.oldFrom && last.newTo === hunk.newFrom)
      hunks[hunks.length - 1] = { ...last, oldTo: hunk.oldTo, newTo: hunk.newTo }
    else if (hunk.oldTo > hunk.oldFrom || hunk.newTo > hunk.newFrom) hunks.push(hunk)
  }
  return hunks
}

function narrow(before: readonly string[], after: readonly string[], { oldFrom, oldTo, newFrom, newTo }: Hunk): Hunk {
  const most = Math.min(oldTo - oldFrom, newTo - newFrom)
  let [head, tail] = [0, 0]
  while (head < most && before[oldFrom + head] === after[newFrom + head]) head++
  while (head + tail < most && before[oldTo - tail - 1] === after[newTo - tail - 1]) tail++
  return { oldFrom: oldFrom + head, oldTo: oldTo - tail, newFrom: newFrom + head, newTo: newTo - tail }
}

function shortest(before: readonly string[], after: readonly string[], span: Hunk): Hunk[] | undefined {
  if (span.oldFrom === span.oldTo || span.newFrom === span.newTo) return [span]
  let [oldTo, newTo] = [span.oldFrom, span.newFrom]
  const parts = diffArrays(before.slice(span.oldFrom, span.oldTo), after.slice(span.newFrom, span.newTo), {
    maxEditLength: MAX_EDIT_LINES,
  })
  return parts?.flatMap(({ added, removed, count }) => {
    const [oldFrom, newFrom] = [oldTo, newTo]
    if (!added) oldTo += count
    if (!removed) newTo += count
    return added || removed ? { oldFrom, oldTo, newFrom, newTo } : []
  })
}

/** In one pass: a line that each text holds once is taken as unchanged, if it is the nearest such line ahead in both. */
function betweenAnchors(before: readonly string[], after: readonly string[], span: Hunk): Hunk[] {
  const [inOld, inNew] = [before, after].map(lines => {
    const indexes = new Map<string | undefined, number>()
    for (const [at, line] of lines.entries()) indexes.set(line, indexes.has(line) ? -1 : at)
    return indexes
  })
  const gaps: Hunk[] = []
  let { oldFrom, newFrom } = span
  for (let [oldAt, newAt] = [oldFrom, newFrom]; oldAt < span.oldTo && newAt < span.newTo;) {
    const distance = (line: string | undefined): number => {
      const [oldWay, newWay] = [(inOld?.get(line) ?? -1) - oldAt, (inNew?.get(line) ?? -1) - newAt]
      return oldWay < 0 || newWay < 0 ? Infinity : oldWay + newWay
    }
    const [oldLine, newLine] = [distance(before[oldAt]), distance(after[newAt])]
    if (!oldLine) {
      gaps.push({ oldFrom, oldTo: oldAt, newFrom, newTo: newAt })
      oldFrom = ++oldAt
      newFrom = ++newAt
    } else if (oldLine >= newLine) {
      oldAt++
    } else {
      newAt++
    }
  }
  return [...gaps, { ...span, oldFrom, newFrom }].map(gap => narrow(before, after, gap))
}

/** Builds the new lines: `kept` gives each unchanged one from its old index, and `changed` each other from its new index. */
export function mergeLines(
  before: readonly string[],
  after: readonly string[],
  kept: (oldAt: number) => string,
  changed: (newAt: number, hunk: Hunk) => string,
): string[] {
  const lines: string[] = []
  let oldAt = 0
  for (const hunk of lineHunks(before, after)) {
    while (oldAt < hunk.oldFrom) lines.push(kept(oldAt++))
    for (let at = hunk.newFrom; at < hunk.newTo; at++) lines.push(changed(at, hunk))
    oldAt = hunk.oldTo
  }
  while (oldAt < before.length) lines.push(kept(oldAt++))
  return lines
}
