/** What is particular to one provider, and the ways in which compatible servers bend the format. */
import * as fc from 'fast-check'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { inspectRequest } from '../../src/context/inspect/request.ts'
import { usageOf } from '../../src/context/usage/service.ts'
import { ReplyReader } from '../../src/llm/chat/reply-reader.ts'
import { mendArguments } from '../../src/llm/tool-arguments.ts'
import { ReplyAssembler } from '../../src/session/assembler.ts'
import { askModel, COMPLETED, writeSettings } from './rig.ts'
import { anthropic } from './servers/anthropic.ts'
import { chunk, compatible, deepseek, openrouter } from './servers/chat.ts'
import { gemini } from './servers/gemini.ts'
import { ollama } from './servers/ollama.ts'
import { responses } from './servers/responses.ts'
import { frame } from './servers/dialect.ts'
import { answers, bootOn, streams } from './servers/server.ts'

function readEvents(events: string[]) {
  const reader = new ReplyReader({ label: 'Test', keyAdvice: '' })
  const reply = new ReplyAssembler()
  for (const data of [...events, '[DONE]']) reader.read(data)
  reader.take().forEach(piece => reply.push(piece))
  return reply
}

describe('tool calls', () => {
  const piece = (index, id, name, args) =>
    JSON.stringify(chunk({ tool_calls: [{ index, id, function: { name, arguments: args } }] }))
  const _ = undefined
  const [A, B] = ['{"a":1}', '{"b":2}']
  const BOTH = [
    ['one', A],
    ['two', B],
  ]
  test.each([
    [
      'interleaved by index',
      [
        [0, 'A', 'one'],
        [1, 'B', 'two'],
        [0, _, _, A],
        [1, _, _, B],
      ],
      BOTH,
    ],
    [
      'interleaved by id',
      [
        [_, 'A', 'one'],
        [_, 'B', 'two'],
        [_, 'A', _, A],
        [_, 'B', _, B],
      ],
      BOTH,
    ],
    [
      'all at index 0',
      [
        [0, 'A', 'one', A],
        [0, 'B', 'two'],
        [0, _, _, B],
      ],
      BOTH,
    ],
    [
      'with neither index nor id',
      [
        [_, _, 'one', A],
        [_, _, 'two', B],
      ],
      BOTH,
    ],
    [
      'twice to one tool with no id',
      [
        [0, _, 'one', A],
        [0, _, 'one', B],
      ],
      [
        ['one', A],
        ['one', B],
      ],
    ],
    [
      'under one id',
      [
        [0, 'A', 'one', A],
        [1, 'A', 'two', B],
      ],
      BOTH,
    ],
    [
      'with a new id on each piece',
      [
        [0, 'A', 'one', '{"a"'],
        [0, 'B', '', ':1}'],
      ],
      [['one', A]],
    ],
    [
      'with a new index on each piece',
      [
        [0, 'A', 'one', '{"a"'],
        [1, _, _, ':1}'],
      ],
      [['one', A]],
    ],
    [
      'with the name on each piece',
      [
        [0, 'A', 'one', '{"a"'],
        [0, 'A', 'one', ':1}'],
      ],
      [['one', A]],
    ],
    [
      'with the name in pieces',
      [
        [0, 'A', 'o'],
        [0, _, 'ne'],
        [0, _, _, A],
      ],
      [['one', A]],
    ],
    [
      'sent again whole',
      [
        [0, 'A', 'one', A],
        [0, 'A', 'one', A],
      ],
      [['one', A]],
    ],
    ['with an object for arguments', [[0, 'A', 'functions.one', { a: 1 }]], [['one', A]]],
    ['with no arguments', [[0, 'A', 'one', null]], [['one', '{}']]],
  ])('%s', (_name, pieces, expected) => {
    const reply = readEvents([...pieces.map(parts => piece(...parts)), JSON.stringify(chunk({}, 'stop'))])
    expect(reply.blocks().map(block => [block.name, block.arguments])).toEqual(expected)
    expect(new Set(reply.blocks().map(({ id }) => id)).size).toBe(expected.length)
    expect(reply.finish).toEqual({ kind: 'tool-calls' })
  })

  test.each(['"{\\"a\\":\\"x,}\\\\n\\"}"', '```json\n{"a":"x,}\\n"}\n```', '{"a":"x,}\n",}', '{}{"a":"x,}\\n"}'])(
    'the arguments %j have one clear meaning',
    raw => {
      expect(JSON.parse(mendArguments(raw))).toEqual({ a: 'x,}\n' })
    },
  )

  test('sound arguments are never changed, and cut ones never completed', async () => {
    await fc.assert(
      fc.property(fc.dictionary(fc.string(), fc.jsonValue(), { minKeys: 1 }), fc.nat(), (value, cut) => {
        const raw = JSON.stringify(value)
        const part = raw.slice(0, 1 + (cut % (raw.length - 1)))
        expect([mendArguments(raw), mendArguments(part)]).toEqual([raw, part])
      }),
    )
  })

  test('the model is told what is wrong with the rest, and the session goes on', async () => {
    const app = await bootOn(compatible, [
      streams(piece(0, 'A', 'read', '{"file_path": "a'), piece(1, 'B', '', '{}'), '[DONE]'),
      { text: 'Sorry.' },
    ])
    expect(await app.send('Go.')).toEqual(COMPLETED)
    expect(app.results()).toEqual([expect.stringContaining('not valid JSON'), expect.stringContaining('unnamed')])
  })
})

