/** What the model commands share. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import { CONNECT_NEEDS, newServer, realProviders } from '../../llm/selection/connect.ts'
import type {} from '../../llm/selection/service.ts'
import type { ProviderInfo } from '../../llm/service.ts'
import { ReinsError } from '../../base/errors.ts'

export const COMMAND_NEEDS = ['cmdlineArgs', ...CONNECT_NEEDS]

/** By its id or its label, in any case. With `orNew`, any other name is that of a new server. */
export async function findProvider(ctx: Context, name: string | undefined, orNew = false): Promise<ProviderInfo> {
  const providers = (await realProviders(ctx)).filter(({ credential }) => credential)
  const wanted = name?.toLowerCase()
  const found = providers.find(({ id, label }) => id.toLowerCase() === wanted || label.toLowerCase() === wanted)
  if (found) return found
  if (name && orNew) return newServer(ctx, name)
  const problem = name ? `There is no provider named "${name}".` : 'Name a provider.'
  throw new ReinsError(
    'USAGE',
    `${problem} Choose one of: ${providers.map(({ id }) => id).join(', ')}. To name a server of your own, run "reins login NAME --base-url URL".`,
  )
}
