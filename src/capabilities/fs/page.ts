/** One numbered page of a text, within the limits of a tool result. */
import { ToolError } from '../../agent/tools/service.ts'

export const RESULT_BYTES = 50 * 1024
const PAGE_LINES = 2000
const LINE_CHARS = 2000
/** A single line gets more room. Three bytes each is the most that these take. */
const LONE_LINE_CHARS = 16_000

export interface PageRequest {
  readonly offset?: number | undefined
  readonly limit?: number | undefined
  readonly column?: number | undefined
}
export interface Page {
  readonly text: string
  readonly from: number
  readonly to: number
}

/** A file whose lines all end in a bare CR, as old Mac programs wrote them. Among other endings, a CR is just a character. */
export const endsInCr = (text: string): boolean => !text.includes('\n') && text.includes('\r')

export function page(whole: string, { offset: from = 1, limit = PAGE_LINES, column = 1 }: PageRequest): Page {
  const text = endsInCr(whole) ? whole.replaceAll('\r', '\n') : whole
  if (!text) return { text: '(empty file)', from: 0, to: 0 }
  const lineEnd = (start: number): number => {
    const end = text.indexOf('\n', start)
    return end < 0 ? text.length : end
  }
  let line = 1
  let start = 0
  for (; line < from && start < text.length; line++) start = lineEnd(start) + 1
  if (start >= text.length)
    throw new ToolError('FS_PAST_END', `The file ends at line ${line - 1}. Use a smaller offset.`)

  const shown: string[] = []
  const room = limit === 1 ? LONE_LINE_CHARS : LINE_CHARS
  for (let bytes = 0; start < text.length && shown.length < Math.min(limit, PAGE_LINES); line++) {
    const end = lineEnd(start)
    const endsInCrLf = text[end - 1] === '\r' && end < text.length
    const entry = numbered(line, text.slice(start, endsInCrLf ? end - 1 : end), column, room)
    // A small file cannot fill a page, and is spared the counting.
    if (text.length > RESULT_BYTES / 8) bytes += Buffer.byteLength(entry) + 1
    if (bytes > RESULT_BYTES) break
    shown.push(entry)
    start = end + 1
  }
  const to = line - 1
  if (start < text.length) {
    for (; start < text.length; line++) start = lineEnd(start) + 1
    shown.push(`[${line - 1} lines in all. Continue with offset=${to + 1}.]`)
  }
  return { text: shown.join('\n'), from, to }
}

export function numbered(number: number, line: string, column = 1, room: number = LINE_CHARS): string {
  if (column === 1 && line.length <= room) return `${number}\t${line}`
  const end = column - 1 + room
  const rest =
    end < line.length
      ? `… [${line.length} characters. For more, read with offset=${number}, limit=1, column=${end + 1}.]`
      : ''
  return `${number}\t${line.slice(column - 1, end).toWellFormed()}${rest}`
}