test('cutting text out of events of one shape gives what parsing them would', async () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('"', '\\', 'a","x":"b', '"content":"'))
  const delta = fc.oneof(
    text.map(content => ({ content })),
    text.map(thought => ({ content: null, reasoning_content: thought })),
    fc.record({ content: text, x: text }),
  )
  await fc.assert(
    fc.property(fc.array(delta, { maxLength: 40 }), deltas => {
      const blocks = readEvents(deltas.map(value => JSON.stringify(chunk(value)))).blocks()
      for (const [type, key] of [
        ['text', 'content'],
        ['reasoning', 'reasoning_content'],
      ]) {
        expect(blocks.find(block => block.type === type)?.text ?? '').toBe(
          deltas.map(value => value[key] ?? '').join(''),
        )
      }
    }),
  )
})

test('a finished reply is accepted with no [DONE], with no last blank line, as plain JSON, and under another word for stop', async () => {
  const hello = chunk({ content: 'Hello.' })
  const app = await bootOn(compatible, [
    streams(hello, chunk({}, 'stop')),
    { raw: response => response.end(frame(hello) + frame(chunk({}, 'stop')).trimEnd()) },
    answers([200, { choices: [{ message: { content: 'Hello.' }, finish_reason: 'stop' }] }]),
    streams(hello, chunk({}, 'eos'), '[DONE]'),
    { raw: response => response.end('<html>Sign in to the Wi-Fi</html>') },
  ])
  for (let count = 0; count < 4; count++)
    expect(await askModel(app, compatible)).toMatchObject({ blocks: [{ text: 'Hello.' }], finish: { kind: 'stop' } })
  expect((await askModel(app, compatible)).finish.failure.message).toMatch(/web page.*base URL/)
})

test('a field that a compatible server refuses is left out from then on, and a signature on a call goes back', async () => {
  const extra = { google: { thought_signature: 'signed' } }
  const app = await bootOn(compatible, [
    answers([422, { detail: [{ loc: ['body', 'stream_options'], msg: 'Extra inputs are not permitted' }] }]),
    streams(
      chunk({
        tool_calls: [{ id: 'A', function: { name: 'glob', arguments: '{"pattern":"*"}' }, extra_content: extra }],
      }),
      '[DONE]',
    ),
    { text: 'Done.' },
  ])
  expect(await app.send('Go.')).toEqual(COMPLETED)
  expect(app.provider.bodies.map(body => 'stream_options' in body)).toEqual([true, false, false])
  expect(app.provider.bodies[2].messages.find(message => message.tool_calls).tool_calls[0].extra_content).toEqual(extra)
  expect((await app.ctx.llm.rebuild(inspectRequest(app.session, { turn: 1, step: 2 }).request)).body).toBe(
    app.provider.received[2].body,
  )
})

