/** What to give up, and in which order, when the context is under pressure or has overflowed. */
import type { Agent } from '../../agent/service.ts'
import type { Llm } from '../../llm/service.ts'
import { codeOf, messageOf, ReinsError } from '../../base/errors.ts'
import type { CallConfig, SurfaceEvent } from '../../session/events.ts'
import { balancedCuts, findCut, isPrompt } from './cut.ts'
import { compactSpan } from './region.ts'
import type { CompactOptions, ToolResultPruner } from './service.ts'

export interface CompactionJob extends CompactOptions {
  readonly agent: Agent
  readonly llm: Llm
  readonly pruner: ToolResultPruner
  readonly config: CallConfig
  readonly contextWindow: number
}

const KEPT_SHARE = 0.16

/** Stops as soon as `isFull` is false. Results that the model has not seen yet are the last to go. */
export async function relievePressure(job: CompactionJob, isFull: () => boolean): Promise<void> {
  const { agent, pruner, contextWindow } = job
  const { session } = agent
  pruner.pruneSession(session, findCut(session.surface, 0))
  for (const keep of [KEPT_SHARE * contextWindow, 0]) {
    if (isFull()) await summarizeBefore(job, findCut(session.surface, keep))
  }
  if (isFull()) pruner.pruneSession(session)
}

/** The provider refused the request as too long. A second refusal gives up the newest exchange too, unless it is the user's. */
export async function recoverFromOverflow(job: CompactionJob, again: boolean): Promise<void> {
  const { agent, pruner } = job
  const { session } = agent
  const generation = session.surfaceGeneration
  pruner.pruneSession(session)
  if (!again) await summarizeBefore(job, findCut(session.surface, 0))
  if (session.surfaceGeneration !== generation) return
  const newest = session.surface.slice(findCut(session.surface, 0))
  if (!newest.some(isPrompt)) await summarizeBefore(job, session.surface.length)
}

export function compactAllButNewest(job: CompactionJob): Promise<boolean> {
  return summarizeBefore(job, findCut(job.agent.session.surface, 0))
}

export async function compactRegion(
  job: CompactionJob,
  { start, end }: { start: number; end: number },
): Promise<boolean> {
  const { surface } = job.agent.session
  const from = surface.findIndex(({ seq }) => seq === start)
  const to = surface.findIndex(({ seq }) => seq === end) + 1
  const cuts = balancedCuts(surface)
  if (from >= to || !cuts.includes(from) || !cuts.includes(to)) {
    throw new ReinsError(
      'INVALID_BOUNDARY',
      `${start}..${end} is not a span of the history that keeps tool calls with their results.`,
    )
  }
  return summarizeSpan(job, surface.slice(from, to))
}

function summarizeBefore(job: CompactionJob, cut: number): Promise<boolean> {
  return summarizeSpan(job, job.agent.session.surface.slice(0, cut))
}

async function summarizeSpan(job: CompactionJob, span: SurfaceEvent[]): Promise<boolean> {
  // A checkpoint alone has nothing more to give.
  if (span.every(event => event.type === 'user/message' && event.surfaceOp !== 'append')) return false
  try {
    await compactSpan({ ...job, span })
    return true
  } catch (error) {
    if (codeOf(error) === 'COMPACTION_NO_GAIN') return false
    job.signal.throwIfAborted()
    throw new ReinsError('COMPACTION_FAILED', `The history could not be summarised: ${messageOf(error)}`, {
      cause: error,
    })
  }
}
