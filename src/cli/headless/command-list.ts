/** The answer to `/help`, and to a slash command that does not exist. */
import type { SlashCommand } from '../../agent/commands/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { print } from '../print.ts'

/** Returns the exit code. */
export function listCommands(commands: readonly SlashCommand[], asked: string): number {
  if (asked !== '/help') throw new ReinsError('USAGE', `There is no command ${asked}. "reins /help" lists them.`)
  const lines = commands.map(({ name, hint, description }) => `/${name}${hint ? ` ${hint}` : ''}\n    ${description}`)
  print(lines.join('\n'))
  return 0
}
