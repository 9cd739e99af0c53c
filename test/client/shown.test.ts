/** The figures and notices that a front end is given. */
import { expect, test } from 'vitest'
import { phrase } from '../../src/base/phrase.ts'
import { noticeMessage } from '../../src/session/messages.ts'
import { timelineOf } from '../../src/view/trajectory.ts'
import { calls, fails, FOREVER, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { openView } from './support.ts'

const ofKind = (ui, wanted: string) => ui.screen.items.filter(({ kind }) => kind === wanted)

test("a compaction's tokens are its own, also after a reload, and it gives one number", async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 10 }
  const summary = says('Summary.', { usage: { prompt_tokens: 7000, completion_tokens: 70 } })
  const ui = await openView({ model: [says('Long. '.repeat(1500), { usage }), says('Two.', { usage }), summary] })
  for (const text of ['First', 'Second', '/compact']) await ui.send(text)
  await ui.view.show(ui.view.sessionId)
  expect(ofKind(ui, 'turn-end').map(({ usage }) => usage.inputTokens)).toEqual([100, 100])
  await expect.poll(() => ui.screen.state.usage.total.inputTokens).toBe(7200)
  expect(timelineOf(ui.view.session).at(-1)).toMatchObject({
    steps: [{ usage: { inputTokens: 100 } }],
    compactions: [{ usage: { inputTokens: 7000, unpriced: 0 } }],
  })
  const [{ tokens }] = ofKind(ui, 'compaction')
  expect(ofKind(ui, 'command')).toMatchObject([{ status: 'success', text: '' }])
  expect(ui.view.session.last('command/done').data.text).toContain(tokens.toLocaleString('en-US'))
})

test("the meter takes a model's window as soon as it is chosen, and each turn names the model that answered", async () => {
  const ui = await openView({ model: () => says('Done.') })
  const small = 'providers: {deepseek-official: {models: {deepseek-v4-pro: {contextWindow: 50000}}}}'
  writeFiles(ui.scratch.home, { 'models.yaml': small })
  await ui.send('First')
  await expect.poll(() => ui.screen.state.usage?.contextWindow).toBeGreaterThan(100_000)
  await ui.idle()
  await ui.send('/model deepseek-official/deepseek-v4-pro')
  await expect.poll(() => ui.screen.state.usage.contextWindow).toBe(50_000)
  await ui.send('Second')
  await expect
    .poll(() => ofKind(ui, 'turn-end').map(({ models }) => models))
    .toEqual([['deepseek-flash'], ['deepseek-v4-pro']])
})

test.each([
  ['words', says('Half', { hold: FOREVER })],
  ['only the start of a call', calls('read', '{"file', { hold: FOREVER })],
])('a reply that is stopped after %s makes the total a lower bound', async (_, held) => {
  const ui = await openView({ model: [says('One.'), held] })
  await ui.send('First')
  await ui.idle()
  await ui.send('/usage')
  await ui.send('Second')
  await expect.poll(() => ui.screen.items.some(({ live, status }) => live || status === 'streaming')).toBe(true)
  await ui.view.conversation.stop()
  await ui.idle()
  await ui.send('/usage')
  await expect.poll(() => ofKind(ui, 'command').map(({ text }) => text.includes('≥ $'))).toEqual([false, true])
})

test('a session opens with its prompt alone, and a failure counts as solved once a model has answered', async () => {
  const ui = await openView({ model: [fails(401, 'No'), fails(401, 'No'), says('Done.')] })
  await ui.send('First')
  await ui.idle()
  await ui.view.conversation.retry()
  await expect.poll(() => ofKind(ui, 'turn-end').map(({ solved }) => solved)).toEqual([undefined, undefined])
  expect(ui.screen.items.slice(0, 2).map(({ kind }) => kind)).toEqual(['prompt', 'turn-end'])
  await ui.view.conversation.retry()
  await expect.poll(() => ofKind(ui, 'turn-end').map(({ solved }) => solved)).toEqual([true, true, undefined])
})

