/** A sentence for the user with its facts kept apart, so that a front end can put it in another language. */
import { isRecord } from './json.ts'

/** `code` is the English wording, in which `{0}` stands for the first fact. It is also the key of the translations. */
export type Phrase = { readonly code: string; readonly facts: readonly (string | Phrase)[] }

/** A literal `code` is found by the test that asks for its translation. */
export function phrase(code: string, ...facts: (string | Phrase)[]): Phrase {
  return { code, facts }
}

export function isPhrase(value: unknown): value is Phrase {
  return (
    isRecord(value) &&
    typeof value.code === 'string' &&
    Array.isArray(value.facts) &&
    value.facts.every(fact => typeof fact === 'string' || isPhrase(fact))
  )
}

/** In English, unless `translate` gives another wording for a code. */
export function spell({ code, facts }: Phrase, translate: (code: string) => string = english => english): string {
  return translate(code).replace(/\{(\d)\}/g, (mark, at: string) => {
    const fact = facts[Number(at)] ?? mark
    return typeof fact === 'string' ? fact : spell(fact, translate)
  })
}