test.each([gemini, anthropic, ollama()])('a schema that $provider would refuse is adapted', async dialect => {
  const app = await bootOn(dialect, [{ text: 'Fine.' }])
  const parameters = {
    oneOf: [
      { properties: { a: { type: ['string', 'array', 'null'], format: 'uri' } } },
      { properties: { tree: { $ref: '#/$defs/tree' }, lost: { $ref: 'other.json' }, any: true } },
    ],
    properties: {
      mode: { description: 'How.', oneOf: [{ const: 'fast' }, { enum: [1, 2] }] },
      both: { allOf: [{ properties: { x: true } }, { required: ['x'] }] },
    },
    required: ['mode', 'missing'],
    $defs: { tree: { type: 'object', properties: { children: { items: { $ref: '#/$defs/tree' } } } } },
  }
  expect((await askModel(app, dialect, { tools: [{ name: 'odd', description: 'Odd.', parameters }] })).finish).toEqual({
    kind: 'stop',
  })
  const [tool] = app.provider.bodies[0].tools
  const schema = tool.input_schema ?? tool.function?.parameters ?? tool.functionDeclarations[0].parametersJsonSchema
  expect([schema.type, schema.oneOf, Object.keys(schema.properties)]).toEqual([
    'object',
    undefined,
    ['mode', 'both', 'a', 'tree', 'lost', 'any'],
  ])
})

test.each([
  [deepseek, 'deepseek-v4-pro', 'off', { thinking: { type: 'disabled' }, max_tokens: 256_000 }],
  [
    anthropic,
    'claude-sonnet-5-5',
    'xhigh',
    {
      max_tokens: 64_000,
      output_config: { effort: 'xhigh' },
      thinking: { type: 'adaptive', display: 'summarized', block_binding: { prefix_mismatch_behavior: 'drop_block' } },
      system: [{ cache_control: { type: 'ephemeral' } }],
    },
  ],
  [anthropic, 'claude-haiku-4-5', 'high', { max_tokens: 32_000, thinking: { type: 'enabled', budget_tokens: 16_000 } }],
  [responses, 'gpt-6-sol', 'off', { reasoning: { effort: 'none' }, prompt_cache_key: expect.stringMatching(/./) }],
  [
    gemini,
    'gemini-3.8-flash',
    'low',
    { generationConfig: { thinkingConfig: { includeThoughts: true, thinkingLevel: 'low' } } },
  ],
  [openrouter, openrouter.model, 'high', { reasoning: { effort: 'high' }, cache_control: { type: 'ephemeral' } }],
  [ollama(), 'coder:8b', 'off', { think: false }],
  [compatible, compatible.model, 'low', { reasoning_effort: 'low' }],
])(
  "effort and caching are asked for in each provider's own words (%#)",
  async (dialect, model, reasoningEffort, expected) => {
    const app = await bootOn(dialect, [{ text: 'Fine.' }])
    await app.ctx.agentDefaultModel.select({ provider: dialect.provider, model, reasoningEffort }, app.session)
    expect(await app.send('Go.')).toEqual(COMPLETED)
    expect(app.provider.bodies).toMatchObject([expected])
  },
)

test('settings in UTF-16, and a wait too long to sit through, are named as the cause', async () => {
  const app = await bootOn(compatible, [answers(compatible.errors.busy, { 'retry-after': '600' })])
  expect((await app.send('Go.')).error.message).toContain('a wait of 10 minutes')
  writeSettings(app, Buffer.from('\uFEFFproviders: {}', 'utf16le'))
  expect((await app.send('Go.')).error.message).toMatch(/models\.yaml is not UTF-8/)
})

test('a model that is silent for six minutes survives a timeout of ten', async () => {
  const { promise: asked, resolve } = Promise.withResolvers()
  const app = await bootOn(compatible, [{ raw: resolve }])
  writeSettings(app, 'providers: {openai-compatible: {timeoutSeconds: 600}}')
  await app.ctx.llm.resolveModelInfo(compatible.provider, compatible.model)
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  onTestFinished(() => void vi.useRealTimers())
  const reply = askModel(app, compatible)
  const response = await asked
  vi.advanceTimersByTime(6 * 60_000)
  streams(chunk({ content: 'At last.' }), '[DONE]').raw(response)
  expect(await reply).toMatchObject({ blocks: [{ text: 'At last.' }], finish: { kind: 'stop' } })
})

