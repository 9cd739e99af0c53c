/** What the host, which counts matches, and the page, which marks them, must agree on. */
import { escapedForPattern } from '../base/text.ts'

/** Stands between texts that are drawn apart, so that no match spans them. */
export const TEXT_BREAK = '\0'

/** An item that holds the text. If its card leaves that part out, `excerpt` has it. */
export interface Hit {
  readonly at: number
  readonly count: number
  readonly excerpt?: string
}

/** Case does not count, nor where a line was broken. The query must not be blank. */
export function findPattern(query: string): RegExp {
  const words = query.trim().split(/\s+/)
  return new RegExp(words.map(escapedForPattern).join('\\s+'), 'gi')
}
