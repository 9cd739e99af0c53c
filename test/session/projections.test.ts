import { expect, test } from 'vitest'
import * as z from 'zod/mini'
import type { ProjectionChange, ProjectionDefinition } from '../../src/session/projections/service.ts'
import { bootApp, says } from '../support/app.ts'

const counter = (
  key: string,
  type: string,
  more: Partial<ProjectionDefinition<{ count: number }, number>> = {},
): ProjectionDefinition<{ count: number }, number> => ({
  key,
  schema: z.number(),
  stateVersion: 1,
  init: () => ({ count: 0 }),
  apply: (state, event) => (event.type === type ? { count: state.count + 1 } : state),
  view: ({ count }) => count,
  ...more,
})

test('every value of a snapshot reflects the same event, however late its unit came', async () => {
  const { ctx, session, send } = await bootApp({ model: () => says('one two three four') })
  ctx.sessionProjections.register(counter('turns', 'turn/end'))
  expect(ctx.sessionProjections.snapshot(ctx.sessions.create())).toMatchObject({
    asOfSeq: -1,
    values: { turns: 0, title: null },
  })
  await send('Count')
  const remove = ctx.sessionProjections.register(counter('chunks', 'assistant/chunk'))
  const chunks = session.events.filter(({ type }) => type === 'assistant/chunk').length
  expect(ctx.sessionProjections.snapshot(session, ['turns', 'chunks'])).toEqual({
    asOfSeq: session.length - 1,
    values: { turns: 1, chunks },
  })
  expect(() => ctx.sessionProjections.register(counter('chunks', 'x'))).toThrow(/already registered/)
  remove()
  expect(ctx.sessionProjections.snapshot(session).values).not.toHaveProperty('chunks')
})

test('a unit sees each event once, and only the types it names', async () => {
  const { ctx, session, send } = await bootApp({ model: () => says('one two three four') })
  const seen: string[] = []
  ctx.sessionProjections.register(
    counter('spy', '', { events: ['turn/end'], apply: (state, { type }) => (seen.push(type), state) }),
  )
  for (const prompt of ['a', 'b']) {
    await send(prompt)
    ctx.sessionProjections.snapshot(session)
  }
  expect(seen).toEqual(['turn/end', 'turn/end'])
})

test('listeners hear of a new state and of nothing else', async () => {
  const { ctx, session, send } = await bootApp({ model: () => says('Done.') })
  ctx.sessionProjections.register(counter('turns', 'turn/end'))
  await send('Before anyone listens')
  const heard: ProjectionChange[][] = [[], []]
  const stops = heard.map(changes =>
    ctx.sessionProjections.onChanged(change => {
      if (change.key === 'turns') changes.push(change)
    }),
  )
  await send('Heard')
  const change = { session, key: 'turns', value: 2, seq: session.last('turn/end')?.seq }
  for (const stop of stops) stop()
  await send('Unheard')
  expect(heard).toEqual([[change], [change]])
})

test.each([
  [
    'throws',
    {
      apply: () => {
        throw new Error('Oops')
      },
    },
  ],
  ['breaks its schema', { view: () => 'text' as never }],
  ['is asynchronous', { schema: z.any(), view: async () => 1 } as never],
])('a unit that %s is reported once, and harms neither the turn nor the others', async (_, fault) => {
  const { ctx, session, send, logged } = await bootApp({ model: [says('Done.')] })
  ctx.sessionProjections.register(counter('bad', 'turn/end', fault))
  ctx.sessionProjections.register(counter('good', 'turn/end'))
  ctx.sessionProjections.onChanged(() => {})
  expect(await send('Go')).toEqual({ kind: 'completed' })
  expect(ctx.sessionProjections.snapshot(session, ['good', 'bad']).values).toEqual({ good: 1 })
  expect(logged.filter(line => line.includes('"bad"'))).toHaveLength(1)
})
