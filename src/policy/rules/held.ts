/** The stored rules that hold for an agent now. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import { samePath } from '../../capabilities/fs/service.ts'
import { rootOf } from '../../session/lineage.ts'
import type {} from '../permissions/service.ts'
import type { AllowRule, StoredRule } from './service.ts'

export interface HeldRules {
  readonly rules: readonly StoredRule[]
  /** These rules as they would be stored for the agent's session. Empty where it can keep none. */
  drafts(rules: readonly AllowRule[]): Omit<StoredRule, 'id'>[]
}

export async function heldRules(ctx: Context, agent: Agent): Promise<HeldRules> {
  const root = rootOf(agent.session, ctx.sessions)
  const { cwd } = root.header
  if (cwd === undefined || !ctx.app.trusted()) return { rules: [], drafts: () => [] }
  const [workspace, stored] = await Promise.all([ctx.fs.realPath(cwd), ctx.allowRules.list()])
  const readOnly = ctx.permissionPresets.get(agent.session) === 'read-only'
  const holds = (held: StoredRule): boolean =>
    samePath(held.workspace, workspace) &&
    (held.sessionId ?? root.id) === root.id &&
    (!readOnly || held.readOnly === true)
  return {
    rules: stored.filter(holds),
    drafts: rules => rules.map(rule => ({ workspace, sessionId: root.id, readOnly, rule })),
  }
}
