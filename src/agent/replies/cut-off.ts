/** Logs a long call's output as it comes, so that a crash does not lose it, and tells the model when its last reply was cut off. */
import type { Context } from '@deepseek-ai/cordis'
import { getOrCreate } from '../../base/lazy.ts'
import type {} from '../../session/cut-off.ts'
import { userMessage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import type {} from '../events.ts'
import type { ToolExecution } from '../tools/service.ts'

export const name = 'cut-off'

const CUT_OFF = 'Your last reply was cut off before it ended. The user saw it as far as it goes above.'
const SHORTEST_WAIT_MS = 1000
/** The wait grows with the call's age, so that an hour of output makes about 80 events. */
const WAIT_SHARE = 0.1
const EVENT_CHARS = 4000

export function apply(ctx: Context): void {
  const recorders = new WeakMap<ToolExecution, OutputRecorder>()
  ctx.on('tools/progress', (exec, text) => {
    if (!exec.parent) getOrCreate(recorders, exec, () => new OutputRecorder(exec)).add(text)
  })

  ctx.on('agent/pre-step', async ({ agent, step }, next) => {
    const decision = await next()
    if (step > 1 || decision.kind !== 'enter' || !decision.messages.length || !endsCutOff(agent.session))
      return decision
    const notice = userMessage(CUT_OFF, { kind: 'plugin', plugin: name })
    return { kind: 'enter', messages: [notice, ...decision.messages] }
  })
}

/** Not by a stop, after which the user's own next words say what they want. */
function endsCutOff(session: Session): boolean {
  const last = session.surface.at(-1)
  if (last?.type !== 'assistant/message' || !last.data.interrupted) return false
  const reason = session.ofType('turn/end').find(({ seq }) => seq > last.seq)?.data.reason
  return reason?.kind !== 'aborted' || reason.reason.kind === 'disposed'
}

class OutputRecorder {
  private readonly exec: ToolExecution
  private readonly startedAt = Date.now()
  private unlogged = ''
  private timer: NodeJS.Timeout | undefined

  constructor(exec: ToolExecution) {
    this.exec = exec
  }

  add(text: string): void {
    this.unlogged += text
    if (this.unlogged.length > EVENT_CHARS) this.unlogged = `\n[…]\n${this.unlogged.slice(-EVENT_CHARS).toWellFormed()}`
    const waitMs = Math.max(SHORTEST_WAIT_MS, WAIT_SHARE * (Date.now() - this.startedAt))
    this.timer ??= setTimeout(() => this.log(), waitMs).unref()
  }

  private log(): void {
    const { agent, callId } = this.exec
    const { session } = agent
    const text = this.unlogged
    this.unlogged = ''
    this.timer = undefined
    const isOpen = session.position.openCalls.some(({ id }) => id === callId)
    if (isOpen) session.append('reins/tool-output', { callId, text })
  }
}
