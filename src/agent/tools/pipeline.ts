/** One tool call, from policy and approval through its body to the frozen result. */
import type { Approval } from '../../policy/approval/service.ts'
import { messageOf } from '../../base/errors.ts'
import { defined, seal } from '../../base/json.ts'
import { toBlocks, type UserMessage } from '../../session/messages.ts'
import { phrase, spell, withPhrase, type Wording } from '../../base/phrase.ts'
import type { CanonicalCall } from './arguments.ts'
import { withCard } from './cards.ts'
import { abortedResult, Denial, errorResult, successResult } from './results.ts'
import {
  ToolError,
  type Access,
  type PostExecuteDecision,
  type PreExecuteDecision,
  type StagedCall,
  type ToolCall,
  type ToolExecution,
  type ToolResult,
} from './service.ts'

export interface PipelineServices {
  approval(): Approval | undefined
  /** The first guard's reason to deny the call. */
  guard(exec: ToolExecution): string | undefined
}

/** What a call names: a tool with valid arguments, or the reason that it cannot run. */
export interface ResolvedCall extends Omit<CanonicalCall, 'error'> {
  readonly access: readonly Access[]
  readonly parallel: boolean
  readonly failure?: ToolResult
}

const ALLOW: PreExecuteDecision = { kind: 'allow' }
const ACCEPT: PostExecuteDecision = { kind: 'accept' }
const REFUSALS = {
  rejected: 'This call was not approved. It did not go ahead.',
  cancelled: 'The request for approval was cancelled.',
  unavailable: 'This call needs approval, and there is nobody to ask. Go on without it, and say what you could not do.',
}

export class Pipeline implements StagedCall {
  readonly mode: StagedCall['mode']
  readonly canonical: StagedCall['canonical']
  private readonly exec: ToolExecution
  private readonly services: PipelineServices
  private readonly turnSignal: AbortSignal
  private readonly contexts: UserMessage[] = []
  private readonly notes: Wording[] = []
  /** For the model, where `notes` are for the user. */
  private readonly remarks: readonly string[]
  private concludesTurn = false
  private result: ToolResult | undefined

  constructor(
    call: ToolCall,
    { name, args, tool, access, parallel, failure, notes, isRewritten }: ResolvedCall,
    services: PipelineServices,
  ) {
    this.mode = parallel ? 'parallel' : 'exclusive'
    this.canonical = isRewritten ? { name, arguments: JSON.stringify(args) } : undefined
    // A script takes the result as data.
    this.remarks = call.parent ? [] : notes
    this.services = services
    this.turnSignal = call.signal
    this.result = failure
    const exec: ToolExecution = {
      ...call,
      name,
      arguments: args,
      tool,
      access,
      authorize: async more => {
        await this.enforce(await this.judge(more), more)
      },
      deferContext: message => {
        this.contexts.push(message)
      },
      addNote: note => {
        this.notes.push(note)
      },
      concludeTurn: () => {
        this.concludesTurn = true
      },
      progress: text => {
        call.agent.events.emit('tools/progress', exec, text)
      },
    }
    this.exec = exec
  }

  async admit(): Promise<void> {
    const { exec } = this
    if (this.result || this.turnSignal.aborted) return
    try {
      const decision = await exec.agent.events.waterfall('tools/pre-execute', exec, () => this.judge(exec.access))
      await this.enforce(decision, exec.access)
      const reason = this.services.guard(exec)
      if (reason) throw new Denial(reason)
    } catch (error) {
      this.result = this.failed(error, false)
    }
  }

  async run(): Promise<void> {
    const { exec } = this
    const { tool } = exec
    if (this.turnSignal.aborted) this.result ??= abortedResult(false)
    if (this.result || !tool) return
    const body = async (): Promise<ToolResult> => {
      if (this.turnSignal.aborted) return abortedResult(false)
      try {
        return await successResult(tool, exec.arguments, await tool.execute(exec.arguments, exec))
      } catch (error) {
        return this.failed(error, true)
      }
    }
    try {
      this.result = await exec.agent.events.waterfall('tools/execute', exec, body)
    } catch (error) {
      this.result = errorResult(error)
    }
    exec.signal = this.turnSignal
  }

  async finish(): Promise<ToolResult> {
    const { exec } = this
    let result = this.result ?? abortedResult(false)
    try {
      result = await this.review(result)
      result = sealed(result, exec.tool?.finalizeContent?.(result, exec))
    } catch (error) {
      const message = `The call ended, but its result could not be processed: ${messageOf(error)}`
      result = sealed(errorResult(new ToolError('INVALID_TOOL_OUTPUT', message)))
    }
    const remark = this.remarks.length ? `\n[${this.remarks.join(' ')}]` : ''
    if (remark) result = sealed(result, [...result.content, ...toBlocks(remark)])
    result = withCard(result, exec, this.notes, remark)
    result = Object.freeze({ ...result, additionalContexts: this.contexts, concludesTurn: this.concludesTurn })
    exec.agent.events.emit('tools/result', exec, result)
    return result
  }

  private judge(access: readonly Access[]): Promise<PreExecuteDecision> {
    return this.exec.agent.events.waterfall('tools/access', this.exec, access, () => Promise.resolve(ALLOW))
  }

  private async enforce(decision: PreExecuteDecision, access: readonly Access[]): Promise<void> {
    if (decision.kind === 'allow') return
    if (decision.kind === 'deny') throw new Denial(decision.reason, decision.shown)
    const { agent, name: toolName, callId, signal, arguments: args } = this.exec
    const reason = spell(decision.reason ?? '')
    const request = defined({
      agent,
      toolName,
      callId,
      signal,
      access,
      arguments: args,
      reason: reason || undefined,
      ...withPhrase(decision.reason ?? ''),
    })
    const { outcome, feedback } = (await this.services.approval()?.request(request)) ?? { outcome: 'unavailable' }
    if (outcome === 'allowed-once') return
    const refused = feedback ? phrase('Not approved: {0}', feedback) : phrase('Not approved.')
    const shown = outcome === 'unavailable' ? phrase('It needed approval, and there was nobody to ask.') : refused
    // The reason is worded as a request, and on its own would read as an order.
    const asked = reason && `The request was: "${reason}"`
    const answer = feedback && `The answer was: ${feedback}`
    throw new Denial([REFUSALS[outcome], asked, answer].filter(Boolean).join(' '), shown)
  }

  private async review(result: ToolResult): Promise<ToolResult> {
    const { exec } = this
    const decision = await exec.agent.events.waterfall('tools/post-execute', exec, result, () =>
      Promise.resolve(ACCEPT),
    )
    this.contexts.push(...(decision.additionalContexts ?? []))
    if (decision.kind === 'block') return errorResult(new ToolError('TOOL_BLOCKED', decision.feedback))
    if (decision.content) return { ...result, content: decision.content }
    return 'value' in decision && exec.tool ? successResult(exec.tool, exec.arguments, decision.value) : result
  }

  private failed(error: unknown, started: boolean): ToolResult {
    const explainsItself = started && error instanceof ToolError
    return this.turnSignal.aborted && !explainsItself ? abortedResult(started) : errorResult(error)
  }
}

/** Sealed here, so that a value the log would refuse fails this call and not the turn. */
function sealed(result: ToolResult, content: ToolResult['content'] = result.content): ToolResult {
  return { ...result, content: seal(content), ...(result.meta !== undefined && { meta: seal(result.meta) }) }
}
