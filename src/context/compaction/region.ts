/** One compaction: a span of the surface is replaced by a checkpoint message, between a logged start and end. */
import type { Agent } from '../../agent/service.ts'
import type { Llm } from '../../llm/service.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'
import { messageOfEvent, type CallConfig, type SurfaceEvent } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import { toBlocks, newId, userMessage, type Usage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { estimateMessage, estimateMessages } from '../usage/estimate.ts'
import { logPrice, totalsOf, type UsageTotals } from '../usage/service.ts'
import { clip } from './pruner.ts'
import { standingInstructions } from './instructions.ts'
import type { CompactOptions } from './service.ts'
import { summarize } from './summarize.ts'
import { fitWords, userWordsOf } from './user-words.ts'

export interface RegionJob extends CompactOptions {
  readonly agent: Agent
  readonly llm: Llm
  readonly config: CallConfig
  readonly contextWindow: number
  readonly span: readonly SurfaceEvent[]
}

const MAX_SUMMARY_TOKENS = 8192
const MAX_USER_TOKENS = 30_000
const TODO_CHARS = 2000

/** Throws, with the history as it was, if no smaller checkpoint could be made. */
export async function compactSpan(job: RegionJob): Promise<void> {
  const { agent, sourceCommandId } = job
  const { session } = agent
  const { turnOpen, turn } = session.position
  const ids = defined({ compactionId: newId(), sourceCommandId })
  const bounds = { ...ids, turn: turnOpen ? turn : null }
  const start = session.append('compaction/start', bounds)
  const unused = new Map<Usage, UsageTotals>()
  const end = (outcome: { error?: string }): void => {
    session.append('compaction/end', { ...bounds, ...outcome })
    for (const usage of unused.values()) session.append('reins/usage', { by: 'compaction', usage })
  }
  try {
    await replaceSpan(job, ids, start.seq, unused)
  } catch (error) {
    end({ error: messageOf(error) })
    throw error
  }
  end({})
  agent.events.emit('agent/session-start', { agent, source: 'compact' })
}

/** Leaves in `unused` what was paid for replies that did not become the summary. */
async function replaceSpan(
  job: RegionJob,
  ids: { compactionId: string },
  startSeq: number,
  unused: Map<Usage, UsageTotals>,
): Promise<void> {
  const { agent, llm, config, contextWindow, span, focus, signal } = job
  const { session } = agent
  const generation = session.surfaceGeneration
  const messages = span.map(messageOfEvent).filter(message => message !== undefined)
  const maxTokens = Math.min(MAX_SUMMARY_TOKENS, config.maxTokens ?? Infinity, Math.ceil(contextWindow / 8))
  const header = session.last('request/header')?.data.header
  const { provider, model } = config
  const { efforts = [], price } = await llm.resolveModelInfo(provider, model, signal)
  logPrice(session, config, price)
  const onUsage = (used: Usage): void => {
    unused.set(used, totalsOf(used, price))
  }
  const { text, usage } = await summarize(llm, {
    sessionId: session.id,
    config,
    efforts,
    summaryTokens: maxTokens,
    header,
    messages,
    contextWindow,
    focus,
    signal,
    onUsage,
  })
  if (session.surfaceGeneration !== generation)
    throw new ReinsError('COMPACTION_STALE', 'The history changed while it was being summarised.')

  const checkpoint = userMessage(checkpointText(session, span, text, contextWindow), {
    kind: 'plugin',
    plugin: 'compact',
    ...ids,
  })
  const shadowedTokenCount = estimateMessages(messages)
  if (estimateMessage(checkpoint) >= shadowedTokenCount)
    throw new ReinsError('COMPACTION_NO_GAIN', 'The summary was no shorter than what it would replace.')

  const shadowedSeqs = span.map(({ seq }) => seq)
  const shadowedRange = { start: shadowedSeqs[0] ?? 0, end: shadowedSeqs.at(-1) ?? 0 }
  const summary = session.append(
    'compaction/summary',
    defined({
      ...ids,
      summary: toBlocks(text),
      shadowedRange,
      shadowedSeqs,
      shadowedTokenCount,
      provider,
      model,
      maxTokens,
      usage,
    }),
  )
  if (usage) unused.delete(usage)
  session.append('user/message', checkpoint, {
    surfaceOp: { op: 'replace', ...shadowedRange },
    sourceEventSeqs: [startSeq, summary.seq, ...shadowedSeqs],
  })
}

function checkpointText(
  session: Session,
  span: readonly SurfaceEvent[],
  summary: string,
  contextWindow: number,
): string {
  const next = session.surface
    .slice(session.surface.indexOf(span.at(-1) as SurfaceEvent) + 1)
    .find(({ surfaceOp }) => surfaceOp === 'append')
  const through = (next?.seq ?? Infinity) - 1
  const room = Math.min(MAX_USER_TOKENS, contextWindow * 0.15)
  const words = fitWords(userWordsOf(session, through), room)
  const instructions = standingInstructions(session, through, room)
  const todos = session
    .last('todo/write')
    ?.data.todos.map(({ status, content }) => `- [${status}] ${content}`)
    .join('\n')
  return [
    'The earlier part of this conversation was compacted. Carry on from where it left off.',
    `<compacted-summary>\n${summary}\n</compacted-summary>`,
    todos && `Your task list:\n${clip(todos, TODO_CHARS, TODO_CHARS)}`,
    instructions.length > 0 && 'Instructions that you were given in that part. They still hold:',
    ...instructions,
    words.length > 0 &&
      'What the user said in that part, oldest first, in their own words. It still binds you, and it overrules the summary:',
    ...words.map(text => `<user-said>\n${text}\n</user-said>`),
  ]
    .filter(Boolean)
    .join('\n\n')
}
