/**
 * `ctx.planMode`: a session that may look but not write, until the user approves its plan. The plan is put to them through `ctx.userQuestions`.
 *
 * `isActive` costs no I/O, and holds for a subagent while it does for its parent. `set` waits for the session's lock,
 * and throws what writing the session throws.
 */
import type { Agent } from '../../agent/service.ts'
import type { Session } from '../../session/session.ts'

export interface PlanMode {
  /** Also true while a subagent's parent is planning. To watch it, listen for the logged `plan/mode`. */
  isActive(session: Session): boolean
  /** Takes the session's hold itself, so it can be called at any time. It applies from the next tool call. */
  set(agent: Agent, active: boolean): Promise<void>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    planMode: PlanMode
  }
}
