/** Tells a mistyped slash command from a prompt that happens to begin with a slash. */
import { distance } from 'fastest-levenshtein'
import type { SlashCommand } from '../agent/commands/service.ts'
import { ReinsError } from '../base/errors.ts'
import { phrase, sentences } from '../base/phrase.ts'

const COMMAND_LIKE = /^\/([\w:-]+)(\s|$)/
/** A shorter word may differ from a command's name by one letter, and a longer one by two. */
const LONG_WORD = 6

/** Throws for a lone word, which as a prompt would mean nothing, and for one that is nearly a command. `/tmp is full` passes. */
export function refuseMistyped(line: string, commands: readonly SlashCommand[]): void {
  const [, word, space] = COMMAND_LIKE.exec(line.trim()) ?? []
  if (!word) return
  const apart = ({ name }: SlashCommand): number => distance(word.toLowerCase(), name)
  const [nearest] = commands.toSorted((a, b) => apart(a) - apart(b))
  const isNear = nearest !== undefined && apart(nearest) <= (word.length < LONG_WORD ? 1 : 2)
  if (space && !isNear) return
  const advice = isNear ? phrase('Did you mean /{0}?', nearest.name) : phrase('/help lists them.')
  const asText = space ? phrase('To send it as text, put the first word in backticks.') : ''
  throw new ReinsError('USAGE', sentences(phrase('There is no command /{0}.', word), advice, asText))
}
