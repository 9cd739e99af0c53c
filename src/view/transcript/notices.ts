/** Items for what is only in the log: retries, compaction, slash commands and the end of a turn. */
import type { Failure } from '../../base/errors.ts'
import { loggedWording } from '../../base/phrase.ts'
import { usageOf } from '../../context/usage/service.ts'
import { describeLimits } from '../../llm/limits/service.ts'
import type { SessionEvent } from '../../session/events.ts'
import { textOf } from '../../session/messages.ts'
import type { Rule } from './item-list.ts'

/** The retries of one step share an item. */
export const retryRule: Rule = list => {
  let key = ''
  return event => {
    if (event.type === 'llm/retry') {
      const { turn, step, retry, maxRetries, delayMs, failure } = event.data
      key = `retry:${turn}:${step}`
      list.put(
        {
          kind: 'retry',
          seq: event.seq,
          retry,
          maxRetries,
          until: event.time + delayMs,
          waiting: true,
          text: failure.message,
          shown: loggedWording(failure.message, failure.shown),
        },
        key,
        list.indexOf(key),
      )
    } else if (event.type === 'llm/retry-started' || event.type === 'step/end') {
      const item = list.get('retry', key)
      // One that was stopped while it waited was never made.
      if (item?.waiting)
        list.update('retry', key, { waiting: false, retry: event.type === 'step/end' ? item.retry - 1 : item.retry })
    }
  }
}

export const limitsRule: Rule = list => event => {
  if (event.type !== 'reins/limits') return
  const { limits, said } = event.data
  list.put({ kind: 'context', seq: event.seq, from: 'llm-limits', summary: describeLimits(limits), text: said })
}

/** Whether the event's own item tells of a compaction that failed with `error`, or it is another try. */
function retells({ type, data }: SessionEvent, error: string, commandId: string | undefined): boolean {
  if (type === 'command/done') return data.commandId === commandId
  const isSame = ({ code, message }: Failure): boolean => code === 'CONTEXT_WINDOW_EXCEEDED' || message.includes(error)
  if (type === 'llm/retry') return isSame(data.failure)
  if (type === 'turn/end' && data.reason.kind === 'error') return isSame(data.reason.error)
  return type === 'compaction/start'
}

/** A failure is told once: its item goes when something else in the same turn tells of it. */
export const compactionRule: Rule = list => {
  let failed: { readonly error: string; readonly commandId: string | undefined } | undefined
  return event => {
    if (failed && retells(event, failed.error, failed.commandId)) {
      list.drop(list.indexOf('compaction') as number)
      failed = undefined
    }
    if (event.type === 'turn/start' || event.type === 'turn/end') failed = undefined
    if (event.type === 'compaction/start') {
      list.put({ kind: 'compaction', seq: event.seq, status: 'running', tokens: 0, text: '' }, 'compaction')
    } else if (event.type === 'compaction/summary') {
      list.update('compaction', 'compaction', {
        tokens: event.data.shadowedTokenCount,
        text: textOf(event.data.summary),
      })
    } else if (event.type === 'compaction/end') {
      const { error, sourceCommandId: commandId } = event.data
      if (error !== undefined && list.get('compaction', 'compaction')) failed = { error, commandId }
      list.update(
        'compaction',
        'compaction',
        error === undefined ? { status: 'done' } : { status: 'failed', text: error },
      )
    } else if (
      (event.type === 'turn/end' || event.type === 'session/end-seed') &&
      list.get('compaction', 'compaction')?.status === 'running'
    ) {
      list.update('compaction', 'compaction', { status: 'failed' })
    }
  }
}

export const commandRule: Rule = (list, session) => event => {
  if (event.type === 'command/run') {
    const { commandId, name, args = '' } = event.data
    list.put(
      { kind: 'command', seq: event.seq, line: `/${name} ${args}`.trim(), status: 'running', text: '' },
      `command:${commandId}`,
    )
  } else if (event.type === 'command/done') {
    const { commandId, kind, text = '', shown } = event.data
    // A compaction's own item already says what it did.
    const compacted = session.ofType('compaction/summary').some(({ data }) => data.sourceCommandId === commandId)
    const answer = compacted && kind === 'success' ? {} : { text, shown: loggedWording(text, shown) }
    list.update('command', `command:${commandId}`, { status: kind, ...answer })
  }
}

export const turnRule: Rule = (list, session) => {
  let startedAt = 0
  let steps = 0
  let promptBlocked = false
  const models = new Set<string>()
  const unsolved: string[] = []
  return event => {
    if (event.type === 'turn/start') {
      startedAt = event.time
      steps = 0
      promptBlocked = false
      models.clear()
    }
    if (event.type === 'assistant/message' && event.surfaceOp === 'append') {
      models.add(event.data.message.source.model)
      if (!event.data.interrupted) for (const key of unsolved.splice(0)) list.update('turn-end', key, { solved: true })
    }
    if (event.type === 'reins/prompt-blocked') promptBlocked = true
    if (event.type === 'step/start') steps = event.data.step
    if (event.type !== 'turn/end') return
    const { turn, reason } = event.data
    // The prompt's own item tells all of a turn that it never began, and there is nothing to continue.
    if (promptBlocked && !steps && reason.kind === 'blocked') return
    const key = `turn-end:${turn}`
    const ms = event.time - startedAt
    const usage = usageOf(session).turns.get(turn)
    list.put({ kind: 'turn-end', seq: event.seq, turn, steps, reason, ms, usage, models: [...models] }, key)
    if (reason.kind === 'error') unsolved.push(key)
  }
}
