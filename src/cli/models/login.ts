/** `reins login [PROVIDER]`: checks a key or a cloud's credentials, saves what was given, and makes the provider the default. */
import { createInterface } from 'node:readline/promises'
import { Writable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { parseArgs } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import { connectProvider, knownAccount, realProviders, wantsKey, type Connected } from '../../llm/selection/connect.ts'
import { needsKey, type AccountField, type Connection, type ProviderInfo } from '../../llm/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { print, printable } from '../print.ts'
import { COMMAND_NEEDS, findProvider } from './providers.ts'

export const name = 'command-login'
export const inject = COMMAND_NEEDS

const NEW_SERVER = 'another Chat Completions server'
const QUESTIONS: Record<AccountField, string> = {
  baseUrl: 'Base URL',
  region: 'Region',
  project: 'Google Cloud project',
  profile: 'AWS profile',
}

export function apply(ctx: Context): void {
  ctx.provide('frontEnd', { run: () => run(ctx) })
}

async function run(ctx: Context): Promise<number> {
  const string = { type: 'string' } as const
  const options = { 'base-url': string, 'region': string, 'project': string, 'aws-profile': string, 'model': string }
  const { values, positionals } = parseArgs({ args: [...ctx.cmdlineArgs], options, allowPositionals: true })
  const [named, extra] = positionals
  if (extra) {
    throw new ReinsError(
      'USAGE',
      "reins login asks for the key, or reads it from stdin. As an argument it would stay in your shell's history.",
    )
  }
  const { 'base-url': baseUrl, 'aws-profile': profile, region, project } = values
  const provider = named ? await findProvider(ctx, named, Boolean(baseUrl)) : await chooseProvider(ctx)
  const { credential = '' } = provider
  const account = await askAccount(ctx, provider, { baseUrl, region, project, profile })
  const { key, ...connected } = await connect(ctx, provider, account)
  if (connected.baseUrl !== account.baseUrl) print(`The server answers at ${connected.baseUrl}.`)
  if (key) print(`The key is saved in ${ctx.credentials.savedIn}.`)
  if (key && (await ctx.credentials.resolve(credential)) !== key)
    print(`${credential} is also set in the environment, and wins for as long as it is.`)
  await setDefault(ctx, provider, connected, values.model)
  return 0
}

/** A key is optional for a server of the user's own, until the server says otherwise. */
async function connect(
  ctx: Context,
  provider: ProviderInfo,
  account: Connection,
): Promise<Connected & { key: string }> {
  for (;;) {
    const key = await askKey(provider)
    try {
      const given = provider.selfHosted ? key || undefined : key
      return { ...(await connectProvider(ctx, provider, { ...account, key: given })), key }
    } catch (error) {
      if (key || !provider.selfHosted || !process.stdin.isTTY || !wantsKey(error)) throw error
      process.stderr.write('The server wants a key.\n')
    }
  }
}

async function chooseProvider(ctx: Context): Promise<ProviderInfo> {
  const names = (await realProviders(ctx)).filter(({ credential }) => credential).map(({ id }) => id)
  const chosen = await choose('Provider', [...names, NEW_SERVER])
  if (chosen === NEW_SERVER) return findProvider(ctx, await ask('A name for it, such as work: '), true)
  return findProvider(ctx, chosen)
}

/** Asks for what the provider takes and the flags did not give. */
async function askAccount(ctx: Context, provider: ProviderInfo, flags: Connection): Promise<Connection> {
  const fields = provider.accountFields ?? (provider.selfHosted ? (['baseUrl'] as const) : [])
  const unused = (['region', 'project', 'profile'] as const).find(field => flags[field] && !fields.includes(field))
  if (unused) throw new ReinsError('USAGE', `${provider.label} takes no ${unused}.`)
  const known = await knownAccount(ctx, provider)
  const account = { ...flags }
  for (const field of fields) {
    const hint = known[field] ?? (field === 'baseUrl' ? '' : 'as your cloud tools are set')
    account[field] ??= (await ask(`${QUESTIONS[field]}${hint && ` [${hint}]`}: `)) || known[field]
  }
  if (fields.includes('baseUrl') && !account.baseUrl)
    throw new ReinsError('USAGE', `No base URL is set for ${provider.label}. Give it with --base-url.`)
  return account
}

async function askKey(provider: ProviderInfo): Promise<string> {
  const { id, label, selfHosted, signInCommand } = provider
  let hint = ''
  if (selfHosted) hint = ' (Enter for the saved one, or none)'
  if (signInCommand) hint = ` (Enter for your cloud credentials, as from "${signInCommand}")`
  const key = ((await ask(`${label} API key${hint}: `, true)) ?? (await text(process.stdin))).trim()
  if (!key && needsKey(provider))
    throw new ReinsError('USAGE', `No key was given. Type it when asked, or pipe it to "reins login ${id}".`)
  return key
}

async function setDefault(
  ctx: Context,
  { id: provider }: ProviderInfo,
  { models, suggested }: Connected,
  given: string | undefined,
): Promise<void> {
  const saved = (await ctx.modelSettings.read()).default
  const kept = !given && saved?.provider === provider && models.some(({ id }) => id === saved.model) ? saved : undefined
  const names = models.map(({ id }) => id)
  const model = kept?.model ?? given ?? suggested ?? (await choose('Model', names))
  if (!model)
    return print(
      `Now choose a model: "reins models ${provider}" lists them, and "reins models --default ${provider}/MODEL" sets one.`,
    )
  await ctx.agentDefaultModel.select(kept ?? { provider, model })
  print(`New sessions use ${provider}/${model}.`)
}

/** Takes a number from the list, or a name. */
async function choose(what: string, names: readonly string[]): Promise<string | undefined> {
  const list = names.map((choice, at) => `${String(at + 1).padStart(3)}  ${printable(choice)}\n`)
  const answer = await ask(`${list.join('')}${what}: `)
  return names[Number(answer) - 1] ?? answer
}

/** Undefined if there is no terminal to ask. */
async function ask(question: string, hidden = false): Promise<string | undefined> {
  if (!process.stdin.isTTY) return undefined
  const silence = new Writable({
    write(_chunk, _encoding, done) {
      done()
    },
  })
  const lines = createInterface({ input: process.stdin, output: hidden ? silence : process.stderr, terminal: true })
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
