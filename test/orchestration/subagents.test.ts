import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { usageOf } from '../../src/context/usage/service.ts'
import { childrenOf } from '../../src/orchestration/subagents/service.ts'
import { byPrompt, lastResult, promptsOf, toolsOf } from '../support/agents.ts'
import { bootApp, calls, fails, FOREVER, says } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'

const task = (prompt, more = {}) => ['subagent', { description: prompt, prompt, ...more }]
const children = app => [...childrenOf(app.session).values()]
const requestOf = (app, prompt) => app.model.requests.findLast(request => promptsOf(request).includes(prompt))
const settled = app => expect.poll(() => !app.ctx.subagents.isBusy(app.agent.id) && app.agent.status).toBe('idle')

test('children run at once as logged sessions, hidden from the list, and their answers and cost reach the parent', async () => {
  const second = Promise.withResolvers()
  const app = await bootApp({
    model: byPrompt({
      Go: [{ calls: [task('One'), task('Two', { model: 'deepseek-v4-pro' })] }, says('Done.')],
      One: [says('First answer.', { hold: second.promise })],
      Two: [() => second.resolve() ?? says('Second answer.')],
    }),
  })
  expect(await app.send('Go')).toEqual({ kind: 'completed' })
  expect(app.results()).toEqual(['First answer.', 'Second answer.'])
  expect(toolsOf(app.model.requests[0])).toContain('subagent')
  expect([requestOf(app, 'One').model, requestOf(app, 'Two').model, promptsOf(requestOf(app, 'One'))]).toEqual([
    'deepseek-flash',
    'deepseek-v4-pro',
    expect.not.arrayContaining(['Go']),
  ])
  expect(usageOf(app.session).total.requests).toBe(4)
  const { meta, events } = await app.ctx.sessionPersistence.load(children(app)[0].childId)
  expect(meta).toMatchObject({
    origin: 'subagent',
    parentSession: app.session.id,
    delegationDepth: 1,
    cwd: app.workspace,
  })
  expect(events.find(({ type }) => type === 'subagent/descriptor').data).toMatchObject({
    mode: 'one-shot',
    provider: 'spawn',
  })
  expect((await app.ctx.sessionFeed.recent()).map(({ id }) => id)).toEqual([app.session.id])
  expect(app.ctx.agents.list()).toEqual([app.agent])
})

test('a fork sees the finished turns and is not charged for them again', async () => {
  const app = await bootApp({
    model: [
      says('Noted.'),
      calls('subagent_fork', { description: 'd', prompt: 'Recall' }),
      says('Blue.'),
      says('Done.'),
    ],
  })
  await app.send('The colour is blue')
  await app.send('Delegate')
  expect(promptsOf(app.model.requests[2])).toEqual(expect.arrayContaining(['The colour is blue', 'Recall']))
  expect(promptsOf(app.model.requests[2])).not.toContain('Delegate')
  expect([app.results(), usageOf(app.session).total.requests]).toEqual([['Blue.'], 4])
})

test("a fork's descendants are those that it started, and not its parent's earlier ones", async () => {
  const app = await bootApp({
    model: byPrompt({
      First: [{ calls: [task('Elder')] }, says('Done.')],
      Elder: [says('Yes.')],
      Leaf: [says('Yes.')],
      Second: [calls('subagent_fork', { description: 'Forked', prompt: 'Forked' }), says('Done.')],
      Forked: [{ calls: [task('Leaf')] }, says('Yes.')],
    }),
  })
  await app.send('First')
  await app.send('Second')
  const listed = await app.ctx.subagents.listChildren(app.agent, 'descendants')
  expect(listed.map(({ label, depth, stop }) => `${label} ${depth} ${stop}`)).toEqual([
    'Elder 1 completed',
    'Forked 1 completed',
    'Leaf 2 completed',
  ])
})

