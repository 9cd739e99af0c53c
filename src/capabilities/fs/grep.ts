/** The body of `grep`. Where the bytes on disk are not the text that the user sees, that text is searched in their place. */
import type { ToolExecution } from '../../agent/tools/service.ts'
import type { GrepArgs } from './inputs.ts'
import { listCard, type Outcome } from './outcome.ts'
import { RESULT_BYTES } from './page.ts'
import type { Area } from './search-area.ts'
import { openScope, type Scope, type SearchServices } from './search-scope.ts'
import type { FileSystem } from './service.ts'

const SHOWN = 250
/** Ripgrep's order varies, so pages and totals are made from up to this many. */
const COLLECTED = 50_000
const LINE_BYTES = 500
const MAX_DECODED_FILES = 500
const MAX_DECODED_CHARS = 32 << 20
const LINE_FORMAT = [
  '--line-number',
  '--column',
  '--no-heading',
  '--no-context-separator',
  `--max-columns=${LINE_BYTES}`,
  '--max-columns-preview',
]
const FLAGS = {
  ignore_case: ['--ignore-case'],
  literal: ['--fixed-strings'],
  word: ['--word-regexp'],
  invert: ['--invert-match'],
  multiline: ['--multiline', '--multiline-dotall'],
  only_matching: ['--only-matching'],
} as const
/** A match, a line of context, or ripgrep's remark on a binary file. */
const LINE_RECORD =
  /(?:[^\0\n]*\(found "\\0" byte[^\0\n]*|(?<real>[^\0]*)\0(?<line>\d+)(?:-|(?<mark>:)(?:(?<column>\d+):)?)(?<text>[^\n]*))\n/gy
const COUNT_RECORD = /(?<real>[^\0]*)\0(?<count>\d+)\r?\n/gy
const CUT = / \[\.\.\. (?:omitted end of long line|\d+ more match(?:es)?)\]$/
/** What means "or" in grep's basic syntax. */
const BASIC_OPERATOR = /\\\|/
/** Any escape or negated class, so that a `\n` in the group is a line break to match. */
const ESCAPE = /\[\^(?:\\.|[^\]\\])*\]|(\\n|\n)|\\./g
/** Lists the files with a line that is not UTF-8. */
const NOT_UTF8 = ['--files-with-matches', '--invert-match', '--regexp=^.*$']

/** A line, or in a count a whole file. A line of context has no `matches`. */
interface Hit {
  readonly real: string
  readonly path: string
  readonly line: number
  readonly text: string
  readonly matches: number
}

const showsLines = ({ output_mode = 'content' }: GrepArgs): boolean => output_mode === 'content'

export async function grep(
  services: SearchServices,
  args: GrepArgs,
  area: Area,
  exec: ToolExecution,
): Promise<Outcome> {
  const { fs } = services
  const scope = await openScope(services, area, exec)
  const unsaved = new Set(await Promise.all(fs.unsavedPaths().map(path => fs.realPath(path))))
  const foreign = new Set<string>()
  // Only a pattern with other characters than ASCII can miss a match for the file's encoding.
  const mayMiss = /\P{ASCII}/u.test(args.pattern)
  const [disk] = await Promise.all([
    searchDisk(scope, args, unsaved),
    mayMiss ? scope.list(NOT_UTF8, real => foreign.add(real).size < MAX_DECODED_FILES) : undefined,
  ])
  for (const { real, text } of disk.hits) if (text.includes('\uFFFD')) foreign.add(real)
  const texts = await searchTexts(fs, scope, args, new Set([...unsaved, ...foreign]))
  // An unsaved file may be one that ignore files exclude, which only a listing shows.
  const unlisted = new Set(texts.hits.map(({ real }) => real).filter(real => unsaved.has(real)))
  if (unlisted.size) await scope.list(['--files'], real => !unlisted.delete(real) || unlisted.size > 0)

  const hits = [
    ...disk.hits.filter(({ real }) => !texts.searched.has(real)),
    ...texts.hits.filter(({ real }) => !unlisted.has(real)),
  ].sort(byPosition)
  const notes = await scope.gaps(hits.length === 0)
  if (!hits.length && !args.literal && BASIC_OPERATOR.test(args.pattern))
    notes.push('[Here \\| is a literal bar. For alternatives, write | alone.]')
  if (disk.matchesBinary && !hits.length) notes.push('[A binary file matches, and is not shown.]')
  if (foreign.size >= MAX_DECODED_FILES || [...foreign].some(real => !texts.searched.has(real)))
    notes.push('[Some files that are not UTF-8 were searched only as bytes. Narrow the path to search them as text.]')
  const found = present(showsLines(args) ? hits : perFile(hits), args, disk.stopped)
  return { text: [found.text, ...notes].join('\n'), card: { ...found.card, notes } }
}

