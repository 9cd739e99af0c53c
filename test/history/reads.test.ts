import { expect, test } from 'vitest'
import { userMessage } from '../../src/session/messages.ts'
import { bootApp } from '../support/app.ts'
import { addTurn, storeSession } from './logs.ts'

test('sessions are filtered and traced across live and stored ones', async () => {
  const { ctx, session } = await bootApp()
  const { header } = await storeSession(ctx, { id: 'a', parentSession: 'lost' }, 'One')
  await storeSession(ctx, { id: 'b', parentSession: 'a' }, 'Two')
  await storeSession(ctx, { id: 'c', parentSession: 'b' }, 'Three')
  const ids = async (filter: object) => (await ctx.sessionQuery.filterSessions(filter)).map(record => record.header.id)
  expect(await ids({ availability: 'persisted' })).toEqual(['c', 'b', 'a'])
  expect(await ids({ availability: 'live', parent: null })).toEqual([session.id])
  expect(await ids({ parent: 'a' })).toEqual(['b'])
  expect(await ids({ ids: ['a', 'c'], createdAt: { to: header.createdAt } })).toEqual(['a'])
  expect(await ctx.sessionQuery.traceSession('b')).toMatchObject({
    ancestors: [{ header: { id: 'a' } }],
    missingParent: 'lost',
    children: [{ session: { header: { id: 'c' } }, children: [] }],
  })
  await expect(ctx.sessionQuery.readSession('nope')).rejects.toMatchObject({ code: 'SESSION_NOT_FOUND' })
})

test('events are current, shadowed or log-only, and replacements can be followed', async () => {
  const { ctx, session } = await bootApp()
  const query = ctx.sessionQuery
  const replace = (text: string, seqs: number[]) =>
    session.append('user/message', userMessage(text, { kind: 'plugin', plugin: 'test' }), {
      surfaceOp: { op: 'replace', start: seqs[0], end: seqs.at(-1)! },
      sourceEventSeqs: seqs,
    }).seq
  const [prompt, reply, summary, shorter] = await ctx.sessions.write(session, () => {
    addTurn(session, { prompt: 'An apple', reply: 'A pear' })
    const seqs = session.surface.map(({ seq }) => seq)
    const first = replace('Apple, pear', seqs)
    return [...seqs, first, replace('Fruit', [first])]
  })
  expect(await query.readTitle(session.id)).toBe('An apple')
  expect(await query.readSurface(session.id)).toMatchObject([{ seq: shorter }])
  expect(await query.listEvents(session.id)).toHaveLength(session.length)
  expect(
    await query.filterEvents(session.id, { text: 'APPLE', surface: 'shadowed', seq: { from: reply } }),
  ).toMatchObject([{ event: { seq: summary } }])
  expect((await query.readEvent(session.id, prompt, { before: 1, after: 1 })).map(({ surface }) => surface)).toEqual([
    'log-only',
    'shadowed',
    'shadowed',
  ])
  expect(await query.traceEvent(session.id, prompt)).toMatchObject({
    sources: [],
    derived: [summary],
    replaces: [],
    replacedBy: [summary, shorter],
  })
  expect(await query.traceEvent(session.id, summary)).toMatchObject({
    sources: [prompt, reply],
    replaces: [prompt, reply],
    replacedBy: [shorter],
  })
  await expect(query.readEvent(session.id, prompt, { after: 51 })).rejects.toThrow('0 to 50')
  await expect(query.traceEvent(session.id, 999)).rejects.toMatchObject({ code: 'EVENT_NOT_FOUND' })
})