test('a child that fails is an error result with its last words, and nesting stops at three', async () => {
  const app = await bootApp({
    model: byPrompt({
      Go: [{ calls: [task('Bad'), task('Deep'), task('Odd', { preset: 'nonsense' })] }, says('Done.')],
      Bad: [calls('glob', { pattern: '*' }, { text: 'Halfway.' }), fails(404, 'Refused')],
      Deep: request => (lastResult(request) ? says(lastResult(request)) : { calls: [task('Deep')] }),
    }),
  })
  expect(await app.send('Go')).toEqual({ kind: 'completed' })
  expect(app.results()).toEqual(
    [/did not finish \(error\).*Refused[^]*Halfway\./, /nested only 3 deep/, /nonsense/].map(pattern =>
      expect.stringMatching(pattern),
    ),
  )
})

test('a background child reports, wakes its parent, and takes more work, also after a restart', async () => {
  const gate = Promise.withResolvers()
  const app = await bootApp({
    model: byPrompt({
      Go: request => (lastResult(request) ? says('Heard.') : { calls: [task('Work', { run_in_background: true })] }),
      Work: [calls('report', { output: 'Early news.' }, { hold: gate.promise }), says('Finished.')],
    }),
  })
  await app.send('Go')
  expect(app.ctx.subagents.isBusy(app.agent.id)).toBe(true)
  gate.resolve()
  await settled(app)
  expect(promptsOf(requestOf(app, 'Go')).join()).toMatch(/Early news[^]*has settled\.\nFinished\./)
  const [{ childId }] = children(app)
  await app.dispose()

  const again = await bootApp({
    scratch: app.scratch,
    resume: app.session.id,
    model: byPrompt({
      Next: [
        calls('list_agents', {}),
        calls('send_message', { subagent_id: childId, message: 'More' }),
        says('Sent.'),
        says('Heard.'),
      ],
      More: [says('Again.')],
    }),
  })
  await again.send('Next')
  await settled(again)
  expect(again.results()[1]).toBe(`${childId} continuable completed: Work`)
  expect(promptsOf(requestOf(again, 'More'))).toContain('Work')
  expect(promptsOf(requestOf(again, 'Next')).at(-1)).toMatch(/Again\./)
})

test('Stop stops the whole tree, also from an idle parent, and wakes nobody', async () => {
  const app = await bootApp({
    model: byPrompt({
      Go: [
        { calls: [task('Middle', { run_in_background: true }), task('Other', { run_in_background: true })] },
        says('Waiting.'),
      ],
      Middle: [{ calls: [task('Leaf')] }],
      Leaf: [says('', { hold: FOREVER })],
      Other: [says('', { hold: FOREVER })],
    }),
  })
  await app.send('Go')
  await expect.poll(() => app.model.requests.length).toBe(5)
  const listed = await app.ctx.subagents.listChildren(app.agent, 'descendants')
  expect(listed.map(({ label, depth, running }) => `${label} ${depth} ${running}`).sort()).toEqual([
    'Leaf 2 true',
    'Middle 1 true',
    'Other 1 true',
  ])
  expect(app.ctx.subagents.interrupt(app.agent, listed.find(({ label }) => label === 'Other').childId)).toBe(true)
  await expect.poll(() => app.events('reins/subagent-settled').length).toBe(1)
  app.agent.cancel({ kind: 'user' })
  await settled(app)
  expect([children(app).map(({ stop }) => stop), app.ctx.agents.list().length, app.model.requests.length]).toEqual([
    ['aborted', 'aborted'],
    1,
    5,
  ])
})

test('a child has no tool and no right that its parent lacks, and its approvals reach the user', async () => {
  const write = calls('write', { file_path: 'new.txt', content: 'x' })
  const app = await bootApp({
    model: byPrompt({
      Go: [
        { calls: [task('Look', { preset: 'explore' })] },
        { calls: [task('Write', { preset: 'full' })] },
        says('Done.'),
      ],
      Look: [write, request => says(lastResult(request))],
      Write: [write, request => says(lastResult(request))],
    }),
  })
  app.agent.ctx.tools.restrict({ deny: ['bash'] })
  await app.ctx.permissionPresets.set(app.agent, 'read-only')
  const asked = []
  app.ctx.on('approval/request', async ({ rootSessionId }) => asked.push(rootSessionId) && { outcome: 'rejected' })
  await app.send('Go')
  expect(app.results()).toEqual([expect.stringMatching(/no tool named "write"/), expect.stringMatching(/not approved/)])
  expect(toolsOf(requestOf(app, 'Write'))).not.toContain('bash')
  expect([asked, existsSync(join(app.workspace, 'new.txt'))]).toEqual([[app.session.id], false])
})

