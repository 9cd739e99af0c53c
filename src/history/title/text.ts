/** Turns what a person or a model wrote into a title. */
import { stripVTControlCharacters } from 'node:util'
import type { SessionEvent } from '../../session/events.ts'

export interface TitleLimits {
  readonly fallbackMaxWords: number
  readonly fallbackMaxBytes: number
  readonly maxTitleBytes: number
}
export const SHIPPED_LIMITS: TitleLimits = { fallbackMaxWords: 5, fallbackMaxBytes: 40, maxTitleBytes: 80 }

/** A title comes from the start of a text, so a pasted megabyte costs no more than a line. */
const HEAD_CHARS_PER_BYTE = 4
const encoder = new TextEncoder()
// eslint-disable-next-line no-control-regex -- Control characters, and the marks that reorder text.
const UNSEEN = /[\0-\x08\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]/g

/** Never cuts inside a character. */
export function cutToBytes(text: string, maxBytes: number): string {
  return Buffer.byteLength(text) <= maxBytes
    ? text
    : text.slice(0, encoder.encodeInto(text, Buffer.allocUnsafe(maxBytes)).read)
}

/** One line, with nothing in it that could drive a terminal. */
export function plainLine(text: string): string {
  const seen = text.search(UNSEEN) < 0 ? text : stripVTControlCharacters(text).replace(UNSEEN, '')
  return seen
    .replace(/\s{2,}|[^\S ]/g, ' ')
    .trim()
    .toWellFormed()
}

export function cleanTitle(text: string, maxBytes: number): string {
  return cutToBytes(plainLine(text.trimStart().slice(0, HEAD_CHARS_PER_BYTE * maxBytes)), maxBytes).trimEnd()
}

export function fallbackTitle(text: string, limits: TitleLimits): string {
  return cleanTitle(text, Math.min(limits.fallbackMaxBytes, limits.maxTitleBytes))
    .split(' ', limits.fallbackMaxWords)
    .join(' ')
}

/** Empty unless a person wrote the message. */
export function humanText({ data }: SessionEvent<'user/message'>): string {
  return data.source.kind === 'user'
    ? data.content
        .filter(block => block.type === 'text')
        .map(({ text }) => text)
        .join('\n')
        .trim()
    : ''
}
