/**
 * Reads JSON as models miswrite it. Repair libraries also close text that was cut off and drop stray backslashes,
 * which would write half a file or search for another pattern, so only slips that lose nothing are mended here.
 */
import { parseJson } from '../../base/json.ts'

const STRING = String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"`
const SLIP = new RegExp(String.raw`${STRING}|'[^'\\]*(?:\\[^][^'\\]*)*'|,(?=\s*[\]}])|\b[A-Za-z_]\w*(\s*:)?`, 'g')
const STRING_OR_KEY = new RegExp(String.raw`${STRING}(\s*:)?`, 'g')
const PYTHON_WORDS = new Map(Object.entries({ True: 'true', False: 'false', None: 'null' }))

/** Takes a code fence, Python's spelling, bare keys, trailing commas and raw line breaks. Undefined for anything worse. */
export function parseLooseJson(text: string): unknown {
  const strict = parseJson(text)
  if (strict !== undefined) return strict
  const unfenced = text.trim().replace(/^```\w*\n([^]*)```$/, '$1')
  return parseJson(unfenced.replace(SLIP, mend))
}

/** Parsing keeps only the last value of a key that is given twice. */
export function repeatsKey(text: string): boolean {
  const value = parseLooseJson(text)
  const countKeys = (json: string): number => [...json.matchAll(STRING_OR_KEY)].filter(match => match[1]).length
  return value !== undefined && countKeys(text) > countKeys(JSON.stringify(value))
}

function mend(token: string, colon: string | undefined): string {
  if (token === ',') return ''
  if (colon) return `"${token.slice(0, -colon.length)}":`
  if (!/^["']/.test(token)) return PYTHON_WORDS.get(token) ?? token
  const body = token.slice(1, -1)
  // Beside `\d`, nobody can tell whether `\b` is a backspace or a word boundary.
  const isVerbatim = !/\\[\\/bfnrtu]/.test(body)
  const escaped = body.replace(/\\[^]|["\p{Cc}]/gu, part => {
    if (part === "\\'") return token.startsWith("'") ? "'" : part
    const needsEscape = part.length === 1 || (isVerbatim && part !== '\\"')
    return needsEscape ? JSON.stringify(part).slice(1, -1) : part
  })
  return `"${escaped}"`
}
