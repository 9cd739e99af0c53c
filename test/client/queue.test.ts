import { expect, test } from 'vitest'
import { fails, FOREVER, says } from '../support/model.ts'
import { history, openView } from './support.ts'

const paused = ({ screen }) => screen.state.queue.filter(({ paused }) => paused).map(({ text }) => text)

/** A turn has begun and was stopped, with these messages waiting. */
async function stopped(queued: string[], steering: string[] = []) {
  const ui = await openView({ model: [says('Half', { hold: FOREVER })] })
  await ui.send('Work')
  await ui.see('Half')
  ui.model.play(() => says('Done.'))
  for (const text of steering) await ui.send(text, [], true)
  for (const text of queued) await ui.send(text)
  await ui.view.conversation.stop()
  await ui.idle()
  await expect.poll(() => paused(ui)).toEqual([...steering, ...queued])
  return ui
}

test.each([
  ['fails', fails(404, 'Gone')],
  ['reaches the output limit', says('Cut', { finish: 'length' })],
])('after a turn that %s the queue waits, and going on finishes the work first', async (_, ending) => {
  const queued = Promise.withResolvers()
  const ui = await openView({ model: [() => queued.promise.then(() => ending), says('Finished.'), says('Committed.')] })
  await ui.send('Work')
  await ui.send('When done, commit')
  queued.resolve()
  await ui.idle()
  await expect.poll(() => paused(ui)).toEqual(['When done, commit'])
  await ui.view.conversation.retry()
  await ui.see('Committed.')
  expect(history(ui)).toEqual(['Work', '(continue)', 'When done, commit'])
})

test('Continue after a stop takes the steering along, and the queue follows', async () => {
  const ui = await stopped(['Commit'], ['Go left'])
  await ui.view.conversation.retry()
  await ui.idle()
  expect(history(ui)).toEqual(['Work', 'Go left', '(continue)', 'Commit'])
  expect(ui.model.requests).toHaveLength(3)
})

test('a correction runs ahead of what was stopped, which waits until it is released, also if the correction is tried again', async () => {
  const ui = await stopped(['Commit', 'Push'], ['Go left'])
  ui.model.play([fails(404, 'Gone'), says('Undone.'), says('Committed.'), says('Pushed.')])
  await ui.send('No wait, undo that')
  await ui.idle()
  await ui.view.conversation.retry()
  await ui.idle()
  expect(history(ui)).toEqual(['Work', 'No wait, undo that', '(continue)'])
  await expect.poll(() => paused(ui)).toEqual(['Go left', 'Commit', 'Push'])
  expect(ui.view.conversation.paused).toHaveLength(3)
  await ui.view.releaseQueue()
  await ui.idle()
  expect(history(ui).slice(3)).toEqual(['Go left', 'Commit', 'Push'])
})

test.each(['Second', 'Go left'])('Run now on "%s" runs that message and nothing else', async text => {
  const ui = await stopped(['First', 'Second'], ['Go left'])
  await ui.view.conversation.runQueued(ui.screen.state.queue.find(queued => queued.text === text).id)
  await ui.idle()
  expect(history(ui)).toEqual(['Work', text])
  await expect.poll(() => paused(ui)).toEqual(['Go left', 'First', 'Second'].filter(other => other !== text))
})

test('a prompt that was stopped before it reached the model is what Continue runs', async () => {
  const ui = await openView({ model: [says('Done.')] })
  const unhook = ui.ctx.on('agent/pre-step', (_event, next) => ui.view.conversation.stop().then(next))
  await ui.send('Work')
  await ui.idle()
  unhook()
  await ui.view.conversation.retry()
  await ui.see('Done.')
  expect(history(ui)).toEqual(['Work'])
})

test('a message that is slow to prepare keeps its place', async () => {
  const ui = await openView({ files: { 'a.txt': 'A' }, model: () => says('Done.') })
  await Promise.all([ui.send('Read @a.txt'), ui.send('Second')])
  await ui.idle()
  expect(history(ui)).toEqual(['Read @a.txt', 'Second'])
})

test('/compact during a turn runs in its place in the queue, and Stop withdraws it', async () => {
  const gate = Promise.withResolvers()
  const long = 'A long answer. '.repeat(500)
  const ui = await openView({
    model: [says(long, { hold: gate.promise }), says('Two.'), says('Summary.'), says('Half', { hold: FOREVER })],
  })
  await ui.send('First')
  await ui.send('Before')
  const compacted = ui.send('/compact')
  await ui.send('After')
  gate.resolve()
  await compacted
  await ui.see('Half')
  const shown = ui.screen.items.filter(({ kind }) => kind === 'prompt' || kind === 'compaction')
  expect(shown.map(({ text }) => text)).toEqual(['First', 'Before', expect.stringContaining('Summary.'), 'After'])

  const withdrawn = ui.send('/compact')
  await expect.poll(() => ui.screen.items.at(-1)).toMatchObject({ kind: 'command', status: 'running' })
  await ui.view.conversation.stop()
  await withdrawn
  await ui.idle()
  expect(ui.view.session.ofType('compaction/start')).toHaveLength(1)
})

test('a mistyped command is refused with the nearest name, and a prompt may begin with a path', async () => {
  const ui = await openView({ model: () => says('Done.') })
  await expect(ui.send('/compcat')).rejects.toThrow('There is no command /compcat. Did you mean /compact?')
  await expect(ui.send('/compcat keep the plan')).rejects.toThrow('Did you mean /compact?')
  await expect(ui.send('/frobnicate')).rejects.toThrow('/help lists them.')
  expect(ui.view.sessionId).toBeUndefined()
  for (const text of ['/tmp is full', '/usr/bin/env']) await ui.send(text)
  await ui.idle()
  expect(history(ui)).toEqual(['/tmp is full', '/usr/bin/env'])
})

test('/help lists the commands, /model chooses one, and /clear starts a new session', async () => {
  const ui = await openView({ model: () => says('Done.') })
  let picks = 0
  ui.view.display.pickModel = () => picks++
  expect((await ui.view.conversation.commands()).map(({ name }) => name)).toEqual(
    expect.arrayContaining(['clear', 'help', 'model']),
  )
  await ui.send('/model')
  expect([picks, ui.view.sessionId]).toEqual([1, undefined])
  await ui.send('/help')
  await expect.poll(() => ui.screen.items[0]?.text).toMatch(/^\/compact \[what to keep\] · Summarise[^]*^\/usage · /m)
  await ui.send('/model deepseek-official/deepseek-v4-pro')
  await ui.send('Hello')
  await ui.see('Done.')
  expect(ui.model.requests[0].model).toBe('deepseek-v4-pro')
  await ui.send('/clear')
  expect(ui.screen).toMatchObject({ sessionId: null, items: [] })
})

test("a user's own /clear and /help win", async () => {
  const files = { '.claude/commands/clear.md': 'Clear the cache.', '.claude/commands/help.md': 'Help me.' }
  const ui = await openView({ files, model: () => says('Done.') })
  for (const line of ['/clear', '/help']) await ui.send(line)
  await ui.idle()
  expect(history(ui)).toEqual(['Clear the cache.', 'Help me.'])
})
