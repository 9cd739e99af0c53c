import { once } from 'node:events'
import { expect, test } from 'vitest'
import * as z from 'zod/mini'
import { noticeMessage } from '../../src/session/messages.ts'
import { bootApp, calls, says } from '../support/app.ts'

const input = z.object({ n: z.optional(z.number()) })
const tool = (name, execute, more = {}) => ({ name, description: 'For the test.', input, execute, ...more })
const codes = app => app.events('tool/result').map(({ error }) => error?.code)

test("safe calls overlap in a bounded pool, an exclusive one runs alone, and results keep the model's order", async () => {
  const batch = [0, 1, 2, 3].map(n => ['safe', { n }])
  const app = await bootApp({
    model: [{ calls: [...batch, ['alone', {}], ['safe', { n: 9 }]] }, says('Done.')],
    patches: [{ id: 'agent-loop', config: { maxParallelToolCalls: 2 } }],
  })
  const log = []
  const lastStarted = Promise.withResolvers()
  let running = 0
  app.ctx.tools.register(
    tool(
      'safe',
      async ({ n }) => {
        log.push(`${n} beside ${running++}`)
        if (n === 3) lastStarted.resolve()
        await (n === 0 ? lastStarted.promise : undefined)
        running--
        return n
      },
      { isConcurrencySafe: () => true },
    ),
  )
  app.ctx.tools.register(tool('alone', () => `beside ${running}`))
  await app.send('Go.')
  expect(log).toEqual(['0 beside 0', '1 beside 1', '2 beside 1', '3 beside 1', '9 beside 0'])
  expect(app.results()).toEqual(['0', '1', '2', '3', 'beside 0', '9'])
})

test('an unknown tool and invalid arguments say what to do, and the turn goes on', async () => {
  const app = await bootApp({
    model: [
      {
        calls: [
          ['reed', {}],
          ['read', {}],
          ['read', '{"file_path": "a'],
          ['read', '[1]'],
          ['plain', { n: 'x' }],
          ['plain', ''],
        ],
      },
      says('Sorry.'),
    ],
  })
  app.ctx.tools.register({
    name: 'plain',
    description: 'JSON Schema.',
    parameters: { type: 'object', properties: { n: { type: 'number' } } },
    execute: args => args,
  })
  expect(await app.send('Go.')).toEqual({ kind: 'completed' })
  expect(codes(app)).toEqual([
    'UNKNOWN_TOOL',
    'INVALID_ARGS',
    'INVALID_ARGS',
    'INVALID_ARGS',
    'INVALID_ARGS',
    undefined,
  ])
  expect(app.results()).toEqual(
    [
      /^Error: There is no tool named "reed"\. Use one of: .*\bread\b/,
      /file_path: .*expected string.*"required":\["file_path"\]/,
      /not valid JSON/,
      /must be a JSON object/,
      /Expected "number"/,
      /^\{\}$/,
    ].map(pattern => expect.stringMatching(pattern)),
  )
})

test('Stop with three calls outstanding gives each a result, which the next request carries', async () => {
  const app = await bootApp({
    model: [
      {
        calls: [
          ['wait', {}],
          ['wait', {}],
          ['wait', {}],
        ],
      },
      says('Done.'),
    ],
  })
  app.ctx.tools.register(
    tool('wait', async (_args, { agent, signal }) => {
      queueMicrotask(() => agent.cancel({ kind: 'user' }))
      await once(signal, 'abort')
      throw signal.reason
    }),
  )
  expect(await app.send('Go.')).toMatchObject({ kind: 'aborted' })
  expect(codes(app)).toEqual(['ABORTED', 'ABORTED_BEFORE_DISPATCH', 'ABORTED_BEFORE_DISPATCH'])
  await app.send('Again.')
  expect(app.model.requests[1].messages.filter(({ role }) => role === 'tool')).toHaveLength(3)
})

