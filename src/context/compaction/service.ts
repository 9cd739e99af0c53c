/**
 * `ctx.compaction` and `ctx.toolResultPruner`: make room in the model's history. The log, and so the transcript, keeps everything.
 * A summary that fails leaves the history as it was: `compactIfNeeded` warns, and the others reject with `COMPACTION_FAILED`.
 * One compaction runs in a session at a time, as its writer; `compactNow` waits for the turns that are running and queued.
 */
import type { Agent } from '../../agent/service.ts'
import type { Session } from '../../session/session.ts'

export interface CompactOptions {
  readonly signal: AbortSignal
  /** What the user wants the summary to keep. */
  readonly focus?: string
  readonly sourceCommandId?: string
}

/** Each method resolves to whether the history changed. */
export interface Compaction {
  /** Within a turn. `incomingTokens` is input that is about to enter. */
  compactIfNeeded(agent: Agent, signal: AbortSignal, incomingTokens?: number): Promise<boolean>
  /** Only when the agent is idle. Summarises all but the newest exchange. */
  compactNow(agent: Agent, options?: Omit<CompactOptions, 'signal'>): Promise<boolean>
  /** Summarises the surface from seq `start` to seq `end`. The span must keep calls with their results. */
  compactRegion(
    agent: Agent,
    region: { readonly start: number; readonly end: number },
    options: CompactOptions,
  ): Promise<boolean>
}

export interface ToolResultPruner {
  /** Within a turn. Cuts the middle out of long tool results, among the first `limit` nodes of the surface. Returns how many it cut. */
  pruneSession(session: Session, limit?: number): number
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    compaction: Compaction
    toolResultPruner: ToolResultPruner
  }
}
