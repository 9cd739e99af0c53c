/** Mounts a preset in a scope of its own. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/prompt/service.ts'
import { createScope, type ScopeKey } from '../../agent/scope/service.ts'
import type { Agent } from '../../agent/service.ts'
import type {} from '../../boot/service.ts'
import { defined } from '../../base/json.ts'
import type { AgentPreset } from './service.ts'

export async function mountPreset(
  parent: Context,
  { id, persona, tools: filter, rows }: AgentPreset,
): Promise<ScopeKey> {
  const key = { preset: id }
  const scope = createScope(parent, key)
  const { loader, systemPrompt, tools } = scope.ctx
  try {
    if (rows) await loader.mountRows(scope.ctx, rows)
    if (persona !== undefined) systemPrompt.section({ name: 'persona', order: 0, text: persona })
    // An allow list chooses among the tools that everyone has; those of the preset's own rows need not be on it.
    const own = tools
      .list(key as unknown as Agent)
      .filter(tool => tool !== tools.get(tool.name))
      .map(({ name }) => name)
    if (filter) tools.restrict(defined({ allow: filter.allow && [...filter.allow, ...own], deny: filter.deny }))
    if (filter?.direct)
      systemPrompt.tools('rare-tools', agent =>
        tools
          .list(agent)
          .filter(({ rare }) => rare)
          .map(tool => tools.schemaOf(tool)),
      )
  } catch (error) {
    await scope.dispose()
    throw error
  }
  return key
}