test('a denial, a refused approval and a guard each keep the body from running', async () => {
  const app = await bootApp({ model: [{ calls: [1, 2, 3, 4].map(n => ['act', { n }]) }, says('Done.')] })
  const ran = []
  app.ctx.tools.register(tool('act', ({ n }) => ran.push(n)))
  app.ctx.on(
    'tools/pre-execute',
    async ({ arguments: { n } }) => (n === 1 ? { kind: 'deny', reason: 'Not one.' } : { kind: 'ask', reason: 'Sure?' }),
    { prepend: true },
  )
  app.ctx.on('approval/request', async ({ arguments: { n } }) =>
    n === 2 ? { outcome: 'rejected', feedback: 'Use three.' } : { outcome: 'allowed-once' },
  )
  app.ctx.tools.guard(({ arguments: { n } }) => (n === 3 ? 'Not three either.' : undefined))
  await app.send('Go.')
  expect(ran).toEqual([4])
  expect(app.results()).toEqual([
    'Error: Not one.',
    expect.stringMatching(/not approved.*Use three/),
    'Error: Not three either.',
    '1',
  ])
  expect(app.events('approval/decided').map(({ outcome }) => outcome)).toEqual([
    'rejected',
    'allowed-once',
    'allowed-once',
  ])
})

test('plugins can replace or block a result, and their contexts follow all the results', async () => {
  const app = await bootApp({ model: [{ calls: [1, 2, 3].map(n => ['act', { n }]) }, says('Done.')] })
  app.ctx.tools.register(
    tool('act', ({ n }) => n, {
      output: { schema: z.number(), render: value => `got ${value}`, presentationMeta: value => ({ value }) },
    }),
  )
  const decisions = [
    { kind: 'accept', value: 7, additionalContexts: [noticeMessage('test', 'Note', 'A note.')] },
    { kind: 'block', feedback: 'Bad.' },
    { kind: 'accept', content: [{ type: 'text', text: 'other' }] },
  ]
  app.ctx.on('tools/post-execute', async () => decisions.shift(), { prepend: true })
  await app.send('Go.')
  expect(app.model.requests[1].messages.slice(-4).map(({ content }) => content)).toEqual([
    'got 7',
    'Error: Bad.',
    'other',
    'A note.',
  ])
  expect(app.events('tool/result')[0].meta).toEqual({ value: 7 })
})

test('a bad output, an unloggable result and a timeout fail the call and not the turn', async () => {
  const app = await bootApp({
    model: [
      {
        calls: [
          ['wrong', {}],
          ['odd', {}],
          ['slow', {}],
        ],
      },
      says('Done.'),
    ],
  })
  app.ctx.tools.register(tool('wrong', () => 'text', { output: { schema: z.number(), render: String } }))
  app.ctx.tools.register(
    tool('odd', () => 1, { output: { render: String, presentationMeta: () => ({ when: new Date() }) } }),
  )
  app.ctx.tools.register(tool('slow', (_args, { signal }) => signal.aborted || once(signal, 'abort'), { timeoutMs: 5 }))
  expect(await app.send('Go.')).toEqual({ kind: 'completed' })
  expect(codes(app)).toEqual(['INVALID_TOOL_OUTPUT', 'INVALID_TOOL_OUTPUT', 'TOOL_TIMEOUT'])
})

test('a tool can conclude the turn, and policy sees the tool inside use_tool', async () => {
  const app = await bootApp({ model: [calls('use_tool', { name: 'finish', arguments: { n: 1 } })] })
  const seen = []
  app.ctx.tools.register(tool('finish', (_args, exec) => exec.concludeTurn(), { rare: true }))
  app.ctx.on('tools/pre-execute', (exec, next) => seen.push([exec.name, exec.arguments]) && next())
  expect(await app.send('Go.')).toEqual({ kind: 'completed' })
  expect(seen).toEqual([['finish', { n: 1 }]])
  expect(app.model.requests.map(request => request.tools.some(({ function: { name } }) => name === 'finish'))).toEqual([
    false,
  ])
})

test('todo_write logs the list, and ask_user_question brings back the answer', async () => {
  const todos = [
    { content: 'Look', status: 'completed' },
    { content: 'Fix', status: 'pending' },
  ]
  const questions = [{ id: 'q', question: 'Which?', options: [{ label: 'A' }, { label: 'B' }] }]
  const app = await bootApp({
    model: [
      {
        calls: [
          ['todo_write', { todos }],
          ['ask_user_question', { questions }],
        ],
      },
      says('Done.'),
    ],
  })
  await app.ctx.plugin(await import('../../src/agent/questions/tool.ts'))
  app.ctx.userQuestions.registerProvider(async () => [{ id: 'q', selected: ['B'], text: 'quickly' }])
  await app.send('Go.')
  expect(app.events('todo/write')).toEqual([{ todos }])
  expect(app.results()).toEqual(['1 of 2 done.', 'Which?\nAnswer: B; quickly'])
})
