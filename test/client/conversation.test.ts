import { expect, test } from 'vitest'
import { calls, fails, FOREVER, says } from '../support/model.ts'
import { openView } from './support.ts'

const SKILL = {
  '.claude/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies code\n---\nRemove what is unused.\n',
}
const NOTE = { kind: 'text', label: 'note', text: 'A note' }

test('the first send creates the session, once, and in the mode that was chosen before', async () => {
  const ui = await openView({ model: [says('One.'), says('Two.')] })
  ui.view.drafts.set(undefined, { text: 'First', chips: [] })
  await ui.view.setPlan(true)
  await expect.poll(() => ui.screen.state.plan).toBe(true)
  const before = ui.ctx.agents.list().length
  await Promise.all([ui.send('First'), ui.send('Second')])
  await expect.poll(ui.said).toEqual(['First', 'One.', 'Second', 'Two.'])
  expect(ui.ctx.agents.list()).toHaveLength(before + 1)
  expect(ui.screen).toMatchObject({ sessionId: ui.view.agent.id, draft: undefined, state: { plan: true } })
  expect([ui.view.drafts.get(undefined).text, ui.view.drafts.history]).toEqual(['', ['First', 'Second']])
})

test('with no usable model a prompt is held and no session is made, but a command runs', async () => {
  const ui = await openView({ env: { DEEPSEEK_API_KEY: undefined } })
  expect([await ui.send('Hello'), ui.view.sessionId]).toEqual(['held', undefined])
  expect(await ui.send('/usage')).toBe('sent')
  await expect.poll(() => ui.screen.items).toMatchObject([{ kind: 'command', status: 'success' }])
})

test('while a turn runs, messages are queued, edited, removed and steered; stop keeps the queue until it is released', async () => {
  const reply = Promise.withResolvers()
  const ui = await openView({
    model: [
      calls('glob', { pattern: '*.md' }, { hold: reply.promise }),
      says('Half', { hold: FOREVER }),
      says('Served.'),
    ],
  })
  await ui.send('Begin')
  await expect.poll(() => ui.model.requests.length).toBe(1)
  await ui.send('Drop me')
  await ui.send('Second', [NOTE])
  await ui.send('Go right')
  await ui.send('Go left', [], true)
  await expect.poll(ui.queue).toEqual(['steering: Go left', 'Drop me', 'Second', 'Go right'])
  const [, dropped, second, right] = ui.screen.state.queue.map(({ id }) => id)
  const { conversation } = ui.view
  await conversation.removeQueued(dropped)
  const edited = await conversation.editQueued(second, 'Second, edited')
  await conversation.steerQueued(right)
  await expect.poll(ui.queue).toEqual(['steering: Go left', 'steering: Go right', 'Second, edited'])
  reply.resolve()
  await ui.see('Half')
  expect(ui.sent()).toMatch(/Go left\s+Go right/)

  await conversation.stop()
  await expect.poll(() => ui.screen.state.running).toBe(false)
  expect(ui.queue()).toEqual(['Second, edited'])
  await ui.view.releaseQueue()
  await ui.see('Served.')
  expect(ui.sent()).toMatch(/Second, edited[^]*A note/)
  expect(ui.sent()).not.toContain('Drop me')
  await expect(conversation.editQueued(edited, 'Too late')).rejects.toThrow('already been sent')
})

test('with nothing queued, retry goes on after a failure and after a reply that was cut off', async () => {
  const ui = await openView({
    model: [fails(401, 'Invalid key'), says('Cut', { finish: 'length' }), says('Finished.')],
  })
  await ui.send('Try this')
  for (const kind of ['error', 'max-tokens']) {
    await ui.idle()
    await expect.poll(() => ui.screen.items.at(-1).reason?.kind).toBe(kind)
    await ui.view.conversation.retry()
  }
  await ui.see('Finished.')
  expect(ui.sent()).toMatch(/Try this[^]*Go on from where it stopped/)
})

test('attachments go with a skill, and stay behind after a command that sends nothing', async () => {
  const ui = await openView({ files: SKILL, model: [says('Tidied.')] })
  expect(await ui.send('/usage', [NOTE])).toBe('text-only')
  expect(await ui.send('/tidy this', [NOTE])).toBe('sent')
  await ui.see('Tidied.')
  expect(ui.sent()).toMatch(/\/tidy this\s+<attachment name="note">\nA note[^]*Remove what is unused/)
})