test('two children that edit one file cannot overwrite each other, and the parent can rewind what they did', async () => {
  const [bothRead, firstWrote] = [Promise.withResolvers(), Promise.withResolvers()]
  const read = calls('read', { file_path: 'a.txt' })
  const app = await bootApp({
    files: { 'a.txt': 'old\n' },
    model: byPrompt({
      Go: [{ calls: [task('One'), task('Two')] }, says('Done.')],
      One: [
        read,
        calls('write', { file_path: 'a.txt', content: 'one\n' }, { hold: bothRead.promise }),
        () => firstWrote.resolve() ?? says('Wrote.'),
      ],
      Two: [
        read,
        () =>
          bothRead.resolve() ?? calls('write', { file_path: 'a.txt', content: 'two\n' }, { hold: firstWrote.promise }),
        request => says(lastResult(request)),
      ],
    }),
  })
  await app.send('Go')
  expect([app.readDisk('a.txt'), app.results()[1]]).toEqual(['one\n', expect.stringMatching(/changed since/)])
  await app.ctx.rewind.restoreFiles(app.session.id, app.session.last('turn/start').seq)
  expect(app.readDisk('a.txt')).toBe('old\n')
})

test.each(['Spend', 'Middle'])(
  'children at any depth spend the budget of the session that the user is talking to: %s',
  async first => {
    const usage = { prompt_tokens: 10, completion_tokens: 200_000 }
    const app = await bootApp({
      patches: [{ id: 'turn-budget', config: { maxCost: 0.2, maxSteps: 20 } }],
      model: byPrompt({
        Go: [{ calls: [task(first)] }],
        Middle: [{ calls: [task('Spend')] }],
        Spend: () => calls('glob', { pattern: '*' }, { usage }),
      }),
    })
    expect((await app.send('Go')).error.code).toBe('TURN_BUDGET')
    expect(app.model.requests.length).toBeLessThan(8)
  },
)

test('a message to a child that is being interrupted starts it afresh, where Stop still reaches it', async () => {
  const app = await bootApp({
    model: byPrompt({
      Go: [{ calls: [task('Work', { run_in_background: true })] }, says('Waiting.')],
      Work: [says('', { hold: FOREVER })],
      More: [says('', { hold: FOREVER })],
    }),
  })
  await app.send('Go')
  await expect.poll(() => app.model.requests.length).toBe(3)
  const [{ childId }] = children(app)
  // The child is slow to wind down.
  const slow = Promise.withResolvers<void>()
  app.ctx.on('session/flush', session => (session.id === childId ? slow.promise : undefined))
  app.ctx.subagents.interrupt(app.agent, childId)
  const sent = app.ctx.subagents.followup(app.agent, childId, 'More')
  await import('../../src/orchestration/subagents/family.ts').then(() => new Promise(setImmediate))
  slow.resolve()
  await sent
  await expect.poll(() => app.model.requests.length).toBe(4)
  app.agent.cancel({ kind: 'user' })
  await settled(app)
  expect(app.events('reins/subagent-settled').map(({ stop }) => stop)).toEqual(['aborted', 'aborted'])
})

test('after Stop, neither a child that was just settling nor a message on its way starts anything', async () => {
  const parentIdle = Promise.withResolvers()
  const app = await bootApp({
    model: byPrompt({
      Go: [{ calls: [task('Work', { run_in_background: true })] }, says('Waiting.')],
      Work: [says('Finished.', { hold: parentIdle.promise })],
    }),
  })
  app.ctx.on('agent/stopping', ({ agent }) => {
    if (agent !== app.agent) app.agent.cancel({ kind: 'user' }, { keepInbox: true })
  })
  await app.send('Go')
  parentIdle.resolve()
  await settled(app)
  expect([children(app)[0].stop, app.model.requests.length]).toEqual(['completed', 3])
  const sent = app.ctx.subagents.followup(app.agent, children(app)[0].childId, 'More').catch(() => undefined)
  app.agent.cancel({ kind: 'user' })
  await sent
  await settled(app)
  expect(app.model.requests.length).toBe(3)
})

