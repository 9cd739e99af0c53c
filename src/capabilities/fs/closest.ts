/** Shows the real lines that are most like a text which was not found. Likeness never decides what is edited. */
import { indentOf } from './indentation.ts'
import { numbered } from './page.ts'

const SHOWN_LINES = 30
const COMPARED_CHARS = 300

export function closestLines(text: string, wanted: string): string {
  const lines = text.split('\n')
  const parts = wanted.replace(/^\n|\n$/g, '').split('\n')
  const grams = new Set(parts.flatMap(trigrams))
  const scores = lines.map(line => trigrams(line).reduce((score, gram) => score + (grams.has(gram) ? 1 : -0.25), 0))
  let best = -1
  let bestScore = 0
  let score = 0
  for (const [at, gained] of scores.entries()) {
    score += gained - (scores[at - parts.length] ?? 0)
    if (score <= bestScore) continue
    best = Math.max(0, at - parts.length + 1)
    bestScore = score
  }
  if (best < 0) return 'Nothing in it comes close. Read the file and copy the text exactly.'
  const found = lines.slice(best, best + parts.length)
  const differsAt = parts.findIndex((part, at) => part.trim() !== found[at]?.trim())
  const firstDifference = Math.max(0, differsAt)
  const from = Math.max(0, best - 1, best + firstDifference - SHOWN_LINES / 2)
  const shown = lines.slice(from, Math.min(best + parts.length + 1, from + SHOWN_LINES))
  return `${hiddenDifference(found, parts)}The closest lines are:\n${shown.map((line, at) => numbered(from + at + 1, line)).join('\n')}`
}

function trigrams(line: string): string[] {
  const bare = line.slice(0, COMPARED_CHARS).replace(/\s+/g, '')
  if (bare.length < 3) return bare ? [bare] : []
  return Array.from({ length: bare.length - 2 }, (_, at) => bare.slice(at, at + 3))
}

function hiddenDifference(found: readonly string[], wanted: readonly string[]): string {
  const [file, model] = [found, wanted].map(
    lines => ({ '\t': 'tabs', ' ': 'spaces' })[lines.map(indentOf).join('').charAt(0)],
  )
  if (file && model && file !== model) return `The file indents with ${file}, and old_string with ${model}. `
  const [real, quoted] = [found.join('\n'), wanted.join('\n')]
  if (!real.includes(quoted) && real.normalize('NFKC').includes(quoted.normalize('NFKC')))
    return 'The file spells an accent or a space with other code points. Quote only the ASCII text around it. '
  return real.replace(/\s/g, '') === quoted.replace(/\s/g, '') ? 'Only the whitespace differs. ' : ''
}
