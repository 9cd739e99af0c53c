/** Has a model write the summary of a span of the history. */
import type { Llm, LlmRequest } from '../../llm/service.ts'
import { ReplyAssembler } from '../../session/assembler.ts'
import { FailureError } from '../../base/errors.ts'
import type { CallConfig, RequestHeader } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import { textOf, toolCallsOf, userMessage, type Block, type Message, type Usage } from '../../session/messages.ts'
import { estimateHeader, estimateMessages, estimateText } from '../usage/estimate.ts'
import { clip } from './pruner.ts'

export interface SummaryJob {
  readonly sessionId: string
  readonly config: CallConfig
  /** The model's reasoning efforts, lowest first. */
  readonly efforts: readonly string[]
  /** A longer summary is cut to this. */
  readonly summaryTokens: number
  readonly header: RequestHeader | undefined
  readonly messages: readonly Message[]
  readonly contextWindow: number
  readonly focus: string | undefined
  readonly signal: AbortSignal
  /** Gets the usage of each reply, whether or not it gave the summary. */
  readonly onUsage: (usage: Usage) => void
}

const INSTRUCTION = `The conversation so far is about to be replaced by your summary of it, and you will carry on from that alone. Call no tool. Merge any earlier summary into this one. Under short headings, give:
- what the user wants, and every constraint they set
- key facts and decisions, with their reasons
- the files that matter, and what was changed in each
- errors met, and how they were or were not fixed
- what is done and verified, what is in progress, and what remains
- the very next step
Keep paths, names, commands and values exact. Leave out what can cheaply be read again.`

const BLOCK_CHARS = 2000
/** Real tokenizers give up to this much more than the estimate on code. */
const ESTIMATE_MARGIN = 1.4
const ANOTHER_FORM_MAY_HELP = new Set(['CONTEXT_WINDOW_EXCEEDED', 'INVALID_REQUEST', 'EMPTY_RESPONSE'])
const SOURCE = { kind: 'plugin', plugin: 'compact' } as const

export async function summarize(llm: Llm, job: SummaryJob): Promise<{ text: string; usage: Usage | undefined }> {
  let failure = new FailureError({ code: 'EMPTY_RESPONSE', message: 'The model wrote no summary.' })
  let { config } = job
  const at = job.efforts.indexOf(config.reasoningEffort ?? '')
  const lowerEfforts = job.efforts
    .slice(0, at < 0 ? undefined : at)
    .filter(effort => effort === 'off' || effort === 'low')
  for (const request of requestsFor(job)) {
    let reply: ReplyAssembler
    for (;;) {
      reply = await ask(llm, job, { ...config, ...request })
      if (reply.usage) job.onUsage(reply.usage)
      // Reasoning counts against the cap, and can leave none of it to the summary.
      const cutShort =
        reply.finish?.kind === 'max-tokens' && estimateText(textOf(reply.blocks())) < job.summaryTokens / 2
      const reasoningEffort = cutShort ? lowerEfforts.pop() : undefined
      if (!reasoningEffort) break
      config = { ...config, reasoningEffort }
    }
    if (reply.finish && 'failure' in reply.finish) {
      failure = new FailureError(reply.finish.failure)
      if (!ANOTHER_FORM_MAY_HELP.has(failure.code)) break
      continue
    }
    const text = textOf(reply.blocks()).trim()
    // What a model says before a call is its next step, and no summary.
    if (text && !toolCallsOf(reply.blocks()).length)
      return { text: clip(text, job.summaryTokens * 3, job.summaryTokens), usage: reply.usage }
  }
  throw failure
}

async function ask(llm: Llm, { sessionId, signal }: SummaryJob, request: LlmRequest): Promise<ReplyAssembler> {
  const reply = new ReplyAssembler()
  for await (const chunks of llm.stream({ ...request, purpose: 'compaction', sessionId, signal }))
    for (const chunk of chunks) reply.push(chunk)
  signal.throwIfAborted()
  return reply
}

/** First the conversation as it was sent, which reuses the provider's cache. Then ever shorter plain transcripts, which any model takes. */
function* requestsFor(job: SummaryJob): Generator<Pick<LlmRequest, 'messages' | 'system' | 'tools' | 'maxTokens'>> {
  const { header, messages, contextWindow, config, summaryTokens, focus } = job
  const instruction = [
    INSTRUCTION,
    `Write at most ${Math.ceil(summaryTokens / 2)} words.`,
    focus && `The user asks you to keep this above all: ${focus}`,
  ]
    .filter(Boolean)
    .join('\n')
  const room = contextWindow - summaryTokens - estimateText(instruction)
  // The session's own cap where it fits: that leaves room to reason, and keeps Anthropic's thinking budget, on which its cache depends.
  const capAfter = (tokens: number): number | undefined =>
    config.maxTokens &&
    Math.min(config.maxTokens, summaryTokens + Math.max(0, Math.floor(room - ESTIMATE_MARGIN * tokens)))
  const whole = estimateHeader(header) + estimateMessages(messages)
  if (whole < room)
    yield defined({
      system: header?.system,
      tools: header?.tools,
      messages: [...messages, userMessage(instruction, SOURCE)],
      maxTokens: capAfter(whole),
    })
  const transcript = messages.map(transcribe).join('\n\n')
  const fitting = Math.min(transcript.length, ((room / ESTIMATE_MARGIN) * transcript.length) / estimateText(transcript))
  for (const chars of [fitting, fitting / 2, fitting / 4]) {
    const shown = clip(transcript, Math.ceil(chars / 3), Math.ceil((2 * chars) / 3))
    yield defined({
      messages: [userMessage(`<conversation>\n${shown}\n</conversation>\n\n${instruction}`, SOURCE)],
      maxTokens: capAfter(estimateText(shown)),
    })
  }
}

function transcribe({ role, source, content }: Message): string {
  const isResult = source.kind === 'tool'
  return `[${isResult ? 'result' : role}]\n${flatten(content, isResult)}`
}

function flatten(blocks: readonly Block[], brief: boolean): string {
  const short = (text: string): string => clip(text, BLOCK_CHARS, BLOCK_CHARS / 4)
  return blocks
    .flatMap(block => {
      if (block.type === 'text') return brief ? short(block.text) : block.text
      if (block.type === 'tool-call') return `${block.name} ${short(block.arguments)}`
      if (block.type === 'tool-result') return flatten(block.content, brief)
      return block.type === 'image' ? '(image)' : []
    })
    .join('\n')
}
