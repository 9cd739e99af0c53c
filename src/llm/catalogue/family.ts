/** Finds the known model that an unknown one takes after, by their names. */

interface Name {
  readonly id: string
  /** The words besides the version, such as `claude` and `sonnet`. The first names the family. */
  readonly words: readonly string[]
  readonly version: number
}

const VERSION = /(\d+)(?:[.-](\d{1,2})(?!\d))?/
const RELEASE_WORDS = new Set(['preview', 'latest', 'exp', 'v'])

/**
 * The newest of `known` that is no newer than `model` and has the same words, as `gpt-5.4-mini` for `gpt-7-mini`.
 * Failing that, the newest of its family; of equals, the first.
 */
export function nearestRelative(model: string, known: readonly string[]): string | undefined {
  if (known.includes(model)) return model
  const { words, version } = parseName(model)
  const family = known.map(parseName).filter(other => other.words[0] === words[0] && other.version <= version)
  const sameLine = family.filter(other => other.words.join() === words.join())
  const candidates = sameLine.length ? sameLine : family
  return candidates.sort((a, b) => b.version - a.version)[0]?.id
}

/** A name with no version gets NaN, and so has no relatives. */
function parseName(id: string): Name {
  const [, major, minor = 0] = VERSION.exec(id) ?? []
  const words = id.toLowerCase().match(/[a-z]+/g) ?? []
  return { id, words: words.filter(word => !RELEASE_WORDS.has(word)), version: Number(major) + Number(minor) / 100 }
}
