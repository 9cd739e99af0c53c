/** Helpers for the tests of adapters. */
import { writeFiles } from '../support/scratch.ts'
import { ReplyAssembler } from '../../src/session/assembler.ts'
import { newId, userMessage, type Block, type Message } from '../../src/session/messages.ts'

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
)
export const COMPLETED = { kind: 'completed' }
export const TOOLS = [
  {
    name: 'read',
    description: 'Reads.',
    parameters: { type: 'object', properties: { file_path: { type: 'string' } } },
  },
]

export const said = (content: Block[], source = {}): Message => ({
  id: newId(),
  role: 'assistant',
  content,
  source: { kind: 'model', provider: 'elsewhere', model: 'other', ...source },
})
export const call = (id: string, args = '{}', name = 'read'): Block => ({
  type: 'tool-call',
  id,
  name,
  arguments: args,
})
export const result = (callId: string, content: Block[]): Message => ({
  id: newId(),
  role: 'user',
  content: [{ type: 'tool-result', toolCallId: callId, content }],
  source: { kind: 'tool', callId },
})
export const writeSettings = (app, yaml: string) => writeFiles(app.scratch.home, { 'models.yaml': yaml })

/** One attempt, outside any session. */
export async function askModel({ ctx }, { provider, model }, more = {}) {
  const reply = new ReplyAssembler()
  for await (const run of ctx.llm.stream({
    provider,
    model,
    messages: [userMessage('Go.')],
    tools: TOOLS,
    purpose: 'test',
    ...more,
  }))
    run.forEach(chunk => reply.push(chunk))
  return { blocks: reply.blocks(), usage: reply.usage, finish: reply.finish, replayState: reply.replayState }
}
