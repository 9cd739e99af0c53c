/** Sets a provider up, for the editor and the terminal alike. Nothing is saved until its server has accepted it. */
import type { Context } from '@deepseek-ai/cordis'
import { codeOf, ReinsError } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import type {} from '../credentials/service.ts'
import { needsKey, type Connection, type ModelInfo, type ProviderInfo } from '../service.ts'
import { variablePrefix } from '../settings/service.ts'

export const CONNECT_NEEDS = ['llm', 'credentials', 'modelSettings', 'agentDefaultModel']

const UNREACHABLE = new Set(['TRANSPORT', 'CERTIFICATE'])

export interface Connected {
  /** The spelling of the given address that worked. */
  readonly baseUrl: string | undefined
  readonly models: readonly ModelInfo[]
  /** The provider's usual model, if its server offers that or no other. Otherwise the user must choose. */
  readonly suggested: string | undefined
}

/** Those that a user can set up, with the servers that the settings name now. */
export async function realProviders(ctx: Context): Promise<ProviderInfo[]> {
  // The request that needs the file reports a mistake in it.
  await ctx.modelSettings.read().catch(() => undefined)
  return ctx.llm.listProviders().filter(({ id }) => id !== 'replay')
}

/** Those whose models are worth listing: they are set up, or are `current` and need no key. */
export async function providersInUse(ctx: Context, current: string): Promise<ProviderInfo[]> {
  const providers = await realProviders(ctx)
  const configured = await Promise.all(providers.map(({ id }) => ctx.llm.isConfigured(id)))
  return providers.filter((provider, at) => configured[at] || (provider.id === current && !needsKey(provider)))
}

/** A Chat Completions server that the user is about to name. `connectProvider` makes it a provider. */
export function newServer(ctx: Context, name: string): ProviderInfo {
  const id = name.trim().toLowerCase()
  if (!/^[a-z][\w.-]*$/.test(id))
    throw new ReinsError('USAGE', "A server's name begins with a letter, and holds only letters, digits, ., - and _.")
  const credential = `${variablePrefix(id)}_API_KEY`
  const taken = ctx.llm.listProviders().find(other => other.id === id || other.credential === credential)
  if (taken) throw new ReinsError('USAGE', `The name "${id}" belongs to the provider ${taken.id}. Choose another.`)
  return { id, label: id, credential, selfHosted: true }
}

/** What set-up offers to keep. */
export async function knownAccount(ctx: Context, { id }: ProviderInfo): Promise<Connection> {
  if (!ctx.llm.listProviders().some(provider => provider.id === id)) return {}
  const { region, project, profile } = (await ctx.modelSettings.read()).providers?.[id] ?? {}
  return { baseUrl: await ctx.llm.baseUrl(id), region, project, profile }
}

export function wantsKey(error: unknown): boolean {
  return codeOf(error) === 'AUTH' || codeOf(error) === 'FORBIDDEN'
}

/** An empty key removes the saved one. With none, the saved one stays, unless a server of the user's own moves to another host. */
export async function connectProvider(
  ctx: Context,
  provider: ProviderInfo,
  given: Connection,
  signal?: AbortSignal,
): Promise<Connected> {
  const { id, credential, defaultModel, signInCommand, selfHosted } = provider
  const exists = ctx.llm.listProviders().some(other => other.id === id)
  const moves =
    selfHosted && given.baseUrl && originOf(given.baseUrl) !== originOf((await knownAccount(ctx, provider)).baseUrl)
  const connection = defined({ ...given, key: given.key ?? (moves ? '' : undefined) })
  const list = (baseUrl: string | undefined): Promise<readonly ModelInfo[]> =>
    ctx.llm.listModels(exists ? id : 'openai-compatible', signal, defined({ ...connection, baseUrl }))
  const addresses = given.baseUrl && !signInCommand ? spellingsOf(given.baseUrl) : [given.baseUrl]
  const { baseUrl, models } = await firstThatWorks(addresses, list)

  const { key, ...account } = defined({ ...connection, baseUrl })
  if (baseUrl ?? signInCommand) await ctx.modelSettings.setProvider(id, account)
  if (credential && key === '') await ctx.credentials.unset(credential)
  if (credential && key) await ctx.credentials.set(credential, key)
  if (!models.length || models.some(model => model.id === defaultModel))
    return { models, suggested: defaultModel, baseUrl }
  return { models, suggested: models.length === 1 ? models[0]?.id : undefined, baseUrl }
}

/** Some servers answer any path, so an address that lists models wins over an earlier one that does not. */
async function firstThatWorks(
  addresses: readonly (string | undefined)[],
  list: (baseUrl: string | undefined) => Promise<readonly ModelInfo[]>,
): Promise<Omit<Connected, 'suggested'>> {
  const errors: unknown[] = []
  let withoutModels: Omit<Connected, 'suggested'> | undefined
  for (const baseUrl of addresses) {
    try {
      const models = await list(baseUrl)
      if (models.length) return { baseUrl, models }
      withoutModels ??= { baseUrl, models }
    } catch (error) {
      errors.push(error)
      if (UNREACHABLE.has(codeOf(error) ?? '')) break
    }
  }
  if (withoutModels) return withoutModels
  throw errors.find(wantsKey) ?? errors.find(error => codeOf(error) !== 'INVALID_SETTINGS') ?? errors[0]
}

/** As it was typed, and then the usual ways to write it, all on the same server. */
function spellingsOf(address: string): string[] {
  const root = withScheme(address).replace(/(?:\/chat\/completions|\/models)?\/*$/, '')
  const bare = root.replace(/\/v1$/, '')
  return [...new Set([address, root, `${bare}/v1`, bare, `${bare}/api/v1`, `${bare}/api`])]
}

/** Only an address that is plainly local goes without TLS. */
function withScheme(address: string): string {
  if (address.includes('://')) return address
  return `${/^(?:localhost|[\d.]+|\[.*\])(?:[:/]|$)/i.test(address) ? 'http' : 'https'}://${address}`
}

function originOf(address: string | undefined): string | undefined {
  return address && (URL.parse(withScheme(address))?.origin ?? address)
}

/** Such as `1M context · $0.3 in, $1.2 out /M`, with prices for a million tokens. */
export function modelFacts({ contextWindow, price }: ModelInfo): string {
  const size =
    contextWindow &&
    `${new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format(contextWindow)} context`
  const cost = price && (price.input || price.output ? `$${price.input} in, $${price.output} out /M` : 'free')
  return [size, cost].filter(Boolean).join(' · ')
}
