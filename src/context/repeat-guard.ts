/**
 * Ends loops. A step makes progress if one of its calls has an outcome that no recent step had, so one rule covers a repeated call,
 * a cycle of calls, and calls that vary and fail alike. A model without progress is reminded, and then the turn is paused.
 */
import { createHash } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import type { PreStepEvent } from '../agent/events.ts'
import { askToKeepGoing } from './keep-going.ts'
import type { Agent } from '../agent/service.ts'
import type { ToolExecution, ToolResult } from '../agent/tools/service.ts'
import { FailureError } from '../base/errors.ts'
import { isRecord } from '../base/json.ts'
import { phrase, sentences, translatable } from '../base/phrase.ts'
import type {} from '../orchestration/jobs/service.ts'
import { noticeMessage, textOf, userMessage, type UserMessage } from '../session/messages.ts'

export const name = 'repeat-tool-reminder'

/** Counted in steps, with the one that is being repeated. */
const REMIND_AT = [3, 5, 8]
const PAUSE_AT = 12
const PAUSE_POLLING_AT = 120
const REMEMBERED_STEPS = 30
/** A model may wait in one step and look in the next. */
const STEPS_AFTER_WAITING = 2
const WAITING_COMMAND = /\bsleep\W+(\w+ )?\d/i
const WORD = /[\p{L}\p{N}_]+/gu
/** Times, durations, process ids and addresses, which differ between runs of the same thing. */
const NOISE =
  /(?<!\d)\d+:\d\d[\d:.]*|(?<![\d.])[\d.]+ ?(?:[mµn]?s|sec\w*)\b|\b(?:0x)?(?=[a-f]*\d)[\da-f]{7,}\b|\bpid\W*\d+/gi

class Progress {
  /** The step in which each outcome last came. */
  readonly outcomes = new Map<string, number>()
  /** Those of the steps since the last progress. */
  readonly tools = new Set<string>()
  step = 0
  lastCallAt = -1
  lastProgressAt = -1
  lastWaitAt = -Infinity
  repeats = 1
  polls = 0

  record(tool: string, outcome: string, waited: boolean): void {
    const seenAt = this.outcomes.get(outcome) ?? -Infinity
    if (this.step - seenAt > REMEMBERED_STEPS) this.lastProgressAt = this.step
    if (waited) this.lastWaitAt = this.step
    this.outcomes.set(outcome, this.step)
    this.tools.add(tool)
    this.lastCallAt = this.step
  }

  endStep(): 'remind' | 'pause' | undefined {
    const step = this.step
    this.step++
    if (this.lastCallAt !== step) return undefined
    if (this.lastProgressAt === step) {
      this.tools.clear()
      this.repeats = 1
      this.polls = 0
      return undefined
    }
    if (step - this.lastWaitAt <= STEPS_AFTER_WAITING) {
      this.polls++
      return this.polls >= PAUSE_POLLING_AT ? 'pause' : undefined
    }
    this.repeats++
    if (this.repeats >= PAUSE_AT) return 'pause'
    return REMIND_AT.includes(this.repeats) ? 'remind' : undefined
  }
}

export function apply(ctx: Context): void {
  const progressOf = new WeakMap<Agent, Progress>()

  ctx.on('tools/result', (exec, result) => {
    if (!exec.parent) progressOf.get(exec.agent)?.record(exec.name, outcomeOf(exec, result), waited(exec, result))
  })

  ctx.on('agent/pre-step', async (event, next) => {
    const { agent, step, messages } = event
    if (step === 1 || messages.some(({ source }) => source.kind === 'user')) progressOf.set(agent, new Progress())
    const progress = progressOf.get(agent)
    const verdict = progress?.endStep()
    if (!progress || !verdict) return next()
    if (verdict === 'pause') progressOf.set(agent, new Progress())
    const message = verdict === 'pause' ? await pause(event, progress) : reminder(progress)
    const decision = await next()
    return message && decision.kind === 'enter'
      ? { kind: 'enter', messages: [...decision.messages, message] }
      : decision
  })

  /** Throws unless the user wants the turn to go on. A subagent just fails, which its parent hears. */
  async function pause(event: PreStepEvent, { tools, repeats, polls }: Progress): Promise<UserMessage | undefined> {
    const { agent, signal } = event
    const reason = phrase(
      'The last {0} steps repeated {1} with no progress.',
      String(repeats + polls),
      [...tools].join(', '),
    )
    const userQuestions = ctx.get('userQuestions')
    if (!userQuestions?.available || agent.session.header.origin === 'subagent')
      throw new FailureError({ code: 'NO_PROGRESS', message: sentences(reason, phrase('The task is not finished.')) })
    const { goesOn, text } = await askToKeepGoing(userQuestions, event, {
      id: 'loop',
      header: translatable('No progress'),
      reason,
    })
    const said = text ? userMessage(text) : undefined
    if (!goesOn) {
      agent.cancel({ kind: 'user' }, { keepInbox: true })
      // After the cancel, which would pause it.
      if (said) agent.inject(said)
    }
    signal.throwIfAborted()
    return said
  }

  function waited({ agent, name: tool, access }: ToolExecution, { isError }: ToolResult): boolean {
    if (isError) return false
    if (access.some(item => item.kind === 'command' && WAITING_COMMAND.test(item.command))) return true
    if (/(^|_)(wait|sleep)|^terminal_read$/.test(tool)) return true
    const jobs = ctx.get('jobs')?.list(agent) ?? []
    return /^job_|^list_agents$/.test(tool) && jobs.some(({ state }) => state === 'running')
  }
}

function reminder({ tools, repeats }: Progress): UserMessage {
  const names = [...tools].join(', ')
  const text = `Your last ${repeats} steps (${names}) brought nothing new. Use the results you have, try something else, or tell the user what is in your way. To wait for something, sleep between checks.`
  return noticeMessage(name, phrase('{0} was repeated {1} times', names, String(repeats)), text)
}

/** The same for two calls if the second has neither told the model anything nor done anything new. */
function outcomeOf(exec: ToolExecution, result: ToolResult): string {
  return createHash('sha256')
    .update(JSON.stringify([exec.name, ...essenceOf(exec, result)]))
    .digest('base64')
}

function essenceOf({ arguments: args, access }: ToolExecution, { content, isError, meta }: ToolResult): unknown[] {
  const text = textOf(content)
  const exitCode = isRecord(meta) ? meta.exitCode : undefined
  if (isError || exitCode) {
    // A failure is the same one, whichever of its own arguments it quotes.
    const quoted = new Set(JSON.stringify(args ?? '').match(WORD))
    return [text.replace(NOISE, '').replace(WORD, word => (quoted.has(word) || /\d/.test(word) ? '' : word))]
  }
  if (access.length && access.every(({ kind }) => kind === 'read')) return [content]
  const output = text.replace(NOISE, '')
  const command = access
    .find(item => item.kind === 'command')
    ?.command.replace(/(^|\s)#.*/g, '')
    .replace(/\s+/g, ' ')
    .trim()
  if (command === undefined) return [args, output]
  // A command that prints nothing is run for its effect, which its numbers are part of.
  const isSilent = !output.replace(/^[[(].*[\])]$/gm, '').trim()
  return [isSilent ? command : command.replace(/\d+/g, ''), output]
}
