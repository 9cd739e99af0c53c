/** The body of `grep`. Where the bytes on disk are not the text that the user sees, that text is searched in their place. */
import type { ToolExecution } from '../../agent/tools/service.ts'
import { listCard, type Outcome } from './outcome.ts'
import { RESULT_BYTES } from './page.ts'
import type { Area } from './search-area.ts'
import { openScope, type Scope, type SearchServices } from './search-scope.ts'
import type { FileSystem } from './service.ts'

const SHOWN = 250
const LINE_BYTES = 500
const MAX_DECODED_FILES = 500
const MAX_DECODED_CHARS = 32 << 20
const FORMAT = [
  '--line-number',
  '--column',
  '--with-filename',
  '--no-heading',
  '--crlf',
  `--max-columns=${LINE_BYTES}`,
  '--max-columns-preview',
]
/** The other kind of line that ripgrep prints is its remark on a binary file. */
const HIT_RECORD = /(?:[^\0\n]*\(found "\\0" byte[^\0\n]*|([^\0]*)\0(\d+):(\d+):([^\n]*))\n/y
const CUT = / \[\.\.\. (?:omitted end of long line|\d+ more match(?:es)?)\]$/
/** Lists the files with a line that is not UTF-8. */
const NOT_UTF8 = ['--files-with-matches', '--invert-match', '--regexp=^.*$']

interface Hit {
  readonly real: string
  readonly path: string
  readonly line: number
  readonly text: string
}

export async function grep(
  services: SearchServices,
  pattern: string,
  area: Area,
  exec: ToolExecution,
): Promise<Outcome> {
  const { fs } = services
  const scope = await openScope(services, area, exec)
  const args = [...FORMAT, `--regexp=${pattern}`]
  const unsaved = new Set(await Promise.all(fs.unsavedPaths().map(path => fs.realPath(path))))
  const onDisk: Hit[] = []
  const foreign = new Set<string>()
  let binary = false
  await Promise.all([
    scope.run({
      args: [...args, `--max-count=${SHOWN + 1}`],
      record: HIT_RECORD,
      take: record => {
        const [, real, line] = record
        binary ||= real === undefined
        const path = real === undefined || unsaved.has(real) ? undefined : scope.admit(real)
        return (
          real === undefined ||
          path === undefined ||
          onDisk.push({ real, path, line: Number(line), text: lineOf(record) }) <= SHOWN
        )
      },
    }),
    // Only a pattern with other characters than ASCII can miss a match for the file's encoding.
    /\P{ASCII}/u.test(pattern) && scope.list(NOT_UTF8, real => foreign.add(real).size < MAX_DECODED_FILES),
  ])
  for (const { real, text } of onDisk) if (text.includes('\uFFFD')) foreign.add(real)
  const { hits: inTexts, searched } = await searchTexts(fs, scope, args, new Set([...unsaved, ...foreign]))
  // An unsaved file may be one that ignore files exclude, which only a listing shows.
  const unlisted = new Set(inTexts.map(({ real }) => real).filter(real => unsaved.has(real)))
  if (unlisted.size) await scope.list(['--files'], real => !unlisted.delete(real) || unlisted.size > 0)

  const hits = [
    ...onDisk.filter(({ real }) => !searched.has(real)),
    ...inTexts.filter(({ real }) => !unlisted.has(real)),
  ]
  const partial = foreign.size >= MAX_DECODED_FILES || [...foreign].some(real => !searched.has(real))
  const found = present(hits, onDisk.length > SHOWN)
  const remarks = [
    binary && !hits.length && '[A binary file matches, and is not shown.]',
    partial && '[Some files that are not UTF-8 were searched only as bytes. Narrow the path to search them as text.]',
  ]
  const notes = remarks.filter(remark => typeof remark === 'string')
  return { text: [found.text, ...notes].join('\n'), card: { ...found.card, notes } }
}

/** Feeds the texts to one ripgrep, end to end, so that the pattern means what it does on disk. */
async function searchTexts(
  fs: FileSystem,
  scope: Scope,
  args: readonly string[],
  files: ReadonlySet<string>,
): Promise<{ hits: Hit[]; searched: Set<string> }> {
  const parts: { real: string; path: string; firstLine: number; count: number }[] = []
  let [stdin, lines] = ['', 0]
  for (const real of files) {
    const path = scope.admit(real)
    const file =
      path === undefined || stdin.length > MAX_DECODED_CHARS
        ? undefined
        : await fs.readText(real).catch(() => undefined)
    if (path === undefined || !file) continue
    const text = !file.text || file.text.endsWith('\n') ? file.text : `${file.text}\n`
    parts.push({ real, path, firstLine: lines + 1, count: 0 })
    stdin += text
    lines += text.split('\n').length - 1
  }
  const hits: Hit[] = []
  const take = (record: RegExpExecArray): boolean => {
    const line = Number(record[2])
    const part = parts.findLast(({ firstLine }) => firstLine <= line)
    if (part && part.count++ <= SHOWN)
      hits.push({ real: part.real, path: part.path, line: line - part.firstLine + 1, text: lineOf(record) })
    return true
  }
  if (stdin) await scope.run({ args, stdin, record: HIT_RECORD, take })
  return { hits, searched: new Set(parts.map(({ real }) => real)) }
}

function lineOf([, , , column, text = '']: RegExpExecArray): string {
  return text.replace(/\r$/, '').replace(CUT, `… [Long line, matched near byte ${column}. Use read with column.]`)
}

function present(hits: readonly Hit[], stopped: boolean): Outcome {
  let bytes = 0
  const shown = hits
    .toSorted((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1))
    .slice(0, SHOWN)
    .map(({ path, line, text }) => ({ path, line, text }))
    .filter(({ path, text }) => (bytes += Buffer.byteLength(path + text) + 10) < RESULT_BYTES - 300)
  const cut = stopped || shown.length < hits.length
  const text = shown.map(({ path, line, text }) => `${path}:${line}:${text}`).join('\n') || 'No matches.'
  return {
    text: cut ? `${text}\n[Only ${shown.length} matches are shown. Narrow the pattern, the path or include.]` : text,
    card: listCard(shown, shown.length, cut),
  }
}