test('DeepSeek gets its reasoning back after a subagent returns', async () => {
  const app = await bootOn(deepseek, [
    { reasoning: 'I will delegate.', calls: [['subagent', { description: 'Look', prompt: 'Look around.' }]] },
    { text: 'Nothing.' },
    { text: 'Done.' },
  ])
  expect(await app.send('Go.')).toEqual(COMPLETED)
  expect(app.results()).toEqual([expect.stringContaining('Nothing.')])
  expect(app.provider.bodies[2].messages.find(message => message.tool_calls).reasoning_content).toBe('I will delegate.')
})

test('a long prompt is billed whole at its tier, whether the server or the user gives it', async () => {
  const used = (prompt: number) =>
    streams(
      chunk({ content: 'Fine.' }, 'stop'),
      { usage: { prompt_tokens: prompt, completion_tokens: 1000, prompt_tokens_details: { cached_tokens: 50_000 } } },
      '[DONE]',
    )
  const app = await bootOn(openrouter, [used(100_000), used(100_001), used(60_000)])
  await app.send('At the limit.')
  await app.send('Above it.')
  writeSettings(
    app,
    `providers: {openrouter: {models: {${openrouter.model}: {price: {input: 1, output: 2, cacheRead: 0, tiers: [{above: 55000, input: 10}]}}}}}`,
  )
  await app.send('By my own prices.')
  expect([...usageOf(app.session).turns.values()].map(({ cost }) => Math.round(cost * 1e6))).toEqual([
    100_000 * 3 + 15_000,
    100_001 * 6 + 15_000,
    10_000 * 10 + 2000,
  ])
})

test.each([anthropic, responses, gemini])(
  '$provider: deltas that arrive together are joined, each to its own block',
  async dialect => {
    const reply = {
      reasoning: 'One "two"\nthree é',
      text: 'Four five \\ 😀 six',
      calls: [
        ['read', { file_path: 'a' }],
        ['read', { file_path: 'b' }],
      ],
    }
    const app = await bootOn(dialect, [reply, { text: 'Done.' }])
    await app.send('Go.')
    expect(app.events('assistant/message')[0].message.content.map(block => block.text ?? block.arguments)).toEqual([
      reply.reasoning,
      reply.text,
      '{"file_path":"a"}',
      '{"file_path":"b"}',
    ])
    expect(
      app.session.events.filter(({ data }) => data.step === 1 && data.chunk?.type === 'text-delta').length,
    ).toBeOneOf([1, 2])
  },
)

test("sizes and prices come from the server or the catalogue, and the user's own win", async () => {
  const app = await bootOn(openrouter)
  const { llm } = app.ctx
  expect(await llm.resolveModelInfo('openrouter', openrouter.model)).toMatchObject({
    contextWindow: 200_000,
    price: { input: 3, output: 15 },
  })
  for (const { id, defaultModel } of llm
    .listProviders()
    .filter(({ id }) => ['deepseek-official', 'anthropic', 'openai', 'google'].includes(id))) {
    expect(await llm.describeModel(id, defaultModel), id).toMatchObject({
      contextWindow: expect.any(Number),
      price: { input: expect.any(Number) },
    })
  }
  expect((await llm.describeModel('openai', 'no-such-model')).price).toBeUndefined()
  writeSettings(
    app,
    '\uFEFF# mine\r\nproviders:\r\n  deepseek-official:\r\n    models:\r\n      deepseek-v4-pro: {contextWindow: 32000, images: true, price: {input: 1, output: 2}}\r\n',
  )
  expect(await llm.describeModel('deepseek-official', 'deepseek-v4-pro')).toMatchObject({
    contextWindow: 32_000,
    defaultMaxTokens: 8000,
    inputs: ['text', 'image'],
    price: { input: 1, output: 2 },
  })
})