function patternArguments(args: GrepArgs): string[] {
  const flags: string[] = Object.entries(FLAGS).flatMap(([name, flags]) =>
    args[name as keyof typeof FLAGS] ? flags : [],
  )
  const spansLines = !args.literal && [...args.pattern.matchAll(ESCAPE)].some(([, lineBreak]) => lineBreak)
  if (spansLines) flags.push('--multiline')
  return ['--with-filename', '--crlf', '--engine=auto', ...flags, `--regexp=${args.pattern}`]
}

function lineArguments(args: GrepArgs): string[] {
  const { context = 0, before = context, after = context } = args
  const format = args.invert ? LINE_FORMAT.filter(flag => flag !== '--column') : LINE_FORMAT
  const around = showsLines(args) ? [`--before-context=${before}`, `--after-context=${after}`] : []
  return [...patternArguments(args), ...format, ...around]
}

/** How many matches to gather before the search is stopped. */
function capOf(args: GrepArgs): number {
  return showsLines(args) && !args.limit && !args.offset ? SHOWN : COLLECTED
}

async function searchDisk(
  scope: Scope,
  args: GrepArgs,
  skipped: ReadonlySet<string>,
): Promise<{ hits: Hit[]; stopped: boolean; matchesBinary: boolean }> {
  const cap = capOf(args)
  const found = { hits: [] as Hit[], stopped: false, matchesBinary: false }
  const most = args.output_mode === 'files_with_matches' ? 1 : args.max_matches_per_file
  const format = showsLines(args) ? lineArguments(args) : [...patternArguments(args), '--count']
  const mostLines = showsLines(args) ? (most ?? cap + 1) : most
  let taken = 0
  await scope.run({
    args: mostLines ? [...format, `--max-count=${mostLines}`] : format,
    record: showsLines(args) ? LINE_RECORD : COUNT_RECORD,
    take: ({ groups = {} }) => {
      const { real } = groups
      if (real === undefined) found.matchesBinary = true
      if (real === undefined || skipped.has(real)) return true
      const path = scope.admit(real)
      if (path === undefined) return true
      const hit = hitOf(groups, real, path, args)
      found.hits.push(hit)
      if (hit.matches) taken++
      found.stopped = taken > cap || found.hits.length > COLLECTED
      return !found.stopped
    },
  })
  return found
}

/** Feeds the texts to one ripgrep, end to end, so that the pattern means what it does on disk. */
async function searchTexts(
  fs: FileSystem,
  scope: Scope,
  args: GrepArgs,
  files: ReadonlySet<string>,
): Promise<{ hits: Hit[]; searched: Set<string> }> {
  const parts: { real: string; path: string; linesAbove: number; hits: Hit[]; matches: number }[] = []
  let stdin = ''
  let linesAbove = 0
  for (const real of files) {
    const path = scope.admit(real)
    if (path === undefined || stdin.length > MAX_DECODED_CHARS) continue
    const file = await fs.readText(real).catch(() => undefined)
    if (!file) continue
    const text = !file.text || file.text.endsWith('\n') ? file.text : `${file.text}\n`
    parts.push({ real, path, linesAbove, hits: [], matches: 0 })
    stdin += text
    linesAbove += text.split('\n').length - 1
  }
  const most = args.max_matches_per_file ?? capOf(args) + 1
  const take = ({ groups = {} }: RegExpExecArray): boolean => {
    const part = parts.findLast(other => other.linesAbove < Number(groups.line))
    if (!part || part.matches >= most) return true
    const hit = hitOf(groups, part.real, part.path, args)
    part.hits.push({ ...hit, line: hit.line - part.linesAbove })
    part.matches += hit.matches
    return true
  }
  if (stdin) await scope.run({ args: lineArguments(args), stdin, record: LINE_RECORD, take })
  // Context may reach into the next text.
  const hits = parts.flatMap(part => (part.matches ? part.hits : []))
  return { hits, searched: new Set(parts.map(({ real }) => real)) }
}

