/** The rules by which a session, or a new one, gets its model. */
import type { AgentOptions } from '../../agent/service.ts'
import type { App } from '../../boot/service.ts'
import type { ModelSelection } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import type { Session } from '../../session/session.ts'
import type { Credentials } from '../credentials/service.ts'
import type { Llm, ProviderInfo } from '../service.ts'
import type { ModelSettings } from '../settings/service.ts'
import type {} from './service.ts'

export const SHIPPED_DEFAULT: ModelSelection = { provider: 'deepseek-official', model: 'deepseek-flash' }

const KEY_TROUBLE = new Set(['MISSING_CREDENTIAL', 'INVALID_CREDENTIAL', 'AUTH'])

interface Sources {
  readonly llm: Llm
  readonly settings: ModelSettings
  readonly credentials: Credentials
  readonly env: App['env']
}

/** The user's saved choice, else the first provider with a key in the environment, else the first with a saved key. */
export async function findDefault(sources: Sources): Promise<ModelSelection> {
  const { llm, settings } = sources
  const saved = (await settings.read()).default
  const providers = llm.listProviders()
  if (saved && providers.some(({ id }) => id === saved.provider)) return saved
  // A local server with no key is never contacted until it is chosen.
  const candidates = providers.filter(({ defaultModel, modelVariable }) => defaultModel ?? modelVariable)
  // A cloud's variables are often set for other programs, so any other provider's saved key wins over them.
  const notClouds = candidates.filter(({ signInCommand }) => !signInCommand)
  const found = (await firstWithKey(notClouds, sources)) ?? (await firstWithKey(candidates, sources))
  return found ? { provider: found.id, model: await firstModel(found, sources) } : SHIPPED_DEFAULT
}

async function firstWithKey(
  providers: ProviderInfo[],
  { credentials, env }: Sources,
): Promise<ProviderInfo | undefined> {
  const inEnvironment = providers.find(
    ({ credential = '', modelVariable = '' }) => env[credential]?.trim() || env[modelVariable]?.trim(),
  )
  if (inEnvironment) return inEnvironment
  for (const provider of providers) {
    if (provider.credential && (await credentials.resolve(provider.credential))) return provider
  }
  return undefined
}

async function firstModel(provider: ProviderInfo, { llm, env }: Sources): Promise<string> {
  const named = env[provider.modelVariable ?? '']?.trim() || provider.defaultModel
  if (named) return named
  const [first] = await llm.listModels(provider.id).catch(() => [])
  return first?.id ?? 'default'
}

/** Undefined leaves it to the default. `exists` tells whether a provider is here: an imported session may name one that is not. */
export function sessionSelection(
  session: Session,
  { provider, model, reasoningEffort }: AgentOptions,
  exists: (provider: string) => boolean,
): ModelSelection | undefined {
  const chosen = session.last('reins/model')?.data
  if (chosen && exists(chosen.provider)) return chosen
  if (provider && model) return defined({ provider, model, reasoningEffort })
  const header = session.last('request/header')
  if (!header || !exists(header.data.header.config.provider) || neverHadKey(session, header.seq)) return undefined
  const { config, adapterDefaults } = header.data.header
  return defined({
    provider: config.provider,
    model: config.model,
    reasoningEffort: adapterDefaults?.reasoningEffort ? undefined : config.reasoningEffort,
  })
}

function neverHadKey(session: Session, headerSeq: number): boolean {
  const end = session.last('turn/end')
  if (session.last('assistant/message') || !end || end.seq <= headerSeq) return false
  return end.data.reason.kind === 'error' && KEY_TROUBLE.has(end.data.reason.error.code)
}
