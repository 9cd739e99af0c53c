/** A place in a log file: its offset, and the bytes just before it, by which a reader knows that the file only grew. */

const CURSOR_BYTES = 32

/** `before` ends at `offset`. */
export function makeCursor(offset: number, before: Buffer): string {
  return `${offset}:${before.toString('base64', Math.max(0, before.length - CURSOR_BYTES))}`
}

export function parseCursor(cursor: string): { offset: number; before: Buffer } {
  const [offset, before = ''] = cursor.split(':')
  return { offset: Number(offset) || 0, before: Buffer.from(before, 'base64') }
}
