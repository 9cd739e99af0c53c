/** How events must relate to one another: turns, steps, calls, pairs and the inbox. Checked on every append. */
import type { SessionEvent, StepPosition } from './events.ts'
import { applySplice, EMPTY_INBOX, type InboxQueues } from './inbox-queues.ts'
import { toolCallsOf } from './messages.ts'

/** A tool-call block of the open step that has no result yet. `callSeq` is set once its `tool/call` is logged. */
export interface OpenCall {
  readonly id: string
  callSeq?: number
}

export interface LogPosition extends StepPosition {
  readonly turnOpen: boolean
  readonly stepOpen: boolean
  readonly openCalls: readonly Readonly<OpenCall>[]
  readonly inbox: InboxQueues
  /** The id of the compaction that has started and not ended. */
  readonly compaction: string | undefined
}

/** The rule that was broken, if any. */
type Breach = string | undefined

function need(holds: boolean, breach: string): Breach {
  return holds ? undefined : breach
}

export class Relations implements LogPosition {
  turn = 0
  step = 0
  turnOpen = false
  stepOpen = false
  openCalls: OpenCall[] = []
  inbox = EMPTY_INBOX
  compaction: string | undefined
  private readonly openPairs = new Set<string>()
  private readonly retries = new Map<string, number>()
  private readonly seedLength: number

  constructor(seedLength: number) {
    this.seedLength = seedLength
  }

  /** The rule that appending the event would break. Stored events are not held to these rules, only followed. */
  check(event: SessionEvent): Breach {
    switch (event.type) {
      case 'turn/start':
        if (this.turnOpen) return 'a turn is already open'
        if (event.data.turn !== this.turn + 1) return `the next turn is ${this.turn + 1}`
        return this.needNoCompaction()
      case 'turn/end':
        if (event.data.reason.kind === 'interrupted') return this.needNoStep(event.data.turn, 'a step is still open')
        return this.needNoStep(event.data.turn, 'a step is still open') ?? this.needNoCompaction()
      case 'step/start':
        return (
          this.needNoStep(event.data.turn, 'a step is already open') ??
          need(event.data.step === this.step + 1, `the next step is ${this.step + 1}`)
        )
      case 'step/end':
        return this.needStep(event.data) ?? need(!this.openCalls.length, 'a tool call has no result')
      case 'assistant/chunk':
      case 'assistant/message':
        return this.needStep(event.data)
      case 'tool/call': {
        const call = this.findCall(event.data.callId, false)
        return this.needStep(event.data) ?? need(call !== undefined, 'no tool-call block is waiting for it')
      }
      case 'tool/result': {
        if (event.surfaceOp !== 'append') return this.needTurn()
        const call = this.findCall(event.data.message.source.callId, event.data.error?.code !== 'TOOL_NOT_STARTED')
        return this.needStep(event.data) ?? need(call !== undefined, 'no tool call is waiting for it')
      }
      case 'todo/write':
      case 'request/header':
      case 'request/context':
      case 'approval/asked':
      case 'tool/code-dispatch-start':
      case 'tool/code-dispatch':
        return this.needTurn()
      default:
        return this.checkPairs(event)
    }
  }

  private checkPairs(event: SessionEvent): Breach {
    switch (event.type) {
      case 'approval/decided':
        return need(this.openPairs.has(`approval ${event.data.id}`), 'that approval is not pending')
      case 'command/done':
        return need(this.openPairs.has(`command ${event.data.commandId}`), 'that command is not running')
      case 'llm/retry':
        return need(event.data.retry === (this.retries.get(event.data.retryId) ?? 0) + 1, 'retries count up from 1')
      case 'llm/retry-started':
        return need(event.data.retry === this.retries.get(event.data.retryId), 'that retry was not announced')
      case 'compaction/start': {
        const openTurn = this.turnOpen ? this.turn : null
        return this.needNoCompaction() ?? need(event.data.turn === openTurn, 'it must name the open turn, or null')
      }
      case 'compaction/summary':
      case 'compaction/end':
        return need(event.data.compactionId === this.compaction, 'that compaction is not open')
      case 'agent/inbox/spliced': {
        if (event.data.start + (event.data.removedCount ?? 0) > this.inbox[event.data.target].length)
          return 'it reaches past the end of the queue'
        const ids = Object.values(applySplice(this.inbox, event.data))
          .flat()
          .map(message => message.id)
        return need(new Set(ids).size === ids.length, 'it queues one message twice')
      }
      default:
        return undefined
    }
  }

  follow(event: SessionEvent): void {
    switch (event.type) {
      case 'turn/start':
        Object.assign(this, { turn: event.data.turn, step: 0, turnOpen: true, stepOpen: false, openCalls: [] })
        break
      case 'turn/end':
        Object.assign(this, { turnOpen: false, stepOpen: false, openCalls: [], compaction: undefined })
        this.retries.clear()
        break
      case 'step/start':
        this.step = event.data.step
        this.stepOpen = true
        break
      case 'step/end':
        this.stepOpen = false
        this.openCalls = []
        break
      case 'assistant/message':
        if (event.surfaceOp === 'append')
          for (const { id } of toolCallsOf(event.data.message.content)) this.openCalls.push({ id })
        break
      case 'tool/call': {
        const call = this.findCall(event.data.callId, false)
        if (call) call.callSeq = event.seq
        break
      }
      case 'tool/result': {
        if (event.surfaceOp !== 'append') break
        const at = this.openCalls.findIndex(call => call.id === event.data.message.source.callId)
        if (at >= 0) this.openCalls.splice(at, 1)
        break
      }
      case 'approval/asked':
        this.openPairs.add(`approval ${event.data.id}`)
        break
      case 'approval/decided':
        this.openPairs.delete(`approval ${event.data.id}`)
        break
      case 'command/run':
        this.openPairs.add(`command ${event.data.commandId}`)
        break
      case 'command/done':
        this.openPairs.delete(`command ${event.data.commandId}`)
        break
      case 'llm/retry':
        this.retries.set(event.data.retryId, event.data.retry)
        break
      case 'compaction/start':
        this.compaction = event.data.compactionId
        break
      case 'compaction/end':
      case 'session/end-seed':
        this.compaction = undefined
        break
      // A fork starts with an empty inbox, whatever its parent had queued.
      case 'agent/inbox/spliced':
        if (event.seq >= this.seedLength) this.inbox = applySplice(this.inbox, event.data)
        break
      default:
    }
  }

  needStep({ turn, step }: StepPosition): Breach {
    return this.needTurn(turn) ?? need(this.stepOpen && step === this.step, `step ${step} is not open`)
  }

  private needNoStep(turn: number, breach: string): Breach {
    return this.needTurn(turn) ?? need(!this.stepOpen, breach)
  }

  private needTurn(turn: number = this.turn): Breach {
    if (!this.turnOpen) return 'no turn is open'
    return need(turn === this.turn, `turn ${turn} is not open`)
  }

  private needNoCompaction(): Breach {
    return need(this.compaction === undefined, 'a compaction is still open')
  }

  private findCall(id: string, logged: boolean): OpenCall | undefined {
    return this.openCalls.find(call => call.id === id && (call.callSeq !== undefined) === logged)
  }
}
