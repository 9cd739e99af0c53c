/** What of a log can be searched for, and how that text is cut up for the index and for showing. */
import { stripVTControlCharacters } from 'node:util'
import { isSurfaceEvent, messageOfEvent, type SessionEvent } from '../../session/events.ts'
import type { Block } from '../../session/messages.ts'
import { plainLine } from '../title/text.ts'
import { searchable } from './service.ts'

export const MESSAGE_EVENTS = ['user/message', 'assistant/message', 'tool/result'] as const

/** Empty for an event that is no message. */
export function textOfEvent(event: SessionEvent): string {
  const blocks = isSurfaceEvent(event) ? (messageOfEvent(event)?.content ?? []) : []
  return searchable(stripVTControlCharacters(blocks.flatMap(textsOfBlock).join(' ')))
}

/** What was said and done. Instructions and other context recur in every session, and a replacement repeats what it replaces. */
export function isConversation(event: SessionEvent): boolean {
  return (
    isSurfaceEvent(event) &&
    event.surfaceOp === 'append' &&
    (event.type !== 'user/message' || event.data.source.kind === 'user')
  )
}

function textsOfBlock(block: Block): string[] {
  switch (block.type) {
    case 'text':
    case 'reasoning':
      return [block.text]
    case 'tool-result':
      return block.content.flatMap(textsOfBlock)
    case 'tool-call':
      return [block.name, ...argumentTexts(block.arguments)]
    default:
      return []
  }
}

/** The values as the user saw them, without JSON's escapes. */
function argumentTexts(json: string): string[] {
  const texts: string[] = []
  try {
    JSON.parse(json, (_, value: unknown) => {
      if (typeof value === 'string') texts.push(value)
    })
    return texts
  } catch {
    return [json]
  }
}

const CJK = /[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+/g
const GAP = '\x01'

/**
 * The form whose trigrams are indexed. Chinese, Japanese and Korean words are often one or two characters long,
 * so each such character stands between gaps, which makes even one of them a trigram.
 */
function indexForm(text: string): string {
  return text
    .toLowerCase()
    .replaceAll('ς', 'σ')
    .replace(CJK, run => `${GAP}${run.split('').join(GAP)}${GAP}`)
}

/** With gaps at the end, so that each of the last characters begins a trigram too. */
export function paddedForm(text: string): string {
  return indexForm(text) + GAP + GAP
}

/** A query that begins more trigrams than this is common, and is found sooner by reading messages. */
const MAX_ALTERNATIVES = 32

/** An FTS5 query for the messages that may hold the text. Undefined if it would not narrow them down. */
export function trigramQuery(
  query: string,
  trigramsFrom: (prefix: string, limit: number) => string[],
): string | undefined {
  const form = indexForm(searchable(query))
  const chars = Array.from(form)
  const quoted = (trigram: string): string => `"${trigram.replaceAll('"', '""')}"`
  if (chars.length > 2)
    return [...new Set(chars.slice(2).map((_, at) => quoted(chars.slice(at, at + 3).join(''))))].join(' ')
  const alternatives = trigramsFrom(form, MAX_ALTERNATIVES + 1)
  // An empty phrase matches nothing.
  return alternatives.length > MAX_ALTERNATIVES ? undefined : alternatives.map(quoted).join(' OR ') || '""'
}

const SNIPPET_CHARS = 240
/** Little, so that the match is in sight on one line. */
const LEAD_CHARS = 30

export function snippetAt(text: string, index: number): string {
  const earliest = Math.max(0, index - LEAD_CHARS)
  const start = earliest && earliest + text.slice(earliest, index).indexOf(' ') + 1
  const end = start + SNIPPET_CHARS - 2
  const whole = text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '')
  return `${start ? '…' : ''}${plainLine(whole)}${end < text.length ? '…' : ''}`
}
