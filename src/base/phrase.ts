/** A sentence for the user with its facts kept apart, so that a front end can put it in another language. */

/** `code` is the English wording, in which `{0}` stands for the first fact. It is also the key of the translations. */
export type Phrase = { readonly code: string; readonly facts: readonly (string | Phrase)[] }

/** A string stands for itself, unless it is `translatable`. */
export type Wording = string | Phrase

/** Marks a fixed text, such as a title, for translation. It stays a string, which a front end looks up whole. */
export function translatable<const Text extends string>(text: Text): Text {
  return text
}

/** A literal `code` is found by the test that asks for its translation. */
export function phrase(code: string, ...facts: (string | Phrase)[]): Phrase {
  return { code, facts }
}

/** One after another, without those that are empty. */
export function sentences(...parts: Wording[]): Phrase {
  const facts = parts.filter(Boolean)
  return { code: facts.map((_fact, at) => `{${at}}`).join(' '), facts }
}

export function isPhrase(value: unknown): value is Phrase {
  const { code, facts } = (value ?? {}) as Partial<Record<keyof Phrase, unknown>>
  return (
    typeof code === 'string' && Array.isArray(facts) && facts.every(fact => typeof fact === 'string' || isPhrase(fact))
  )
}

/** In English, unless `translate` gives another wording for a code. */
export function spell(said: Wording, translate: (code: string) => string = english => english): string {
  if (typeof said === 'string') return translate(said)
  const { code, facts } = said
  return translate(code).replace(/\{(\d+)\}/g, (mark, at: string) => {
    const fact = facts[Number(at)] ?? mark
    return typeof fact === 'string' ? fact : spell(fact, translate)
  })
}

/** For a log, whose fields hold English: the phrase goes beside it as `shown`. */
export function withPhrase(said: Wording): { readonly shown?: Phrase } {
  return typeof said === 'string' ? {} : { shown: said }
}

/** What to show of a logged text, whose `shown` another program may have written. */
export function loggedWording(text: string, shown: unknown): Wording {
  return isPhrase(shown) ? shown : text
}
