/** What the model commands share. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import { CONNECT_NEEDS } from '../../llm/selection/connect.ts'
import type {} from '../../llm/selection/service.ts'
import type { ProviderInfo } from '../../llm/service.ts'
import { ReinsError } from '../../base/errors.ts'

export const COMMAND_NEEDS = ['cmdlineArgs', ...CONNECT_NEEDS]

export function keyedProviders(ctx: Context): ProviderInfo[] {
  return ctx.llm.listProviders().filter(({ credential }) => credential)
}

/** By its id or its label, in any case. */
export function findProvider(ctx: Context, name: string | undefined): ProviderInfo {
  const providers = keyedProviders(ctx)
  const found = providers.find(({ id, label }) => [id, label.toLowerCase()].includes(name?.toLowerCase() ?? ''))
  if (found) return found
  throw new ReinsError(
    'USAGE',
    `${name ? `There is no provider named "${name}".` : 'Name a provider.'} Choose one of: ${providers.map(({ id }) => id).join(', ')}.`,
  )
}
