import { expect, onTestFinished, test, vi } from 'vitest'
import { goalOf } from '../../src/orchestration/goal/service.ts'
import { schedulesOf } from '../../src/orchestration/schedule/service.ts'
import { lastResult, promptsOf } from '../support/agents.ts'
import { bootApp, calls, fails, FOREVER, says } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'

const command = async (app, line) => {
  const outcome = await app.ctx.commands.execute(app.agent, line)
  await app.agent.whenIdle()
  return outcome
}
const update =
  (app, action, more = {}) =>
  () =>
    calls('update_goal', {
      goal_id: goalOf(app.session).goal.id,
      revision: goalOf(app.session).goal.revision,
      action,
      ...more,
    })

test('a goal runs round after round until it is complete, and may not give up or extend itself early', async () => {
  const app = await bootApp()
  app.model.play([
    update(app, 'blocked', { blocked_reason: 'Hard' }),
    update(app, 'edit', { max_goal_rounds: 200 }),
    says('One.'),
    says('Two.'),
    update(app, 'complete'),
    says('Done.'),
  ])
  await command(app, '/goal Make it green')
  expect(app.events('tool/result').map(({ error }) => error?.code)).toEqual([
    'GOAL_TOO_EARLY',
    'GOAL_USER_ONLY',
    undefined,
  ])
  expect(goalOf(app.session)).toMatchObject({
    roundsStarted: 3,
    goal: { phase: 'complete', objective: 'Make it green' },
  })
  expect([app.events('turn/end').length, app.ctx.sessionTitle.get(app.session)]).toEqual([3, 'Make it green'])
})

test('after a round that fails, the goal waits, and the next prompt does not set it going', async () => {
  const app = await bootApp({ model: [fails(404, 'Refused'), says('Hello.')] })
  await command(app, '/goal Ship')
  expect([await app.send('Hi'), app.ctx.goals.isArmed(app.agent), app.model.requests.length]).toEqual([
    { kind: 'completed' },
    false,
    2,
  ])
})

test('a goal stops at its round limit, and within the turn budget', async () => {
  const app = await bootApp({
    model: [calls('create_goal', { objective: 'Forever', max_goal_rounds: 2 }), says('a'), says('b'), says('c')],
    patches: [{ id: 'turn-budget', config: { maxSteps: 9 } }],
  })
  await app.send('Keep at it')
  expect(goalOf(app.session).goal).toMatchObject({ phase: 'blocked', blockedReason: { code: 'round-limit' } })
  app.model.play(() => says('More.'))
  await command(app, '/goal clear')
  await command(app, '/goal Forever')
  expect([app.session.last('turn/end').data.reason.error.code, app.model.requests.length]).toEqual([
    'TURN_BUDGET',
    4 + 9,
  ])
  await command(app, '/goal resume')
  expect(app.model.requests.length).toBe(4 + 9 + 9)
})

test("Stop ends a goal's rounds, and after a restart it is there and waits for /goal resume", async () => {
  const app = await bootApp({ model: [says('', { hold: FOREVER })] })
  await app.ctx.commands.execute(app.agent, '/goal Ship')
  await expect.poll(() => app.model.requests.length).toBe(1)
  app.agent.cancel({ kind: 'user' })
  await app.dispose()
  const again = await bootApp({ scratch: app.scratch, resume: app.session.id, model: [says('Hello.')] })
  await again.send('Hi')
  expect([again.model.requests.length, (await command(again, '/goal')).text]).toEqual([
    1,
    'Goal (active, 1 round so far): Ship',
  ])
  again.model.play([update(again, 'complete'), says('Done.')])
  await command(again, '/goal resume')
  expect(promptsOf(again.model.requests[1]).at(-1)).toMatch(/^Goal, round 2/)
})

test('reminders are restored from the log, missed repeats fire once, and one can be cancelled', async () => {
  const create = when => ['schedule_create', { prompt: 'Check CI', ...when }]
  const app = await bootApp({
    model: [
      {
        calls: [
          create({ every_seconds: 300 }),
          create({ after_seconds: 9000 }),
          create({ at: '2031-01-01T10:00' }),
          create({}),
        ],
      },
      says('Set.'),
    ],
  })
  await app.send('Remind me')
  expect(app.results().slice(2)).toEqual([expect.stringMatching(/with its zone/), expect.stringMatching(/exactly one/)])
  await app.dispose()

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_700_000, shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
  const again = await bootApp({ scratch: app.scratch, resume: app.session.id, model: [says('Checked.')] })
  await expect.poll(() => again.events('turn/end').length).toBe(2)
  expect(promptsOf(again.model.requests[0]).filter(text => text.includes('is due'))).toHaveLength(1)
  expect(Date.parse(schedulesOf(again.session)[0].scheduledAt) - Date.now()).toBeGreaterThan(100_000)
  await command(again, '/schedule cancel schedule-1')
  expect((await command(again, '/schedule')).text).toMatch(/^schedule-2 at [^\n]*$/)
})

test("the session tools find this workspace's earlier sessions and what compaction hid, and no other workspace's", async () => {
  const app = await bootApp({ model: [says('The port is 8731. '.repeat(300)), says('Later.'), says('The port is 1.')] })
  await app.send('Which port?')
  await app.send('Thanks')
  await command(app, '/compact')
  expect(JSON.stringify(app.session.deriveMessages())).not.toContain('8731')
  writeFiles(app.scratch.userHome, { file: '' })
  const { agent: foreign } = await app.ctx.agents.create({ meta: { cwd: app.scratch.userHome } })
  await app.send('Elsewhere', foreign)

  const { agent } = await app.ctx.agents.create({ meta: { cwd: app.workspace } })
  app.model.play([
    calls('session_search', { query: 'The port is' }),
    request =>
      calls('session_event_read', {
        session_id: app.session.id,
        seq: Number(/seq (\d+)/.exec(lastResult(request))[1]),
        before: 50,
      }),
    calls('session_event_search', { session_id: foreign.id, query: 'port' }),
    says('Done.'),
  ])
  await app.send('Recall', agent)
  const [found, read, refused] = app.model.requests.slice(-3).map(lastResult)
  expect([found.includes(app.session.id), found.includes(foreign.id)]).toEqual([true, false])
  expect(read).toMatch(/from user\]\nWhich port\?[^]*8731/)
  expect(refused).toMatch(/no session/)
})

test('the session tools count a workspace and its worktrees as one', async () => {
  const app = await bootApp({ model: [says('The port is 8731.')] })
  await app.send('Which port?')
  const cwd = `${app.workspace}.worktrees/reins-0a1b2c`
  writeFiles(cwd, { '.git': '' })
  const { agent } = await app.ctx.agents.create({ meta: { cwd } })
  for (const [asker, other] of [
    [agent, app.agent],
    [app.agent, agent],
  ]) {
    app.model.play([calls('session_search', {}), says('Done.')])
    await app.send('Recall', asker)
    expect(lastResult(app.model.requests.at(-1))).toContain(other.id)
  }
})
