/** `reins login [PROVIDER] [--base-url URL] [--model MODEL]`: checks a key, saves it, and makes the provider the default. */
import { createInterface } from 'node:readline/promises'
import { Writable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { parseArgs } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import { connectProvider, type Connected } from '../../llm/selection/connect.ts'
import type { ProviderInfo } from '../../llm/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { print, printable } from '../print.ts'
import { COMMAND_NEEDS, findProvider, keyedProviders } from './providers.ts'

export const name = 'command-login'
export const inject = COMMAND_NEEDS

export function apply(ctx: Context): void {
  ctx.provide('frontEnd', { run: () => run(ctx) })
}

async function run(ctx: Context): Promise<number> {
  const options = { 'base-url': { type: 'string' }, 'model': { type: 'string' } } as const
  const {
    values,
    positionals: [named, extra],
  } = parseArgs({ args: [...ctx.cmdlineArgs], options, allowPositionals: true })
  if (extra)
    throw new ReinsError(
      'USAGE',
      "reins login asks for the key, or reads it from stdin. As an argument it would stay in your shell's history.",
    )
  const provider = findProvider(
    ctx,
    named ??
      (await choose(
        'Provider',
        keyedProviders(ctx).map(({ id }) => id),
      )),
  )
  const { id, label, credential = '', selfHosted } = provider
  const known = await ctx.llm.baseUrl(id)
  const baseUrl =
    values['base-url'] ?? (selfHosted ? (await ask(`Base URL${known ? ` [${known}]` : ''}: `)) || known : undefined)
  const key = (
    process.stdin.isTTY
      ? ((await ask(`${label} API key${selfHosted ? ' (Enter for none)' : ''}: `, true)) ?? '')
      : await text(process.stdin)
  ).trim()
  if (!key && !selfHosted)
    throw new ReinsError('USAGE', `No key was given. Type it when asked, or pipe it to "reins login ${id}".`)

  const connected = await connectProvider(ctx, provider, { key, baseUrl })
  if (key) print(`The key is saved in ${ctx.credentials.savedIn}.`)
  if (key && (await ctx.credentials.resolve(credential)) !== key)
    print(`${credential} is also set in the environment, and wins for as long as it is.`)
  await setDefault(ctx, provider, connected, values.model)
  return 0
}

async function setDefault(
  ctx: Context,
  { id: provider }: ProviderInfo,
  { models, suggested }: Connected,
  given: string | undefined,
): Promise<void> {
  const saved = (await ctx.modelSettings.read()).default
  const kept = !given && saved?.provider === provider && models.some(({ id }) => id === saved.model) ? saved : undefined
  const model =
    kept?.model ??
    given ??
    suggested ??
    (await choose(
      'Model',
      models.map(({ id }) => id),
    ))
  if (!model)
    return print(
      `Now choose a model: "reins models ${provider}" lists them, and "reins models --default ${provider}/MODEL" sets one.`,
    )
  await ctx.agentDefaultModel.select(kept ?? { provider, model })
  print(`New sessions use ${provider}/${model}.`)
}

/** Takes a number from the list, or a name. */
async function choose(what: string, names: readonly string[]): Promise<string | undefined> {
  const answer = await ask(
    `${names.map((choice, at) => `${String(at + 1).padStart(3)}  ${printable(choice)}\n`).join('')}${what}: `,
  )
  return names[Number(answer) - 1] ?? answer
}

/** Undefined if there is no terminal to ask. */
async function ask(question: string, hidden = false): Promise<string | undefined> {
  if (!process.stdin.isTTY) return undefined
  const lines = createInterface({
    input: process.stdin,
    output: hidden
      ? new Writable({
          write: (_chunk, _encoding, done) => {
            done()
          },
        })
      : process.stderr,
    terminal: true,
  })
  const left = new AbortController()
  lines.on('close', () => {
    left.abort()
  })
  if (hidden) process.stderr.write(question)
  try {
    return (await lines.question(question, { signal: left.signal })).trim()
  } catch {
    throw new ReinsError('ABORTED', 'Stopped.')
  } finally {
    lines.close()
    if (hidden) process.stderr.write('\n')
  }
}
