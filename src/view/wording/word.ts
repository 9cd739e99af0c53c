/** Puts what the core says into the user's language. What is not known stays as it is. */
import { phrase, spell, type Phrase } from '../../base/phrase.ts'
import { escapedForPattern } from '../../base/text.ts'
import { KNOWN_TEXTS } from './known.ts'

export type { Phrase }

const LONGEST_SENTENCE = 500

let patterns: (readonly [code: string, pattern: RegExp])[] | undefined

/** A fact may be a known text itself, but not one of those that open with a fact, which could match the user's own words. */
function recognise(text: string, isFact = false): Phrase | undefined {
  if (text.length > LONGEST_SENTENCE) return undefined
  patterns ??= KNOWN_TEXTS.map(code => [
    code,
    new RegExp(
      `^${code
        .split(/\{\d\}/)
        .map(escapedForPattern)
        .join('((?:(?![.?] ).)+?)')}$`,
    ),
  ])
  for (const [code, pattern] of patterns) {
    const facts = isFact && code.startsWith('{') ? undefined : pattern.exec(text)?.slice(1)
    if (facts) return phrase(code, ...facts.map(fact => recognise(fact, true) ?? fact))
  }
  return undefined
}

/** `bundle` has the translations by their English. English itself has none. */
export function word(said: string | Phrase, bundle: Readonly<Record<string, string>> | undefined): string {
  if (!bundle) return typeof said === 'string' ? said : spell(said)
  const translated = (code: string): string | undefined => (Object.hasOwn(bundle, code) ? bundle[code] : undefined)
  const known = (text: string): string | undefined => {
    const found = recognise(text)
    return found && spell(found, code => translated(code) ?? code)
  }
  const plain = (text: string): string =>
    text.replace(
      /.+/g,
      line =>
        known(line) ??
        line
          .split(/(?<=[.?]) /)
          .map(sentence => known(sentence) ?? sentence)
          .join(' ')
          .replace(/(?<=[。？]) /g, ''),
    )
  return typeof said === 'string'
    ? (translated(said) ?? plain(said))
    : spell(said, code => translated(code) ?? plain(code))
}
