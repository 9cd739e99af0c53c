/** The front end of `reins sessions`: it finds the subcommand, checks its arguments and prints its answer. */
import { fstatSync, writeSync } from 'node:fs'
import { parseArgs } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import { attempt, messageOf, ReinsError } from '../../base/errors.ts'
import type { Subcommand, SubcommandInput } from './service.ts'

export const name = 'sessions-command'
export const inject = ['cmdlineArgs']

export function apply(ctx: Context): void {
  const subcommands: Subcommand[] = []
  ctx.provide('sessionCommands', {
    register: (subcommand: Subcommand) => {
      subcommands.push(subcommand)
    },
  })
  ctx.provide('frontEnd', { run: () => run(subcommands, ctx.cmdlineArgs) })
}

async function run(subcommands: readonly Subcommand[], [word, ...rest]: readonly string[]): Promise<number> {
  if (word === '--help') {
    const asked = subcommands.filter(candidate => candidate.name === rest[0])
    await print(help(asked.length ? asked : subcommands))
    return 0
  }
  const subcommand = subcommands.find(candidate => candidate.name === word)
  if (!subcommand) {
    const problem = word === undefined ? 'Say what to do.' : `"sessions ${word}" is not a command.`
    throw new ReinsError('USAGE', `${problem}\n\n${help(subcommands)}`)
  }
  const input = parse(subcommand, rest)
  const output = await subcommand.run(input)
  const text = input.options.json ? JSON.stringify(output.json) : output.text()
  if (text) await print(text)
  return output.exitCode ?? 0
}

async function print(text: string): Promise<void> {
  const lines = text.endsWith('\n') ? text : `${text}\n`
  let left: string | Buffer = lines
  if (!fstatSync(1).isCharacterDevice()) left = writeAtOnce(Buffer.from(lines))
  else if (process.stdout.isTTY) left = (await import('../print.ts')).printable(lines)
  // A reader that leaves early, such as `head`, is no failure.
  if (left.length) process.stdout.on('error', () => undefined).write(left)
}

/** Starting `process.stdout` takes a tenth of a search, so it gets only what a plain write leaves over. */
function writeAtOnce(bytes: Buffer): Buffer {
  return bytes.subarray(attempt(() => writeSync(1, bytes)) ?? 0)
}

function parse(subcommand: Subcommand, words: string[]): SubcommandInput {
  const [min, max] = subcommand.args ?? [0, 0]
  try {
    const { values, positionals } = parseArgs({
      args: words,
      options: { ...subcommand.options, json: { type: 'boolean' } },
      allowPositionals: true,
    })
    if (positionals.length < min) throw new Error('An argument is missing.')
    if (positionals.length > max) throw new Error(`"${positionals[max] ?? ''}" is one argument too many.`)
    return { args: positionals, options: values }
  } catch (error) {
    throw new ReinsError('USAGE', `${messageOf(error)}\nUsage: reins sessions ${synopsis(subcommand)} [--json]`)
  }
}

function synopsis({ name: word, usage }: Subcommand): string {
  return `${word} ${usage}`.trim()
}

function help(subcommands: readonly Subcommand[]): string {
  const width = Math.max(...subcommands.map(subcommand => synopsis(subcommand).length))
  const lines = subcommands.map(subcommand => `  ${synopsis(subcommand).padEnd(width)}  ${subcommand.summary}`)
  return ['Usage: reins sessions COMMAND [--json]', ...lines].join('\n')
}
