/** Real llama.cpp takes Reins' requests with the chat templates of Mistral, Gemma and Qwen. */
import { beforeAll, expect, test } from 'vitest'
import { noticeMessage } from '../../src/session/messages.ts'
import { bootApp, calls, FOREVER, says } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'
import { bootOnStrictServer } from '../support/strict-server.ts'
import { installLlama, startLlama } from './server.ts'

const COMPLETED = { kind: 'completed' }
const files = {
  'AGENTS.md': 'Use tabs.',
  'a.txt': 'alpha\n'.repeat(200),
  'sub/AGENTS.md': 'Be brief.',
  'sub/b.txt': 'beta\n',
}

beforeAll(installLlama, 600_000)

// llama.cpp judges each request, and its refusal is passed on as it is. The replies are scripted, so that there are calls.
test.each([
  ['mistralai-Mistral-Nemo-Instruct-2407', ['long_call_ids']],
  ['Mistral-Small-3.2-24B-Instruct-2506', ['long_call_ids']],
  ['mistralai-Ministral-3-14B-Reasoning-2512', []],
  ['unsloth-mistral-Devstral-Small-2507', []],
  ['google-gemma-2-2b-it', ['tool_role']],
  ['google-gemma-4-31B-it', []],
  ['Qwen-Qwen3-0.6B', []],
  ['Qwen3-Coder', []],
  ['Qwen3.5-4B', []],
])('%s takes calls, notices, a stopped turn and a summary, once it has refused %j', async (template, features) => {
  const url = await startLlama(template)
  const app = await bootOnStrictServer({
    files,
    async rule(request) {
      const body = JSON.stringify({ ...request, stream: false, max_tokens: 1 })
      const response = await fetch(`${url}/chat/completions`, { method: 'POST', body })
      const text = await response.text()
      return response.ok ? undefined : { raw: out => out.writeHead(response.status).end(text) }
    },
    replies: [
      { reasoning: 'Look first.', calls: ['a.txt', 'sub/b.txt'].map(file_path => ['read', { file_path }]) },
      says('Both are read.'),
      calls('read', { file_path: 'a.txt' }),
      () => {
        app.agent.cancel({ kind: 'user' })
        return says('', { hold: FOREVER })
      },
    ],
  })
  expect(await app.send('Read both.')).toEqual(COMPLETED)
  await app.ctx.sessions.write(app.session, () => app.agent.inject(noticeMessage('test', 'Changed', 'A file changed.')))
  expect(await app.send('Again.')).toMatchObject({ kind: 'aborted' })
  expect(await app.send('Go on.')).toEqual(COMPLETED)

  const sent = app.accepted.map(({ messages }) => JSON.stringify(messages).replace(/"\}\]$/, ''))
  expect(sent).toHaveLength(5)
  for (const [at, earlier] of sent.slice(0, -1).entries()) expect(sent[at + 1].slice(0, earlier.length)).toBe(earlier)

  expect(await app.ctx.commands.execute(app.agent, '/compact')).toMatchObject({
    text: expect.stringMatching(/^Compacted/),
  })
  expect(await app.send('And now?')).toEqual(COMPLETED)
  expect(app.events('reins/limits').flatMap(({ limits }) => limits.features)).toEqual(features)
  expect(app.refused.length).toBe(features.length)
})

test('its own stream is read, with its usage and its context size', async () => {
  const url = await startLlama('mistralai-Ministral-3-14B-Reasoning-2512', 16_384)
  const app = await bootApp({
    files,
    env: { OPENAI_COMPATIBLE_BASE_URL: url },
    patches: [{ id: 'agent-default-model', config: { provider: 'openai-compatible', model: 'tiny.gguf' } }],
  })
  writeFiles(app.scratch.home, {
    'models.yaml': 'providers: {openai-compatible: {models: {tiny.gguf: {maxTokens: 4}}}}',
  })
  expect(await app.send('Go.')).toEqual({ kind: 'max-tokens' })
  expect(app.events('assistant/message')).toMatchObject([
    { message: { content: [{ text: 'aaaa' }] }, usage: { outputTokens: 4 } },
  ])
  expect(app.events('request/context')).toMatchObject([{ contextWindow: 16_384 }])
})
