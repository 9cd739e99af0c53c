import { expect, test } from 'vitest'
import { byPrompt, promptsOf, toolsOf } from '../support/agents.ts'
import { bootApp, calls, fails, FOREVER, says } from '../support/app.ts'

const workflow = (script, args) =>
  calls('use_tool', { name: 'workflow', arguments: { script, args, meta: { name: 'survey' } } })

test('a workflow fans out in phases, takes structured answers, and gives null for a child that fails', async () => {
  const script = `
    phase('Find')
    const sizes = await parallel(args.names.map(name => () => agent('Size ' + name, { label: name, schema: { type: 'number' } })))
    phase('Check')
    log('sizes', sizes)
    return pipeline(args.names, (name, _item, at) => sizes[at], size => agent('Check ' + size))`
  const app = await bootApp({
    model: byPrompt({
      'Go': [workflow(script, { names: ['a', 'b'] }), says('Done.')],
      'Size a': [calls('submit_result', { value: 'big' }), calls('submit_result', { value: 7 })],
      'Size b': [fails(404, 'No')],
      'Check 7': [says('Fine.')],
    }),
  })
  await app.send('Go')
  expect(app.results()[0]).toMatch(/^\[\n "Fine\.",\n null\n\]\n\nLog:\nsizes \[7,null\]\nAgent "b" gave null/)
  expect(
    app
      .events('tool-workflow/agent-start')
      .map(({ phase, label }) => `${phase} ${label}`)
      .sort(),
  ).toEqual(['Check Check 7', 'Find a', 'Find b'])
  expect(app.events('tool-workflow/run-end')).toEqual([{ runId: 'call_1', stopReason: 'completed' }])
  expect(toolsOf(app.model.requests[0])).not.toContain('workflow')
})

test.each([
  ['loops forever', 'for (;;) {}', /stopped after computing/, 100],
  ['loops forever on promises', 'for (;;) await null', /stopped after computing/, 100],
  ['throws', 'throw new RangeError("bad")', /threw RangeError: bad/],
  ['does not parse', 'return (', /SyntaxError/],
  [
    'allocates without end',
    'const all = []; for (;;) all.push(new Array(1e5).fill(1))',
    /ran out of memory; it has 32 MB/,
  ],
  ['recurses without end', 'const f = () => f() + 1; f()', /stack/i],
  ['waits for nothing', 'await new Promise(() => {})', /nothing will settle/],
  ['misuses the API', 'await agent(5)', /agent\(prompt, options\)[^]*prompt/],
])('a script that %s ends in a clear result', async (_name, script, message, computeMs = 20_000) => {
  const app = await bootApp({
    model: [workflow(script), says('Done.')],
    patches: [{ id: 'code-runtime', config: { computeMs, memoryMb: 32 } }],
  })
  expect(await app.send('Go')).toEqual({ kind: 'completed' })
  expect(app.results()[0]).toMatch(message)
  expect(app.events('tool-workflow/run-end')[0].stopReason).toBe('error')
})

test('a script that leaves a call unawaited is told so', async () => {
  const app = await bootApp({
    model: [calls('run_code', { code: 'tools.bash({ command: "sleep 600" }); return "sent"' }), says('Done.')],
  })
  await app.send('Go')
  expect(app.results()[0]).toMatch(/^sent[^]*without awaiting 1 of its calls/)
})

test('a script has nothing but its API', async () => {
  const app = await bootApp({
    model: [
      workflow(
        'return ["process", "require", "fetch", "setTimeout", "std", "os", "host", "tools"].filter(name => name in globalThis)',
      ),
      says('Done.'),
    ],
  })
  await app.send('Go')
  expect(app.results()).toEqual(['[]'])
})

test('Stop ends a workflow and its children, and those not yet started never start', async () => {
  const app = await bootApp({
    patches: [{ id: 'workflow', config: { maxAtOnce: 2 } }],
    model: byPrompt({
      Go: [workflow('await parallel([1, 2, 3, 4].map(n => () => agent("Hang " + n)))')],
      Hang: () => says('', { hold: FOREVER }),
    }),
  })
  await app.start('Go')
  await expect.poll(() => app.model.requests.length).toBe(3)
  app.agent.cancel({ kind: 'user' })
  await app.agent.whenIdle()
  expect(app.events('tool-workflow/agent-end').map(({ outcome }) => outcome)).toEqual(['cancelled', 'cancelled'])
  expect([app.events('tool-workflow/run-end')[0].stopReason, app.ctx.agents.list().length]).toEqual(['cancelled', 1])
})

test("run_code's inner calls pass policy, run in order, and stay out of the history", async () => {
  const code = `
    const texts = await Promise.all(['a', 'b'].map(name => tools.read({ file_path: name })))
    const [, after] = await Promise.all([tools.write({ file_path: 'c', content: 'made' }), tools.read({ file_path: 'c' })])
    const refused = await tools.write({ file_path: '../outside', content: '' }).catch(error => error.message)
    return [texts.length, after, refused].join('|')`
  const app = await bootApp({
    files: { a: 'secret-a', b: 'secret-b' },
    model: [calls('run_code', { code }), says('Done.')],
  })
  await app.send('Go')
  expect(app.results()[0]).toMatch(/^2\|1\tmade\|.*needs approval/s)
  expect(
    app
      .events('tool/code-dispatch')
      .map(({ subCallId, isError }) => `${subCallId} ${isError}`)
      .sort(),
  ).toEqual([1, 2, 3, 4, 5].map(n => `call_1:code:${n} ${n === 5}`))
  expect(app.model.bodies[1]).not.toContain('secret-a')
})

test('in code mode the model sees only run_code, and the other tools as its API', async () => {
  const app = await bootApp({ model: [says('Done.')], patches: [{ id: 'code-runtime', config: { mode: 'code' } }] })
  await app.send('Go')
  expect(toolsOf(app.model.requests[0])).toEqual(['run_code'])
  expect(app.model.requests[0].messages[0].content).toMatch(/tools\.read\(.*file_path/)
})

test('ralph gives each round a fresh child and the last report, until one says complete', async () => {
  const report = (status, summary) => calls('submit_result', { value: { status, summary } })
  const app = await bootApp({
    model: [
      calls('ralph', { objective: 'Tidy up' }),
      report('continue', 'Half done'),
      report('complete', 'All done'),
      says('Done.'),
    ],
  })
  await app.send('Go')
  expect(promptsOf(app.model.requests[2])[0]).toMatch(/Tidy up[^]*round 2[^]*Half done/)
  expect(app.model.requests[2].messages.some(({ role }) => role === 'assistant')).toBe(false)
  expect(app.results()[0]).toMatch(/^Round 2 reports that the objective is complete.*All done/)
})

test("ralph's rounds use up the turn's steps, and after a restart it goes on from the last report", async () => {
  const ralph = calls('ralph', { objective: 'Tidy up' })
  const app = await bootApp({
    patches: [{ id: 'turn-budget', config: { maxSteps: 4 } }],
    model: byPrompt({
      Go: [ralph],
      Objective: () => calls('submit_result', { value: { status: 'continue', summary: 'Half done' } }),
    }),
  })
  expect([(await app.send('Go')).error.code, app.model.requests.length]).toEqual(['TURN_BUDGET', 4])
  await app.dispose()
  const again = await bootApp({
    scratch: app.scratch,
    resume: app.session.id,
    model: [ralph, calls('submit_result', { value: { status: 'complete', summary: 'Done' } }), says('Done.')],
  })
  expect(await again.send('Continue')).toEqual({ kind: 'completed' })
  expect(promptsOf(again.model.requests[1])[0]).toContain('Half done')
})
