/** Cutting and quoting text that comes from a model, a file or another program. */

/** At most `max` UTF-16 units. Half a character would be refused by providers, so none is left. */
export function head(text: string, max: number): string {
  return text.slice(0, max).toWellFormed()
}

/** Like `head`, with `mark` after a text that was cut. */
export function clipped(text: string, max: number, mark = '…'): string {
  return text.length > max ? head(text, max) + mark : text
}

/** What is approved must be what is seen, so characters that hide or reorder text are spelled out. */
export function spelledOut(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, char => `\\u{${char.codePointAt(0)?.toString(16)}}`)
}

/** For a regular expression that is to find just this text. */
export function escapedForPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
}

/** Backticks that nothing in `text` can close, for Markdown. */
export function fenceFor(text: string, least = 3): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least))
}
