/** **Select model** and **Select reasoning effort**. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/service.ts'
import { providersInUse } from '../../llm/selection/connect.ts'
import type { ModelSelection } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import type { Session } from '../../session/session.ts'
import { inform } from '../notices.ts'
import type {} from '../panel/service.ts'
import { sessionIdOf } from '../service.ts'
import { worded } from '../word.ts'
import { pickModel, type Picked } from './model-picker.ts'
import { setUpProvider, tellOfBilling } from './set-up.ts'
import { settingsAreSound } from './settings-file.ts'

/** With `chosen`, as from the panel's menu, nothing is asked. */
export async function selectModel(ctx: Context, target: unknown, chosen?: Picked): Promise<void> {
  const session = await sessionOf(ctx, target)
  if (!(await settingsAreSound(ctx.modelSettings))) return
  const { selection: current } = await ctx.agentDefaultModel.status(session)
  const picked = chosen ?? (await askForModel(ctx, current, session))
  const selection = picked && 'setUp' in picked ? await setUpProvider(ctx, picked.setUp) : picked
  if (!selection) return
  const { efforts } = await ctx.llm.describeModel(selection.provider, selection.model)
  await choose(
    ctx,
    defined({ ...selection, reasoningEffort: efforts?.find(effort => effort === current.reasoningEffort) }),
    session,
  )
}

async function askForModel(
  ctx: Context,
  current: ModelSelection,
  session: Session | undefined,
): Promise<Picked | undefined> {
  const providers = await providersInUse(ctx, current.provider)
  const sources = providers.map(provider => ({
    provider,
    list: (signal: AbortSignal) => ctx.llm.listModels(provider.id, signal),
  }))
  const title = session ? vscode.l10n.t('Model for this session') : vscode.l10n.t('Model for new sessions')
  return pickModel(title, sources, current)
}

export async function selectEffort(ctx: Context, target: unknown, chosen?: { effort?: string }): Promise<void> {
  const session = await sessionOf(ctx, target)
  const {
    selection: { provider, model, reasoningEffort },
    label,
    efforts,
  } = await ctx.agentDefaultModel.status(session)
  if (!efforts.length) return void inform(vscode.l10n.t('{0} has no choice of reasoning effort.', label))
  const { defaultEffort } = await ctx.llm.describeModel(provider, model)
  const items = [undefined, ...efforts].map(effort => ({
    effort,
    label: effort ? worded(effort) : vscode.l10n.t('default'),
    description: [
      !effort && defaultEffort && worded(defaultEffort),
      effort === reasoningEffort && vscode.l10n.t('current'),
    ]
      .filter(Boolean)
      .join(' · '),
  }))
  const title = vscode.l10n.t('Reasoning effort of {0}', label)
  const picked = chosen ?? (await vscode.window.showQuickPick(items, { title }))
  if (picked) await choose(ctx, defined({ provider, model, reasoningEffort: picked.effort }), session)
}

/** A session that has sent nothing yet counts as new, so the choice also holds for the next one. So does the first model that is set up. */
async function choose(ctx: Context, selection: ModelSelection, session: Session | undefined): Promise<void> {
  if (session) await ctx.agentDefaultModel.select(selection, session)
  if (!session?.last('assistant/message') || !(await ctx.agentDefaultModel.status()).usable)
    await ctx.agentDefaultModel.select(selection)
  await tellOfBilling(ctx, selection)
}

async function sessionOf(ctx: Context, target: unknown): Promise<Session | undefined> {
  const id = sessionIdOf(target) ?? ctx.get('panels')?.current
  return id ? (await ctx.get('agents')?.open(id))?.agent.session : undefined
}
