/** Guesses which paths a command or its output speaks of. A guess decides where to look, never what is allowed. */
import { resolve } from 'node:path/posix'

const WORD = /"([^"\n]*)"|'([^'\n]*)'|((?:\\.|[^\s"'`‘’;|&<>()=:,])+)/g
const HOME = /^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/
/** From the first part that has a pattern or a variable in it. */
const UNKNOWN_END = /(?<=^|\/)[^/*?[{$]*[*?[{$].*/s
const MAX_PATHS = 200
const MAX_CHARS = 20_000

/** A relative word counts from `cwd`, and from where the latest `cd` went. */
export function namedPaths(text: string, cwd: string, home: string): string[] {
  const paths = new Set<string>()
  let [folder, previous] = [cwd, '']
  for (const word of wordsOf(text.slice(0, MAX_CHARS))) {
    const known = word.replace(HOME, () => home).replace(UNKNOWN_END, '')
    if (previous === 'cd') paths.add((folder = resolve(folder, known)))
    else if (/[./_]/.test(known))
      for (const from of [cwd, folder]) paths.add(resolve(from, known.replace(/^-[A-Za-z](?=\.{0,2}\/)/, '')))
    previous = word
  }
  return [...paths].slice(0, MAX_PATHS)
}

/** What is quoted may be one path or a script. */
function wordsOf(text: string): string[] {
  return [...text.matchAll(WORD)].flatMap(([, double, single = double, bare = '']) =>
    single === undefined ? [bare.replace(/\\(.)/g, '$1')] : [...new Set([single, ...wordsOf(single)])],
  )
}
