/** Puts what the core says into the user's language. */
import { spell, type Wording } from '../base/phrase.ts'

/** `bundle` has the translations by their English. What it lacks stays as it is. */
export function word(said: Wording, bundle: Readonly<Record<string, string>> | undefined): string {
  if (!bundle) return spell(said)
  const text = spell(said, code => (Object.hasOwn(bundle, code) ? (bundle[code] as string) : code))
  // Chinese has no space between sentences.
  return typeof said === 'string' ? text : text.replace(/(?<=[。？]) /g, '')
}
