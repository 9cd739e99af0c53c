/** Sets a provider up, for the editor and the terminal alike. Nothing is saved until its server has accepted it. */
import type { Context } from '@deepseek-ai/cordis'
import { codeOf } from '../../base/errors.ts'
import type {} from '../credentials/service.ts'
import type { Connection, ModelInfo, ProviderInfo } from '../service.ts'
import type {} from '../settings/service.ts'

export const CONNECT_NEEDS = ['llm', 'credentials', 'modelSettings', 'agentDefaultModel']

export interface Connected {
  readonly models: readonly ModelInfo[]
  /** The provider's usual model, if its server offers that or no other. Otherwise the user must choose. */
  readonly suggested: string | undefined
}

/** An empty key removes the saved one, so that it is not sent to a new address. */
export async function connectProvider(
  ctx: Context,
  { id, credential, defaultModel, selfHosted }: ProviderInfo,
  connection: Connection,
  signal?: AbortSignal,
): Promise<Connected> {
  const models = await ctx.llm.listModels(id, signal, connection).catch((error: unknown) => {
    // A server of the user's own need not list its models.
    if (selfHosted && codeOf(error) === 'HTTP_404') return []
    throw error
  })
  const { key, baseUrl } = connection
  if (credential && key === '') await ctx.credentials.unset(credential)
  if (baseUrl) await ctx.modelSettings.setBaseUrl(id, baseUrl.trim())
  if (credential && key) await ctx.credentials.set(credential, key)
  const usual = models.length ? models.find(model => model.id === defaultModel)?.id : defaultModel
  return { models, suggested: usual ?? (models.length === 1 ? models[0]?.id : undefined) }
}

/** Such as `1M context · $0.3 in, $1.2 out /M`, with prices for a million tokens. */
export function modelFacts({ contextWindow, price }: ModelInfo): string {
  const size =
    contextWindow &&
    `${new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format(contextWindow)} context`
  const cost = price && (price.input || price.output ? `$${price.input} in, $${price.output} out /M` : 'free')
  return [size, cost].filter(Boolean).join(' · ')
}
