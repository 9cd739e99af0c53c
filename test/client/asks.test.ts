import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { routeAsks } from '../../src/client/asks.ts'
import { byPrompt, lastResult } from '../support/agents.ts'
import { bootApp } from '../support/app.ts'
import { calls, says } from '../support/model.ts'
import { openView } from './support.ts'

test('asks of one session are shown in turn, a withdrawn one is taken down or never shown, and other sessions do not wait', async () => {
  const { ctx, agent } = await bootApp()
  const shown = []
  const replies = {}
  const show = name => new Promise(resolve => (replies[shown[shown.push(name) - 1]] = resolve))
  routeAsks(ctx, { approve: ({ id }) => show(id), answer: ({ questions }) => show(questions[0].id) })
  await expect.poll(() => ctx.userQuestions.available).toBe(true)
  const [first, second, kept] = [new AbortController(), new AbortController(), new AbortController()]
  const approval = (id, { signal }, rootSessionId = agent.id) =>
    agent.events.waterfall('approval/request', { id, agent, rootSessionId, signal }, async () => ({}))
  const answers = [
    approval('first', first),
    approval('second', second),
    ctx.userQuestions.ask({ agent, questions: [{ id: 'question', question: 'Which?' }], signal: kept.signal }),
    approval('last', kept),
    approval('elsewhere', kept, 'other'),
  ]
  await setImmediate()
  expect(shown).toEqual(['first', 'elsewhere'])
  second.abort()
  expect(await answers[1]).toEqual({ outcome: 'cancelled' })
  first.abort()
  await setImmediate()
  expect(shown.slice(2)).toEqual(['question'])
  replies.question([{ id: 'question', selected: ['This'] }])
  await setImmediate()
  replies.last({ outcome: 'rejected' })
  replies.elsewhere({ outcome: 'allowed-once' })
  expect(await Promise.all(answers)).toMatchObject([
    { outcome: 'cancelled' },
    { outcome: 'cancelled' },
    [{ selected: ['This'] }],
    { outcome: 'rejected' },
    { outcome: 'allowed-once' },
  ])
})

test("a view shows its subagents' approvals together, finds them again, and each answer reaches its asker", async () => {
  const heard = {}
  const child = name => [
    calls('read', { file_path: '../outside/.env' }),
    request => {
      heard[name] = lastResult(request)
      return says('Looked.')
    },
  ]
  const both = { calls: ['One', 'Two'].map(prompt => ['subagent', { description: prompt, prompt }]) }
  const ui = await openView({
    files: { '../outside/.env': 'MODE=sample' },
    model: byPrompt({ Go: [both, says('Done.')], One: child('One'), Two: child('Two') }),
  })
  await ui.send('Go')
  await expect.poll(() => ui.screen.state.asks.length).toBe(2)
  ui.screen.state = {}
  await ui.view.connect()
  const idOf = name => ui.screen.state.asks.find(({ subagent }) => subagent === name).id
  expect([...ui.view.asks.waiting]).toEqual([ui.view.sessionId])
  ui.view.asks.answer(idOf('One'), [])
  ui.view.asks.approve(idOf('Two'), { outcome: 'rejected', feedback: 'Not that one' })
  ui.view.asks.approve(idOf('One'), { outcome: 'allowed-once' })
  await ui.see('Done.')
  expect(heard).toEqual({ One: expect.stringContaining('MODE='), Two: expect.stringContaining('Not that one') })
  await expect.poll(() => ui.screen.state.asks).toEqual([])
})

test('stop takes an open approval down', async () => {
  const ui = await openView({ model: [calls('write', { file_path: '../outside.txt', content: 'new' })] })
  await ui.send('Go')
  await expect.poll(() => ui.screen.state.asks).toMatchObject([{ kind: 'approval', diffs: [{ added: 1 }] }])
  await ui.view.conversation.stop()
  await expect.poll(() => ui.screen.state).toMatchObject({ asks: [], running: false })
})
