/** What the menus under the box offer. A choice goes to the command that would otherwise have asked for it. */
import * as vscode from 'vscode'
import { messageOf } from '../../base/errors.ts'
import type { View } from '../../client/view.ts'
import { modelFacts, providersInUse } from '../../llm/selection/connect.ts'
import type { MenuItem, Result } from '../../view/protocol.ts'
import { worded } from '../word.ts'

const LISTING_PATIENCE_MS = 15_000

/** That of the current model first. */
export async function providersOf({ ctx, session }: View): Promise<Result<'providers'>> {
  const { provider: current } = (await ctx.agentDefaultModel.status(session)).selection
  const providers = (await providersInUse(ctx, current)).map(({ id, label }) => ({ id, label }))
  return providers.sort((a, b) => Number(b.id === current) - Number(a.id === current))
}

export async function modelsOf({ ctx, session }: View, provider: string): Promise<MenuItem[]> {
  const { selection } = await ctx.agentDefaultModel.status(session)
  try {
    const models = await ctx.llm.listModels(provider, AbortSignal.timeout(LISTING_PATIENCE_MS))
    return models.map(model => ({
      label: model.label ?? model.id,
      aside: modelFacts(model),
      current: selection.provider === provider && selection.model === model.id,
      choice: { command: 'selectModel', value: { provider, model: model.id } },
    }))
  } catch (error) {
    const choice = { command: 'selectModel', value: { setUp: provider } } as const
    return [{ icon: 'warning', label: vscode.l10n.t('Set up again…'), detail: messageOf(error), choice }]
  }
}

export async function effortsOf({ ctx, session }: View): Promise<MenuItem[]> {
  const { selection, efforts } = await ctx.agentDefaultModel.status(session)
  const { defaultEffort = '' } = await ctx.llm.describeModel(selection.provider, selection.model)
  return [undefined, ...efforts].map(effort => ({
    label: effort ? worded(effort) : vscode.l10n.t('default'),
    aside: effort ? '' : worded(defaultEffort),
    current: effort === selection.reasoningEffort,
    choice: { command: 'selectEffort', value: { effort } },
  }))
}
