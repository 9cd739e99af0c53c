/** Finds the text that an edit names, and replaces it. Tolerant in finding, exact in writing. */
import { ToolError } from '../../agent/tools/service.ts'
import { closestLines } from './closest.ts'
import { keepEndings, spliceWithEndings, toLf } from './endings.ts'
import { applySplices, type Splice } from './splices.ts'
import { looseMatches, reindent } from './indentation.ts'
import { endsInCr } from './page.ts'

export interface Replacement {
  readonly oldText: string
  readonly newText: string
  readonly all: boolean
  /** How many places there must be. */
  readonly expected?: number | undefined
}

/** `loose` is true when the place was found only by ignoring indentation. */
export interface Replaced {
  readonly text: string
  readonly count: number
  readonly loose: boolean
}

const LISTED_MATCHES = 10

export function replaceIn(text: string, replacement: Replacement): Replaced {
  if (endsInCr(text)) {
    const replaced = replaceIn(text.replaceAll('\r', '\n'), replacement)
    return { ...replaced, text: keepEndings(text, replaced.text) }
  }
  const [plain, oldText, newText] = [toLf(text), toLf(replacement.oldText), toLf(replacement.newText)]
  if (oldText === newText)
    throw new ToolError(
      'FS_EDIT_NO_CHANGE',
      'old_string and new_string are the same, line endings aside, so there is nothing to change.',
    )
  if (!oldText) {
    if (!text) return { text: replacement.newText, count: 1, loose: false }
    throw new ToolError(
      'FS_EDIT_NOT_FOUND',
      'old_string is empty, and the file is not. Quote the text to replace, or use write.',
    )
  }
  const { expected } = replacement
  const all = replacement.all || (expected ?? 1) > 1
  const starts = occurrences(plain, oldText, all)
  if (all && expected && starts.length !== expected)
    throw new ToolError('FS_AMBIGUOUS_EDIT', `old_string occurs ${starts.length} times, and not ${expected}.`)
  if (starts.length > 1 && !all)
    throw ambiguous(
      plain,
      starts,
      'old_string occurs more than once',
      'Add lines around it to pick one, or set replace_all.',
    )
  const splices = starts.length
    ? starts.map(start => ({ start, end: start + oldText.length, text: newText }))
    : [looseSplice(plain, oldText, newText)]
  return {
    text: applySplices(text, plain === text ? splices : withEndings(text, splices)),
    count: splices.length,
    loose: !starts.length,
  }
}

/** Matches that overlap make a single edit ambiguous, so they are skipped only when all are to be replaced. */
function occurrences(text: string, wanted: string, all: boolean): number[] {
  const starts: number[] = []
  let at = text.indexOf(wanted)
  while (at >= 0 && (all || starts.length <= LISTED_MATCHES)) {
    starts.push(at)
    at = text.indexOf(wanted, at + (all ? wanted.length : 1))
  }
  return starts
}

function looseSplice(text: string, oldText: string, newText: string): Splice {
  const spans = looseMatches(text, oldText, LISTED_MATCHES + 1)
  const [span] = spans
  if (spans.length > 1) {
    const starts = spans.map(({ start }) => start)
    const advice = `Add lines around it to pick one. ${closestLines(text, oldText)}`
    throw ambiguous(text, starts, 'old_string fits more than once if whitespace is ignored', advice)
  }
  const fitted = span && reindent(text, span, oldText, newText)
  if (!span || fitted === undefined)
    throw new ToolError('FS_EDIT_NOT_FOUND', `old_string is not in the file. ${closestLines(text, oldText)}`)
  return { ...span, text: fitted }
}

/** Moves splices of the text with LF endings onto the real text. */
function withEndings(text: string, splices: readonly Splice[]): Splice[] {
  let skipped = 0
  let next = text.indexOf('\r\n')
  const real = (offset: number): number => {
    for (; next >= 0 && next - skipped < offset; skipped++) next = text.indexOf('\r\n', next + 2)
    return offset + skipped
  }
  return splices.map(splice =>
    spliceWithEndings(text, { start: real(splice.start), end: real(splice.end), text: splice.text }),
  )
}

function ambiguous(text: string, starts: readonly number[], problem: string, advice: string): ToolError {
  const lines = starts.slice(0, LISTED_MATCHES).map(start => text.slice(0, start).split('\n').length)
  return new ToolError(
    'FS_AMBIGUOUS_EDIT',
    `${problem}: at lines ${lines.join(', ')}${starts.length > LISTED_MATCHES ? ' and more' : ''}. ${advice}`,
  )
}
