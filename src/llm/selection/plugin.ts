/** The provider of `ctx.agentDefaultModel`. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/prompt/service.ts'
import type {} from '../../agent/service.ts'
import type {} from '../../boot/service.ts'
import { untraced } from '../../base/dispatch.ts'
import type { ModelSelection } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import type {} from '../../session/service.ts'
import type { Session } from '../../session/session.ts'
import { needsKey } from '../service.ts'
import { findDefault, SHIPPED_DEFAULT, sessionSelection } from './rules.ts'
import { parseModel, type ModelSelections } from './service.ts'

export const name = 'agent-default-model'
export const inject = ['app', 'systemPrompt', 'sessions', 'llm', 'credentials', 'modelSettings']
/** A model that is named here is the default whatever the user has saved. */
export const Config = z.optional(
  z.strictObject({ provider: z.string(), model: z.string(), reasoningEffort: z.optional(z.string()) }),
)

export function apply(ctx: Context, config: z.output<typeof Config>): void {
  const llm = untraced(ctx.llm)
  const settings = ctx.modelSettings
  const sources = { llm, settings, credentials: untraced(ctx.credentials), env: ctx.app.env }
  let current: ModelSelection = config ? defined(config) : SHIPPED_DEFAULT
  /** A file that cannot be read is reported by the request that needs it. */
  const refresh = async (): Promise<void> => {
    if (config) await settings.read().catch(() => undefined)
    else current = await findDefault(sources).catch(() => current)
  }
  const exists = (provider: string): boolean => llm.listProviders().some(({ id }) => id === provider)
  const selectionOf = (session: Session, options = {}): ModelSelection =>
    sessionSelection(session, options, exists) ?? current

  const selections: ModelSelections = {
    currentSelection: () => current,
    selectionFor: ({ session, options }) => defined({ ...selectionOf(session, options), maxTokens: options.maxTokens }),
    async status(session) {
      await refresh()
      const selection = session ? selectionOf(session, ctx.get('agents')?.get(session.id)?.options) : current
      const { provider, model, reasoningEffort } = selection
      const [info, usable] = await Promise.all([
        llm.describeModel(provider, model).catch(() => undefined),
        llm.isConfigured(provider).catch(() => true),
      ])
      const keyless = llm.listProviders().some(known => known.id === provider && !needsKey(known))
      return {
        selection,
        label: info?.label ?? model,
        usable: usable || keyless,
        efforts: info?.efforts ?? [],
        effort: reasoningEffort ?? info?.defaultEffort,
      }
    },
    async select(given, session) {
      await refresh()
      const named = llm.listProviders().find(({ id }) => id.toLowerCase() === given.provider)
      const selection = { ...given, provider: named?.id ?? given.provider }
      await llm.checkSelection(selection)
      if (session) await ctx.sessions.write(session, () => session.append('reins/model', selection))
      else await settings.setDefault(selection).then(refresh)
      ctx.emit('models/changed')
    },
  }
  ctx.provide('agentDefaultModel', selections)
  ctx.systemPrompt.variable('model', agent => selections.selectionFor(agent).model)
  // Every turn begins under a hold, and the user may have changed a key or the default since the last one.
  ctx.on('session/hold', refresh)
  ctx.on('credentials/changed', () => {
    ctx.emit('models/changed')
  })
  ctx.on('headless/flags', async ({ session, options }, { model, effort }) => {
    if (!model && !effort) return
    const chosen = model ? parseModel(model) : selectionOf(session, options)
    await selections.select(effort ? { ...chosen, reasoningEffort: effort } : chosen, session)
  })
}
