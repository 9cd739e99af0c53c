import { expect, test } from 'vitest'
import { calls, says } from '../support/app.ts'
import { bootReview } from './support.ts'

test('changes decided while the session runs in a terminal are logged once it is free, and the model hears of the undo', async () => {
  const window = await bootReview({ patches: [{ id: 'session-title-llm', disabled: true }] })
  await window.turn(
    'Write both',
    ['kept.txt', 'undone.txt'].map(name => calls('write', { file_path: name, content: 'one\n' })),
  )
  const reply = Promise.withResolvers<void>()
  const terminal = await bootReview({
    terminal: true,
    scratch: window.scratch,
    resume: window.session.id,
    model: [says('Busy.', { hold: reply.promise })],
  })
  await terminal.start('Meanwhile')
  await window.review.keep({ path: window.path('kept.txt') })
  await window.review.undo({ path: window.path('undone.txt') }, 'Not wanted')
  expect([window.review.pending(), window.bytes('undone.txt')]).toEqual([[], undefined])

  reply.resolve()
  await expect
    .poll(() => window.events('reins/review-decision').map(({ verdict }) => verdict))
    .toEqual(['keep', 'undo'])
  expect(window.events('reins/review-state').slice(-2)).toEqual(
    ['kept.txt', 'undone.txt'].map(name => ({ files: { [window.path(name)]: null } })),
  )
  terminal.model.play([says('Noted.')])
  expect(await terminal.send('And now')).toEqual({ kind: 'completed' })
  expect(terminal.model.bodies.at(-1)).toContain('Not wanted')
  expect(await window.ctx.sessionPersistence.list()).toHaveLength(1)
})

test.each(["the terminal's next turn", 'the window, when it opens again'])(
  "an undo whose window closed during the terminal's turn is logged once, by %s",
  async by => {
    const patches = [{ id: 'session-title-llm', disabled: true }]
    const window = await bootReview({ patches })
    await window.turn('Write it', [calls('write', { file_path: 'a.txt', content: 'one\n' })])
    const reply = Promise.withResolvers<void>()
    const terminal = await bootReview({
      terminal: true,
      scratch: window.scratch,
      resume: window.session.id,
      model: [says('Busy.', { hold: reply.promise })],
    })
    await terminal.start('Meanwhile')
    await window.review.undo({}, 'Not wanted')
    await window.dispose()
    reply.resolve()
    await terminal.agent.whenIdle()

    if (by.includes('window')) {
      const reopened = await bootReview({ patches, scratch: window.scratch })
      await expect
        .poll(async () => (await reopened.ctx.sessionPersistence.readRaw(window.session.id))?.content)
        .toContain('Not wanted')
    }
    for (const prompt of ['And now', 'And then']) await terminal.turn(prompt, [])
    expect(terminal.model.bodies.at(-2)).toContain('Not wanted')
    expect(terminal.events('reins/review-decision')).toHaveLength(1)
    expect(terminal.events('reins/review-state').at(-1)).toEqual({ files: { [window.path('a.txt')]: null } })
  },
)
