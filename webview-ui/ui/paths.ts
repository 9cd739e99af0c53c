/** Finds locations in files, such as `src/a.ts:12`, in text. */
import { escapedForPattern } from '../../src/view/shared.ts'

export interface FileLocation {
  readonly path: string
  readonly line?: number
  readonly endLine?: number
}
/** `lead` is what stands before it on its line. */
export interface LocationInText {
  readonly lead: string
  readonly text: string
  readonly location: FileLocation
}

const LEAD_CHARS = 200
const LONGER_PATHS = 12
const NAME = String.raw`[\p{L}\p{N}_@~.+-]`
const BARE_NAME = '(?:Make|Docker|Container|Gem|Rake|Just|Proc|Jenkins|Vagrant)file|LICENSE|README|CODEOWNERS|BUILD'
const PATH = String.raw`(?:[A-Za-z]:)?[/\\]?(?:${NAME}{1,255}[/\\]){0,40}(?:${NAME}{0,255}\.[A-Za-z][A-Za-z0-9]{0,9}|${BARE_NAME})`
const LINES = String.raw`(?::|#L)(\d+)(?:[-–]L?(\d+)|:\d+)?`
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]`
// Chinese and Japanese put no space around a path, so their letters before a Latin name belong to the sentence.
const START = String.raw`(?:(?<![\p{L}\p{N}_@~.+/\\-])|(?<=${UNSPACED})(?=\w)|(?<=\d)(?=${UNSPACED}))(?!${UNSPACED}{1,255}\w)`
const IN_TEXT = new RegExp(`${START}(${PATH})${LINES}`, 'gu')
const WORD_START = new RegExp(String.raw`(?<=^|[\s"'(\[<=“‘（「，。：、]|${UNSPACED})\S`, 'gu')
const WHOLE = new RegExp(`^([^\\n:#*?]+|[A-Za-z]:[^\\n:#*?]+)(?:${LINES})?$`, 'u')
const FILE = new RegExp(`^${PATH}$`, 'u')
const SOURCE_FILE =
  /\.(?:[cm]?[jt]sx?|json|md|py|go|rs|java|kt|cs|[ch]pp|cc|rb|php|swift|s?css|html|vue|ya?ml|toml|sh|sql|txt)$/
const HOST = /^[\w.-]+\.(?:com|org|net|io|dev)$/

function locationOf([, path = '', line, endLine]: RegExpMatchArray): FileLocation {
  return { path, ...(line && { line: Number(line) }), ...(endLine && { endLine: Number(endLine) }) }
}

/** For the target of a link, which is a location whatever it is called. */
export function parseLocation(text: string): FileLocation | undefined {
  const match = WHOLE.exec(text)
  return match ? locationOf(match) : undefined
}

/** For a code span, where `item.price` is not a file. */
export function locationInCode(text: string): FileLocation | undefined {
  const location = parseLocation(text)
  if (!location || HOST.test(location.path)) return undefined
  const inFolder = /[/\\]/.test(location.path)
  if (!FILE.test(location.path)) return location.line && inFolder ? location : undefined
  return location.line || inFolder || SOURCE_FILE.test(location.path) ? location : undefined
}

export function splitLocations(text: string): (string | LocationInText)[] {
  if (!/(?::|#L)\d/.test(text)) return [text]
  const parts: ReturnType<typeof splitLocations> = []
  let done = 0
  for (const match of text.matchAll(IN_TEXT)) {
    if (HOST.test(match[1] ?? '')) continue
    const before = text.slice(done, match.index)
    const start = Math.max(before.length - LEAD_CHARS, before.lastIndexOf('\n') + 1)
    parts.push(before.slice(0, start), { lead: before.slice(start), text: match[0], location: locationOf(match) })
    done = match.index + match[0].length
  }
  return [...parts, text.slice(done)]
}

/** What a path would be if it began at each word of its lead, the longest first. Names hold spaces and brackets, which also stand around them. */
export function longerPaths(lead: string, path: string): string[] {
  const starts = [...lead.matchAll(WORD_START)].slice(-LONGER_PATHS)
  return starts.map(({ index }) => lead.slice(index) + path).filter(longer => !/^.{2,}:|["*?<>|\t]/.test(longer))
}

export function relativePath(path: string, cwd: string | null | undefined): string {
  return cwd && path.startsWith(cwd) && /[/\\]/.test(path[cwd.length] ?? '') ? path.slice(cwd.length + 1) : path
}

export function withRelativePaths(sentence: string, cwd: string | null | undefined): string {
  return cwd ? sentence.replace(new RegExp(`(?<!\\S)${escapedForPattern(cwd)}[/\\\\](?=[\\w.])`, 'g'), '') : sentence
}

export function splitName(path: string): [folder: string, name: string] {
  const cut = path.replace(/[/\\]$/, '').search(/[^/\\]*$/)
  return [path.slice(0, Math.max(0, cut - 1)), path.slice(cut)]
}
