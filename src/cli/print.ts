/** Writing to the terminal. */
import { stripVTControlCharacters } from 'node:util'

/** Text from a model or a file must not drive the terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '')
}

/** One line or more, on stdout. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`)
}

/** JSON may hold U+2028 and U+2029 as they are, but Node's `readline`, like Python's `splitlines`, ends a line at them. */
export function escapeSeparators(json: string): string {
  return json.replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')
}

/** A line of JSON for each value, in one write to stdout. */
export function printJson(values: readonly unknown[]): void {
  process.stdout.write(escapeSeparators(values.map(value => `${JSON.stringify(value)}\n`).join('')))
}
