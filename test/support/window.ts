/** A model in the test's own process that has a small context window and enforces it. */
import { BlockWriter } from '../../src/llm/block-writer.ts'
import type { LlmRequest, ModelInfo } from '../../src/llm/service.ts'
import { FailureError } from '../../src/base/errors.ts'
import { textOf } from '../../src/session/messages.ts'
import type { TestApp } from './app.ts'

export interface SmallReply {
  text?: string
  call?: [string, object]
}
export interface SmallModel {
  /** What the server enforces, prompt and reserved output together. */
  window: number
  /** What the adapter claims. */
  info?: Partial<ModelInfo>
  reply(request: LlmRequest, count: number): SmallReply
  summary?(request: LlmRequest): string
}

const charsOf = blocks =>
  blocks.reduce((sum, block) => sum + (block.text ?? block.arguments ?? '').length + charsOf(block.content ?? []), 0)
export const wordsOf = ({ messages }: LlmRequest) => messages.map(({ content }) => textOf(content)).join('\n')

/** Its tokenizer is a third hungrier than the meter's estimate, as real ones are on some text. */
export async function useSmallModel(
  app: TestApp,
  { window, info = { contextWindow: window }, reply, summary = () => 'Work went on.' }: SmallModel,
) {
  const seen = { requests: [] as LlmRequest[], summaries: [] as LlmRequest[], refused: [] as LlmRequest[] }
  app.ctx.llm.registerAdapter({
    providers: [{ id: 'small', label: 'Small' }],
    resolveModelInfo: () => ({ id: 'm', inputs: ['text'], ...info }),
    async *stream(request) {
      const inputTokens = Math.ceil(
        ((request.system?.length ?? 0) + JSON.stringify(request.tools ?? []).length + charsOf(request.messages)) / 3,
      )
      if (inputTokens + (request.maxTokens ?? 0) > window) {
        seen.refused.push(request)
        throw new FailureError({ code: 'CONTEXT_WINDOW_EXCEEDED', message: 'Too long.' })
      }
      const calls = request.messages.flatMap(({ content }) =>
        content.flatMap(block => (block.type === 'tool-call' ? block.id : [])),
      )
      const results = request.messages.flatMap(({ source }) => (source.kind === 'tool' ? source.callId : []))
      if (calls.join() !== results.join())
        throw new FailureError({ code: 'INVALID_REQUEST', message: 'A call and its result were parted.' })
      const { text = '', call } =
        request.purpose === 'compaction'
          ? { text: seen.summaries.push(request) && summary(request) }
          : request.purpose
            ? { text: 'Title' }
            : reply(request, seen.requests.push(request))
      const writer = new BlockWriter()
      writer.text('text', text)
      if (call) writer.toolCall(0, `call-${seen.requests.length}`, call[0], JSON.stringify(call[1]))
      writer.finish({ kind: call ? 'tool-calls' : 'stop' }, { inputTokens, outputTokens: 10 })
      yield writer.take()
    },
  })
  await app.ctx.sessions.write(app.session, () => app.session.append('reins/model', { provider: 'small', model: 'm' }))
  app.ctx.tools.register({
    name: 'emit',
    description: 'Gives text.',
    parameters: { type: 'object' },
    execute: ({ chars, n = 0 }) => `${n} `.padEnd(chars, 'lorem ipsum '),
  })
  return seen
}
