/** The parts of a card as plain text. */
import type { Body, Card, ListItem } from '../base/card.ts'
import { phrase, spell, type Wording } from '../base/phrase.ts'
import { clipped } from '../base/text.ts'

const HEADLINE_CHARS = 160

/** The title and what the call is about, on one line, in English. */
export function headline({ title, detail, path, url }: Card): string {
  const line = `${spell(title)} ${spell(detail ?? path ?? url ?? '')}`
  return clipped(line.replace(/\s+/g, ' ').trim(), HEADLINE_CHARS)
}

/** What the user is shown of the text that the model got. */
export function outputOf({ body, omit }: Partial<Card>, result: string): string {
  if (body && 'text' in body && body.text !== undefined) return body.text
  let output = result
  if (omit?.start && output.startsWith(omit.start)) output = output.slice(omit.start.length)
  if (omit?.end && output.endsWith(omit.end)) output = output.slice(0, -omit.end.length)
  return output
}

/** What the user is shown of a failed call's text, whose card already marks it as an error. */
export const errorOf = (result: string): string => outputOf({ omit: { start: 'Error: ' } }, result)

/** How a command ended, if it has. */
export function endingOf({
  ending,
  signal,
  exitCode,
}: Body<'terminal'>): { text: Wording; failed?: boolean } | undefined {
  if (ending === 'stopped') return { text: phrase('stopped') }
  if (ending === 'timed-out') return { text: phrase('timed out'), failed: true }
  if (signal) return { text: signal, failed: true }
  if (ending === 'background' && !exitCode) return { text: phrase('in the background') }
  if (typeof exitCode !== 'number') return undefined
  return { text: phrase('exit {0}', String(exitCode)), failed: exitCode !== 0 }
}

export const isTaskList = ({ items }: Body<'list'>): boolean => items.some(item => item.status)

/** How many a list has. */
export function countOf(list: Body<'list'>): Wording {
  const { items, total = items.length, truncated } = list
  if (isTaskList(list)) {
    const done = items.filter(item => item.status === 'completed').length
    return phrase('{0} of {1} done', String(done), String(total))
  }
  if (truncated) return phrase('{0} results', `${total}+`)
  if (!total) return phrase('No results')
  return total === 1 ? phrase('1 result') : phrase('{0} results', String(total))
}

const ADDRESS = /(https?:\/\/[\w.:[\]-]*[\w\]](?:\/(?:[\w./?#=&%~+-]*[\w/])?)?)/

/** A sentence cut at its web addresses, which are the parts at odd indexes. */
export const splitAddresses = (text: string): string[] => text.split(ADDRESS)

export function itemLine({ path, line, url, text, detail, status }: ListItem): string {
  const box = status && (status === 'completed' ? '[x]' : '[ ]')
  const location = path && line ? `${path}:${line}` : path
  return [box, location, text, url, detail].filter(Boolean).join('  ')
}