test('a notice to an idle session shows at once, and not again when the model gets it', async () => {
  const ui = await openView({ model: () => says('Done.') })
  await ui.send('First')
  await ui.idle()
  const { agent } = ui.view
  const notice = noticeMessage('sandbox', phrase('Serving {0}', 'http://localhost:3000'), 'It serves on port 3000.')
  await ui.ctx.sessions.write(agent.session, () => agent.inject(notice))
  await expect.poll(() => ui.screen.items.at(-1)).toMatchObject({ kind: 'context', text: 'It serves on port 3000.' })
  await ui.send('Second')
  await expect.poll(() => ofKind(ui, 'turn-end')).toHaveLength(2)
  expect([ofKind(ui, 'context').length, ui.sent()]).toEqual([1, expect.stringContaining('It serves')])
})

test('a fork has a title of its own', async () => {
  const ui = await openView({ model: () => says('Done.') })
  await ui.send('First')
  await ui.idle()
  await ui.ctx.sessionTitle.rename(ui.view.session, 'Cart total')
  for (const title of ['Fork: Cart total', 'Fork 2: Cart total']) {
    await ui.view.show((await ui.ctx.sessionTransfer.fork(ui.view.sessionId)).id)
    expect(ui.view.session.last('session/title').data.title).toBe(title)
  }
})

test('a subagent that asks for approval is shown as waiting, and a denial does not read as an order', async () => {
  const ui = await openView({
    files: { '.env': 'A=1' },
    model: [
      calls('subagent', { description: 'Look', prompt: 'Read the settings.' }),
      calls('read', { file_path: '.env' }),
      says('Could not', { hold: FOREVER }),
    ],
  })
  await ui.send('Delegate')
  await expect.poll(() => ui.screen.state.children).toMatchObject([{ waiting: true }])
  const [{ id: child }] = ui.screen.state.children
  const [ask] = ui.screen.state.asks
  await ui.view.show(child)
  expect(ui.screen.state).toMatchObject({ running: true, waiting: true })
  ui.view.asks.approve(ask.id, { outcome: 'rejected', feedback: 'Private.' })
  await ui.see('Could not')
  expect(ui.screen.state.waiting).toBe(false)
  expect(ui.model.requests.at(-1).messages.at(-1).content).toMatch(
    /^Error: This call was not approved\..* The request was: "Read .*" The answer was: Private\.$/,
  )
})

test('a broken skill is named with its reason, until it is mended, and its command reaches no model', async () => {
  const path = '.claude/skills/tidy/SKILL.md'
  const ui = await openView({ files: { [path]: '---\n- a\n---\nBody.' } })
  await expect.poll(() => ui.screen.state.brokenSkills).toEqual([expect.stringMatching(/SKILL\.md: its front matter/)])
  await ui.send('/tidy this')
  await expect
    .poll(() => ui.screen.items)
    .toMatchObject([{ status: 'error', text: expect.stringContaining('front matter') }])
  writeFiles(ui.workspace, { [path]: '---\ndescription: Tidies\n---\nBody.' })
  ui.view.focused()
  await expect.poll(() => ui.screen.state.brokenSkills).toEqual([])
  expect(ui.model.requests).toEqual([])
})

test('once a key is set, a prompt typed into the demo starts a real session', async () => {
  const ui = await openView({ env: { DEEPSEEK_API_KEY: undefined }, model: [says('Real.')] })
  const { session } = await ui.view.conversation.open()
  await ui.ctx.sessions.write(session, () => session.append('reins/model', { provider: 'replay', model: 'demo' }))
  await ui.ctx.credentials.set('DEEPSEEK_API_KEY', 'test-key')
  await ui.send('Hello')
  await expect.poll(ui.said).toEqual(['Hello', 'Real.'])
  expect(ui.view.sessionId).not.toBe(session.id)
})
