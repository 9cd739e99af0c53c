import { expect, test } from 'vitest'
import { expandEntry } from '../../src/session/entries.ts'
import { says, type TestApp } from '../support/app.ts'
import { bootApp } from './support.ts'

const CHANGES: [string, (app: TestApp) => Promise<unknown>][] = [
  ['session/title', ({ ctx, session }) => ctx.sessionTitle.rename(session, 'Named here')],
  ['session/title', ({ ctx, session }) => ctx.sessionTitle.refresh(session)],
  [
    'reins/model',
    ({ ctx, session }) =>
      ctx.agentDefaultModel.select({ provider: 'deepseek-official', model: 'deepseek-v4-pro' }, session),
  ],
]

test('a title or a model chosen in a window that is behind follows what the terminal wrote, and is refused during its turn', async () => {
  const window = await bootApp({ model: [says('One.')] })
  await window.send('First.')
  const terminal = await bootApp({ scratch: window.scratch, resume: window.session.id, model: () => says('More.') })
  for (const [type, change] of CHANGES) {
    await terminal.send('Meanwhile.')
    await change(window)
    expect(window.session.entries.at(-1)?.type).toBe(type)
  }
  const reply = Promise.withResolvers<void>()
  terminal.model.play([says('Last.', { hold: reply.promise })])
  await terminal.start('Busy.')
  await Promise.all(CHANGES.map(([, change]) => expect(change(window)).rejects.toThrow('running in a terminal')))
  reply.resolve()
  await terminal.agent.whenIdle()

  expect([terminal.model.requests.at(-1)?.model, terminal.events('session/title').map(({ title }) => title)]).toEqual([
    'deepseek-v4-pro',
    ['First.', 'Named here', 'First.'],
  ])
  await window.dispose()
  const { sessionPersistence: persistence } = (await bootApp({ scratch: window.scratch })).ctx
  expect(await persistence.list()).toHaveLength(1)
  expect((await persistence.readFrom(window.session.id, 0)).flatMap(expandEntry)).toEqual(terminal.session.events)
})