function hitOf(groups: Partial<Record<string, string>>, real: string, path: string, { invert }: GrepArgs): Hit {
  const { line = 0, mark, column, count, text = '' } = groups
  // An inverted search prints no column, so what looks like one is text.
  const whole = invert && column ? `${column}:${text}` : text
  const near = column && !invert ? `, matched near byte ${column}` : ''
  const shown = whole.replace(/\r$/, '').replace(CUT, `… [Long line${near}. Use read with column.]`)
  return { real, path, line: Number(line), text: shown, matches: Number(count ?? Boolean(mark)) }
}

function byPosition(a: Hit, b: Hit): number {
  if (a.path === b.path) return a.line - b.line
  return a.path < b.path ? -1 : 1
}

function perFile(hits: readonly Hit[]): Hit[] {
  const files = new Map<string, Hit>()
  for (const hit of hits) files.set(hit.path, { ...hit, matches: hit.matches + (files.get(hit.path)?.matches ?? 0) })
  return [...files.values()]
}

function present(hits: readonly Hit[], args: GrepArgs, stopped: boolean): Outcome {
  const {
    offset = 0,
    limit = SHOWN,
    output_mode: mode = 'content',
    context = 0,
    before = context,
    after = context,
  } = args
  const matches = hits.filter(hit => hit.matches)
  const wanted = matches.slice(offset, offset + limit)
  const [first] = wanted
  const last = wanted.at(-1)
  if (!first || !last)
    return { text: matches.length ? `There are only ${matches.length} matches.` : 'No matches.', card: listCard([]) }
  const from = { ...first, line: first.line - before }
  const to = { ...last, line: last.line + after }
  const isWanted = new Set(wanted)
  const isInPage = (hit: Hit): boolean =>
    hit.matches ? isWanted.has(hit) : byPosition(hit, from) >= 0 && byPosition(hit, to) <= 0

  const lines: string[] = []
  const shown: Hit[] = []
  let bytes = 0
  for (const hit of hits.filter(isInPage)) {
    const line = format(hit, mode)
    bytes += Buffer.byteLength(line) + 1
    if (bytes > RESULT_BYTES - 600) break
    lines.push(line)
    if (hit.matches) shown.push(hit)
  }
  const isCut = stopped || offset + shown.length < matches.length
  const total = matches.reduce((sum, hit) => sum + hit.matches, 0)
  if (mode === 'count') lines.push(`[${stopped ? 'At least ' : ''}${total} matching lines in ${matches.length} files.]`)
  if (isCut)
    lines.push(
      `[Only ${shown.length} ${mode === 'content' ? 'matches' : 'files'} are shown. Narrow the pattern, the path or include.]`,
    )
  const items = shown.map(({ path, line, text, matches }) => {
    if (mode === 'content') return { path, line, text }
    return mode === 'count' ? { path, detail: String(matches) } : { path }
  })
  return { text: lines.join('\n'), card: listCard(items, items.length, isCut) }
}

function format({ path, line, text, matches }: Hit, mode: GrepArgs['output_mode']): string {
  if (mode === 'files_with_matches') return path
  if (mode === 'count') return `${path}:${matches}`
  return matches ? `${path}:${line}:${text}` : `${path}-${line}-${text}`
}