test('stop ends a slash command that is still running', async () => {
  const ui = await openView()
  const run = ({ signal }) => new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))
  ui.ctx.commands.register({ name: 'slow', description: 'Waits', run })
  const sent = ui.send('/slow')
  await expect.poll(() => ui.screen.items).toMatchObject([{ kind: 'command' }])
  await ui.view.conversation.stop()
  await sent
  await expect.poll(() => ui.screen.items).toMatchObject([{ status: 'error' }])
})

test('an edited prompt goes on in a fork with its attachments, and the session stays as it was', async () => {
  const ui = await openView({ model: [says('One.'), says('Two.'), says('Three.')] })
  await ui.send('First')
  await ui.send('Wrong', [NOTE])
  await ui.see('Two.')
  await ui.idle()
  const source = ui.view.sessionId
  await ui.view.resend(ui.promptSeq('Wrong'), 'Right')
  await expect.poll(ui.said).toEqual(['First', 'One.', 'Right', 'Three.'])
  expect(ui.sent()).toMatch(/First[^]*One\.[^]*Right[^]*A note/)
  expect(ui.sent()).not.toContain('Wrong')
  expect(ui.view.session.header.parentSession).toBe(source)
  await ui.view.show(source)
  expect(ui.said()).toEqual(['First', 'One.', 'Wrong', 'Two.'])
  await expect(ui.view.resend(0, 'No prompt')).rejects.toThrow('has not reached the model')
})

test('rewind stops the turn, restores the files, and gives a fork with the prompt that it lacks', async () => {
  const ui = await openView({
    files: { 'a.txt': 'old\n' },
    model: [
      says('One.'),
      calls('read', { file_path: 'a.txt' }),
      calls('write', { file_path: 'a.txt', content: 'new\n' }),
      says('Still going', { hold: FOREVER }),
    ],
  })
  await ui.send('First')
  await ui.send('Change it', [NOTE])
  await ui.see('Still going')
  expect(ui.readDisk('a.txt')).toBe('new\n')
  const { fork } = await ui.view.conversation.rewind(ui.promptSeq('Change it'), { files: true, conversation: true })
  expect([ui.readDisk('a.txt'), ui.view.agent.status]).toEqual(['old\n', 'idle'])
  expect(fork.prompts).toMatchObject([[{ text: 'Change it' }, { text: expect.stringContaining('A note') }]])
  await ui.view.show(fork.id)
  expect(ui.said()).toEqual(['First', 'One.'])
})

test('a stored session is shown with its draft and is not resumed, and one that is missing says so', async () => {
  const first = await openView({ model: [says('One.')] })
  await first.send('First')
  await first.idle()
  const id = first.view.sessionId
  await first.dispose()
  const ui = await openView({ scratch: first.scratch })
  ui.view.drafts.set(id, { text: 'Unsent', chips: [] })
  await ui.view.show(id)
  expect([ui.said(), ui.screen.draft.text, ui.view.agent]).toEqual([['First', 'One.'], 'Unsent', undefined])
  await ui.view.show('missing')
  expect(ui.screen.state.readOnly).toMatchObject({ why: 'unreadable' })
})

test('invalid arguments and a server that has gone each say what is wrong', async () => {
  const ui = await openView({ model: [calls('read', { offset: 'first' }), says('I will mend that.')] })
  const shown = () => JSON.stringify(ui.screen.items)
  await ui.send('Read badly.')
  await ui.see('I will mend that.')
  expect(ui.screen.items.find(({ kind }) => kind === 'tool').text).toContain('file_path')
  await ui.idle()
  await ui.model.close()
  await ui.send('Anyone there?')
  await expect.poll(shown).toContain(new URL(ui.model.url).host)
  expect(ui.said()).toContain('Anyone there?')
})

test('compaction shows as a summary, under the messages that it stands for', async () => {
  const long = 'A long answer. '.repeat(500)
  const ui = await openView({ model: [says(long), says('Two.'), says('A short summary.')] })
  await ui.send('First')
  await ui.send('Second')
  await ui.see('Two.')
  await ui.idle()
  await ui.send('/compact')
  await expect.poll(() => ui.screen.items.find(({ kind }) => kind === 'compaction')?.text).toContain('A short summary.')
  expect(ui.said()).toEqual(['First', long, 'Second', 'Two.'])
})
