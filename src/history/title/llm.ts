/** The `session-title-llm` row: asks the session's own model for a title. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type { Llm } from '../../llm/service.ts'
import { ReplyAssembler } from '../../session/assembler.ts'
import { FailureError } from '../../base/errors.ts'
import { textOf, userMessage } from '../../session/messages.ts'
import type { TitleRequest, TitleResult } from './service.ts'
import { cutToBytes } from './text.ts'

const count = z.int().check(z.minimum(1))

export const name = 'session-title-llm'
export const inject = ['llm', 'sessionTitle']
export const Config = z.prefault(
  z.strictObject({
    targetWords: z._default(count, 5),
    targetCjkCharacters: z._default(count, 10),
    maxInputBytes: z._default(count, 4096),
    maxOutputTokens: z._default(count, 64),
    timeoutMs: z._default(count, 60_000),
  }),
  {},
)
type Settings = z.output<typeof Config>

export function apply(ctx: Context, config: Settings): void {
  ctx.sessionTitle.register({
    id: name,
    automatic: 'first-prompt',
    generate: request => askForTitle(ctx.llm, config, request),
  })
}

async function askForTitle(
  llm: Llm,
  config: Settings,
  { session, messages, signal }: TitleRequest,
): Promise<TitleResult | undefined> {
  const route = session.last('request/header')?.data.header.config
  // A recorded reply belongs to the conversation, and a title request would use it up.
  if (!route || route.provider === 'replay') return undefined
  if ((await llm.describeModel(route.provider, route.model)).billsEachRequest) return undefined
  const model = { provider: route.provider, model: route.model }
  const task = cutToBytes(messages.map(({ text }) => text).join('\n\n'), config.maxInputBytes)
  const reply = new ReplyAssembler()
  const runs = llm.stream({
    ...model,
    purpose: 'session-title',
    sessionId: session.id,
    maxTokens: config.maxOutputTokens,
    signal: AbortSignal.any([signal, AbortSignal.timeout(config.timeoutMs)]),
    system:
      'You name tasks for a list of coding sessions. Do not carry out or answer the task. Reply with its title alone, in the language of the task, ' +
      `with no quotes or markup: about ${config.targetWords} words, or ${config.targetCjkCharacters} characters of Chinese, Japanese or Korean.`,
    messages: [userMessage(`<task>\n${task}\n</task>`, { kind: 'plugin', plugin: name })],
  })
  for await (const run of runs) for (const chunk of run) reply.push(chunk)
  if (reply.finish && 'failure' in reply.finish) throw new FailureError(reply.finish.failure)
  // A model that runs past the limit is answering the task or thinking aloud.
  if (reply.finish?.kind !== 'stop') return undefined
  const [line = ''] = textOf(reply.blocks())
    .replace(/^\s*<think>.*?<\/think>/s, '')
    .trim()
    .split('\n', 1)
  return {
    title: line
      .trim()
      .replace(/^(?:#+ |title: )/i, '')
      .replace(/^(?:\*\*|["'“「])(.*)(?:\*\*|["'”」])$/, '$1')
      .replace(/[.。]$/, ''),
    model,
  }
}
