/** What every persistence backend promises. */
import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { phrase } from '../../src/base/phrase.ts'
import { noticeMessage, userMessage } from '../../src/session/messages.ts'
import { expandEntry } from '../../src/session/entries.ts'
import type { InspectedSession } from '../../src/storage/service.ts'
import { calls, FOREVER, says, type AppOptions } from '../support/app.ts'
import { afterCrash, BACKENDS, bootApp, headerOf, parseLines, sampleEntries } from './support.ts'

const named = (title: string) => ({ title, messageSeqs: [], source: { kind: 'user' as const } })

describe.each(Object.entries(BACKENDS))('%s', (backend, patches) => {
  const boot = async (options: AppOptions = {}) => {
    const app = await bootApp({ ...options, patches })
    return { ...app, persistence: app.ctx.sessionPersistence, id: app.session.id }
  }

  test('stores what is appended, in order, and refuses gaps, unknown ids and taken ids', async () => {
    const { persistence, scratch } = await boot()
    const entries = sampleEntries(2)
    await persistence.create(headerOf('a/b'))
    expect(await persistence.list()).toEqual([])
    await expect(persistence.create(headerOf('a/b'))).rejects.toMatchObject({ code: 'SESSION_ALREADY_EXISTS' })
    await Promise.all([persistence.append('a/b', entries.slice(0, 4)), persistence.append('a/b', entries.slice(4, 6))])
    const [before] = await persistence.listSnapshots()
    await expect(persistence.append('a/b', entries.slice(7))).rejects.toMatchObject({ code: 'SESSION_INVALID' })
    await persistence.append('a/b', entries.slice(6))

    const other = (await boot({ scratch })).persistence
    const events = entries.flatMap(expandEntry)
    expect(await other.load('a/b')).toEqual({ meta: headerOf('a/b'), events })
    expect((await other.readFrom('a/b', 5)).flatMap(expandEntry)).toEqual(events.slice(5))
    expect(parseLines((await other.readRaw('a/b'))!.content)).toEqual([
      { type: 'session', ...headerOf('a/b') },
      ...entries,
    ])
    expect((await other.listRevisions()).get('a/b')).not.toBe(before.revision)
    expect(other.locate(headerOf('a/b'))?.path).toBe(backend === 'sqlite' ? undefined : before.path)
    await expect(other.create(headerOf('a/b', { cwd: '/elsewhere' }))).rejects.toMatchObject({
      code: 'SESSION_ALREADY_EXISTS',
    })
    await expect(other.inspect('nobody')).rejects.toMatchObject({ code: 'SESSION_NOT_FOUND' })
    expect(await other.readRaw('nobody')).toBeUndefined()
  })

  test('a skim gives the types asked for, and then only what is new', async () => {
    const { persistence } = await boot()
    const entries = sampleEntries(2)
    await persistence.create(headerOf('s'))
    await persistence.append('s', entries.slice(0, 9))
    const first = (await persistence.skim('s', { types: ['turn/end'] }))!
    expect(first).toMatchObject({ restarted: true, length: 13, events: [{ seq: 12 }] })
    await persistence.append('s', entries.slice(9))
    expect(await persistence.skim('s', { types: ['turn/end'], cursor: first.cursor })).toMatchObject({
      restarted: false,
      length: 26,
      events: [{ seq: 25 }],
    })
    expect(await persistence.skim('s', { types: ['turn/end'], cursor: '13 5:bm8=' })).toMatchObject({
      restarted: true,
      events: [{ seq: 12 }, { seq: 25 }],
    })
  })

  test('a session with no input leaves no log, and its first prompt saves its settings too', async () => {
    const app = await boot({ model: [says('Hello.')] })
    await app.ctx.sessions.write(app.session, () => {
      app.session.append('plan/mode', { active: false })
      app.agent.inject(noticeMessage('test', 'A notice', 'Something changed.'))
    })
    expect(await app.persistence.list()).toEqual([])
    await app.send('Hi.')
    await app.ctx.sessions.flush(app.session)
    expect((await app.persistence.readFrom(app.id, 0)).flatMap(expandEntry)).toEqual(app.session.events)
  })

  test('opening a session writes nothing; continuing it marks the end of the seed', async () => {
    const first = await boot({ model: [says('One two three four.')] })
    await first.send('Count.')
    await first.dispose()
    const second = await boot({ scratch: first.scratch, resume: first.id, model: [says('Five.')] })
    await second.ctx.sessions.flush(second.session)
    expect(second.session.events).toEqual(first.session.events)
    expect(second.session.firstLiveSeq).toBe(first.session.length)
    await expect(second.persistence.prepare(first.id)).rejects.toMatchObject({ code: 'SESSION_ALREADY_EXISTS' })
    await second.send('More.')
    expect(second.session.ofType('session/end-seed').map(({ seq }) => seq)).toEqual([first.session.length])
  })

  test('a turn that a crash left open is closed in memory by reading, and on disk by resuming, once', async () => {
    const app = await boot({ model: [says('Half', { hold: FOREVER })] })
    await app.start('Go.')
    await expect.poll(() => app.model.requests.length).toBe(1)
    await expect(app.persistence.load(app.id)).rejects.toMatchObject({ code: 'OPEN_TURN' })
    const { ctx } = await afterCrash(app, { patches })
    const stored = () =>
      ctx.sessionPersistence.skim(app.id, { types: ['turn/end'] }).then(log => log!.events.map(({ data }) => data))
    const interrupted = { turn: 1, reason: { kind: 'interrupted' } }
    expect((await ctx.sessionPersistence.inspect(app.id)).session.last('turn/end')?.data).toEqual(interrupted)
    expect(await stored()).toEqual([])
    await ctx.sessionPersistence.load(app.id)
    await ctx.agents.open(app.id)
    expect(await stored()).toEqual([interrupted])
  })

  test('while one window runs a turn the other follows it, cannot write and repairs nothing; afterwards it carries on', async () => {
    const gate = Promise.withResolvers<void>()
    const one = await boot({
      files: { 'a.txt': 'a' },
      model: [calls('read', { file_path: 'a.txt' }, { hold: gate.promise }), says('Done.'), says('Third.')],
    })
    await one.start('Go.')
    await expect.poll(() => one.model.requests.length).toBe(1)
    const two = await boot({ scratch: one.scratch, model: [says('Second.')] })
    const views: InspectedSession[] = []
    two.persistence.watch(one.id, view => views.push(view))
    await expect
      .poll(() => views[0]?.writer?.description)
      .toEqual(phrase('a terminal (process {0})', String(process.pid)))
    expect((await two.persistence.listSnapshots())[0].writer).toBeDefined()
    const { agent } = await two.ctx.agents.open(one.id)
    expect(agent.session.position.turnOpen).toBe(true)
    await expect(two.send('Me too.', agent)).rejects.toMatchObject({
      code: 'SESSION_BUSY',
      message: expect.stringContaining('running in a terminal'),
    })

    gate.resolve()
    await one.agent.whenIdle()
    await expect
      .poll(() => views.at(-1)!.writer ?? agent.session.last('turn/end')?.data.reason)
      .toEqual({ kind: 'completed' })
    expect(views.at(-1)!.session).toBe(agent.session)
    await two.send('Now me.', agent)
    await one.send('And me again.')
    expect(one.model.bodies[2]).toContain('Second.')
    await Promise.all([one.dispose(), two.dispose()])
    const { events } = await (await boot({ scratch: one.scratch })).persistence.load(one.id)
    expect(events.flatMap(event => (event.type === 'turn/end' ? event.data.reason.kind : []))).toEqual([
      'completed',
      'completed',
      'completed',
    ])
  })

  test('two windows that write in turn, as fast as they can, lose nothing', async () => {
    const one = await boot({ model: [says('Hi.')] })
    await one.send('Hi.')
    const two = await boot({ scratch: one.scratch, resume: one.id })
    const written: string[] = []
    await Promise.all(
      [one, two].map(async ({ ctx, session }, who) => {
        for (let count = 0; count < 15;) {
          const text = `${who}.${count}`
          const saved = await ctx.sessions
            .write(session, () => session.append('feedback/record', { text }))
            .catch(error => void expect(error.code).toBe('SESSION_BUSY'))
          if (!saved) continue
          written.push(text)
          count++
        }
      }),
    )
    const { session } = await (await boot({ scratch: one.scratch })).persistence.inspect(one.id)
    expect(
      session
        .ofType('feedback/record')
        .map(({ data }) => data.text)
        .sort(),
    ).toEqual(written.sort())
  })

  test('an event appended with no hold is saved, or kept in a copy if another window got there first', async () => {
    const one = await boot({ model: [says('Hi.')] })
    await one.send('Hi.')
    await one.dispose()
    const [two, three] = [
      await boot({ scratch: one.scratch, resume: one.id }),
      await boot({ scratch: one.scratch, resume: one.id }),
    ]
    two.session.append('session/title', named('First'))
    await two.ctx.sessions.flush(two.session)
    three.agent.inject(userMessage('Do not lose this.'))
    await expect(three.ctx.sessions.flush(three.session)).rejects.toMatchObject({ code: 'SESSION_DIVERGED' })
    await expect(three.send('More.')).rejects.toMatchObject({ code: 'SESSION_DIVERGED' })

    const { persistence } = await boot({ scratch: one.scratch })
    const copy = (await persistence.list()).find(({ parentSession }) => parentSession === one.id)!
    expect((await persistence.load(one.id)).events).toEqual(two.session.events)
    expect((await persistence.load(copy.id)).events).toEqual(three.session.events)
  })

  test('sessions under another root are listed, found and continued where they are', async () => {
    const editor = await boot({ model: [says('Hi.')] })
    await editor.send('Hi.')
    await editor.dispose()
    const terminal = await bootApp({ model: [says('Again.')] })
    const persistence = terminal.ctx.sessionPersistence
    terminal.ctx.on(
      'session-persistence/roots',
      roots => void roots.add(join(editor.scratch.dir, 'gone')).add(editor.persistence.root),
    )
    expect((await persistence.latest(editor.workspace))?.header.id).toBe(editor.id)
    expect(await persistence.listSnapshots({ cwd: '/other' })).toEqual([])
    const { agent } = await terminal.ctx.agents.open(editor.id)
    expect(await terminal.send('Go on.', agent)).toEqual({ kind: 'completed' })
    expect(await persistence.listSnapshots({ root: persistence.root })).toEqual([])
  })

  if (backend !== 'sqlite') {
    test('a log that is deleted under a live session is written out again', async () => {
      const app = await boot({ model: [says('One.'), says('Two.')] })
      await app.send('One?')
      await app.ctx.sessions.write(app.session, () => {})
      rmSync(app.persistence.root, { recursive: true })
      await app.send('Two?')
      await app.dispose()
      expect(existsSync(app.persistence.locate(app.session.header)!.path)).toBe(true)
      expect((await (await boot({ scratch: app.scratch })).persistence.load(app.id)).events).toEqual(app.session.events)
    })
  }
})
