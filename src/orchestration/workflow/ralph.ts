/** Ralph: one objective, given round after round to a fresh child that sees only the workspace and the last report. */
import { ToolError, type ToolExecution } from '../../agent/tools/service.ts'
import { describeResult } from '../subagents/describe.ts'
import type { Subagents } from '../subagents/service.ts'

declare module '../../session/events.ts' {
  interface SessionEventMap {
    /** A round has reported. `unfinished` means that it asked for another. */
    'reins/ralph-round': { objective: string; report: string; unfinished: boolean }
  }
}

const REPORT = {
  type: 'object',
  required: ['status', 'summary'],
  properties: {
    status: { enum: ['continue', 'complete', 'blocked'] },
    summary: { type: 'string', maxLength: 4096 },
    evidence: { type: 'string', maxLength: 4096, description: 'What you ran, and what it showed.' },
    nextSteps: { type: 'string', maxLength: 4096 },
    blocker: { type: 'string', maxLength: 4096 },
  },
}

export async function runRalph(
  subagents: Subagents,
  objective: string,
  maxRounds: number,
  { agent: parent, callId, signal }: ToolExecution,
): Promise<string> {
  // After a stop or a restart, the same objective goes on from its last report.
  const earlier = parent.session.ofType('reins/ralph-round').findLast(({ data }) => data.objective === objective)?.data
  let last = earlier?.unfinished ? earlier.report : ''
  for (let round = 1; round <= maxRounds; round++) {
    const prompt = [
      `Objective: ${objective}`,
      `This is round ${round} of at most ${maxRounds}. Check the state of the workspace, do the next useful piece of work, verify it, and submit a report. Say "complete" only when the whole objective is shown to be met.`,
      last && `The report of the round before: ${last}`,
    ]
      .filter(Boolean)
      .join('\n\n')
    const child = await subagents.start({ parent, callId, label: `Round ${round}`, prompt, schema: REPORT, signal })
    const result = await child.result
    if (result.stop !== 'completed')
      throw new ToolError(
        'SUBAGENT_FAILED',
        `Round ${round} failed. ${describeResult(result)}${last && `\nThe last report: ${last}`}`,
      )
    last = JSON.stringify(result.value)
    const { status } = result.value as { status: string }
    parent.session.append('reins/ralph-round', { objective, report: last, unfinished: status === 'continue' })
    if (status !== 'continue') return `Round ${round} reports that the objective is ${status}: ${last}`
  }
  return `Stopped at the limit of ${maxRounds} rounds, with the objective not yet met. The last report: ${last}`
}