test('closing the app while children work leaves whole logs, and the parent hears of it on its next turn', async () => {
  const app = await bootApp({
    model: byPrompt({
      Go: [{ calls: [task('Middle', { run_in_background: true }), task('Leaf')] }],
      Middle: [{ calls: [task('Leaf')] }],
      Leaf: () => says('', { hold: FOREVER }),
    }),
  })
  await app.start('Go')
  await expect.poll(() => app.model.requests.length).toBe(4)
  await app.dispose()
  const again = await bootApp({ scratch: app.scratch, resume: app.session.id, model: [says('Heard.')] })
  expect((await again.ctx.subagents.listChildren(again.agent, 'descendants')).map(({ stop }) => stop)).toEqual([
    'aborted',
    'aborted',
    'aborted',
  ])
  await again.send('Next')
  expect(promptsOf(again.model.requests[0]).join()).toMatch(/\(Middle\) has settled[^]*It was stopped/)
})

test("a child runs on the model of the preset asked for, and a fork on its parent's present model and preset", async () => {
  const app = await bootApp({
    model: byPrompt({
      First: [says('Hello.')],
      Cheap: () => says('Yes.'),
      Forked: () => says('Yes.'),
      Go: [
        { calls: [task('Cheap', { preset: 'cheap' }), ['subagent_fork', { description: 'd', prompt: 'Forked' }]] },
        says('Done.'),
      ],
    }),
  })
  writeFiles(app.scratch.home, { '.agent-presets/cheap/preset.yml': 'model: deepseek-official/deepseek-flash\n' })
  await app.ctx.agentPresets.select(app.agent, 'minimal')
  await app.ctx.agentDefaultModel.select({ provider: 'deepseek-official', model: 'deepseek-flash' }, app.session)
  await app.send('First')
  await app.ctx.agentPresets.select(app.agent, 'standard')
  await app.ctx.agentDefaultModel.select({ provider: 'deepseek-official', model: 'deepseek-v4-pro' }, app.session)
  await app.send('Go')
  expect([requestOf(app, 'Cheap').model, requestOf(app, 'Forked').model]).toEqual(['deepseek-flash', 'deepseek-v4-pro'])
  expect(toolsOf(requestOf(app, 'Forked'))).toContain('grep')
})

test('an explore child reads, hands in a value, and can neither change nor run anything by any route', async () => {
  const attempts = [
    ['bash', { command: 'touch made' }],
    ['run_code', { code: 'await tools.write({ file_path: "made", content: "" })' }],
    task('Other'),
  ]
  const app = await bootApp({
    files: { 'a.txt': 'needle' },
    model: byPrompt({
      Go: [
        calls('workflow', {
          meta: { name: 'w' },
          script: 'return agent("Look", { preset: "explore", schema: { type: "string" } })',
        }),
        says('Done.'),
      ],
      Look: [
        {
          calls: attempts.flatMap(([name, args]) => [
            [name, args],
            ['use_tool', { name, arguments: args }],
          ]),
        },
        calls('grep', { pattern: 'needle' }),
        request => calls('submit_result', { value: lastResult(request) }),
      ],
    }),
  })
  await app.send('Go')
  expect(requestOf(app, 'Look').messages.filter(({ content }) => /no tool named/.test(content))).toHaveLength(6)
  expect([app.results()[0], existsSync(join(app.workspace, 'made'))]).toEqual([expect.stringContaining('a.txt'), false])
})

test("the parent's record of a child is flushed before the child asks the model", async () => {
  let flushed = 0
  const app = await bootApp({
    model: [
      calls('subagent', { description: 'Look', prompt: 'Look.' }),
      () => says(`${flushed} flushed`),
      says('Done.'),
    ],
  })
  app.ctx.on('session/flush', session => {
    if (session === app.session) flushed = session.ofType('reins/subagent-started').length
  })
  await app.send('Go.')
  expect(app.model.bodies.at(-1)).toContain('1 flushed')
})
