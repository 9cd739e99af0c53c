/** The order of syncs and side effects, and what a failing disk does. The system's calls are watched, and otherwise real. */
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { setTimeout } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { expandEntry } from '../../src/session/entries.ts'
import { logPath } from '../../src/storage/jsonl/paths.ts'
import { isDiskFull } from '../../src/storage/service.ts'
import { calls, says, type TestApp } from '../support/app.ts'
import { makeScratch } from '../support/scratch.ts'
import { bootApp } from './support.ts'

function intercept(name: 'fdatasync' | 'fdatasyncSync' | 'fsync' | 'writeSync', wrapper) {
  const real = fs[name]
  const spy = vi.spyOn(fs, name).mockImplementation(((...args) => wrapper(real, ...args)) as never)
  syncBuiltinESMExports()
  onTestFinished(() => {
    spy.mockRestore()
    syncBuiltinESMExports()
  })
}

const systemError = (code: string) => Object.assign(new Error(`${code}: the disk says no`), { code })
const logOf = ({ scratch, session }: TestApp) => logPath(`${scratch.home}/sessions`, session.header, 'zstd')

function addProbe(app: TestApp, execute: () => void) {
  app.ctx.tools.register({
    name: 'probe',
    description: 'A side effect.',
    parameters: { type: 'object' },
    access: () => [],
    execute: async () => {
      execute()
      return 'ok'
    },
  } as never)
}

/** A terminal's only session syncs on its own thread, and any other in the thread pool. */
function failSyncs(when: () => boolean) {
  intercept('fdatasync', (real, fd, done) => (when() ? done(systemError('EIO')) : real(fd, done)))
  intercept('fdatasyncSync', (real, fd) => {
    if (when()) throw systemError('EIO')
    real(fd)
  })
}

test.each(['alone', 'beside another'])(
  'in a session %s, each request and each tool body waits until a sync that covers its events has finished',
  async company => {
    // The bytes of each file that a finished sync has covered. Syncs are slowed, so that not waiting for one would show.
    const synced = new Map<number, number>()
    const slowSync = (real, fd: number, done: (error?: unknown) => void) => {
      const { ino, size } = fs.fstatSync(fd)
      real(
        fd,
        (error: unknown) =>
          void setTimeout(15).then(() => {
            synced.set(ino, size)
            done(error)
          }),
      )
    }
    intercept('fdatasync', slowSync)
    intercept('fsync', slowSync)
    let blocked = false
    intercept('fdatasyncSync', (real, fd: number) => {
      const { ino, size } = fs.fstatSync(fd)
      real(fd)
      synced.set(ino, size)
      blocked = true
    })
    const moments: [string, Buffer][] = []
    const note = (what: string) =>
      void moments.push([what, fs.readFileSync(logOf(app)).subarray(0, synced.get(fs.statSync(logOf(app)).ino) ?? 0)])
    const replies = [calls('probe', {}), calls('probe', {}), says('Done.')]
    const app: TestApp = await bootApp({ approve: true, model: () => (note('request'), replies.shift()!) })
    addProbe(app, () => note('tool'))
    if (company !== 'alone') app.ctx.sessions.create()
    await app.send('Go.')
    expect(blocked).toBe(company === 'alone')

    const scratch = makeScratch()
    onTestFinished(scratch.remove)
    const seen = []
    for (const [what, bytes] of moments) {
      const path = `${scratch.dir}/durable.zstd`
      fs.writeFileSync(path, bytes)
      const { session } = await app.ctx.sessionPersistence.inspectFile(path)
      seen.push([
        what,
        session.ofType('request/header').length,
        session.ofType('step/start').length,
        session.ofType('tool/call').length,
      ])
    }
    expect(seen).toEqual([
      ['request', 1, 1, 0],
      ['tool', 1, 1, 1],
      ['request', 1, 2, 1],
      ['tool', 1, 2, 2],
      ['request', 1, 3, 2],
    ])
  },
)

test.each(['a full disk', 'a failed sync'])(
  '%s stops the turn before the tool, says so, and loses nothing once it is over',
  async fault => {
    let failing = false
    let effects = 0
    if (fault === 'a full disk') {
      intercept('writeSync', (real, fd, bytes, offset, length, position) => {
        if (!failing || typeof position !== 'number') return real(fd, bytes, offset, length, position)
        real(fd, bytes, offset, length >> 1, position)
        throw systemError('ENOSPC')
      })
    } else {
      failSyncs(() => failing)
    }
    const app = await bootApp({ approve: true, model: [() => ((failing = true), calls('probe', {})), says('Better.')] })
    addProbe(app, () => effects++)
    expect(await app.send('Go.')).toMatchObject({
      kind: 'error',
      error: { message: expect.stringContaining(fault === 'a full disk' ? 'The disk is full' : 'EIO') },
    })
    expect([effects, app.model.requests.length]).toEqual([0, 1])

    const other = (await bootApp({ scratch: app.scratch })).ctx.sessionPersistence
    expect(await other.inspect(app.session.id)).toEqual(expect.objectContaining({ writer: expect.anything() }))
    failing = false
    await expect.poll(() => other.writerOf(app.session.id)).toBeUndefined()
    expect(await app.send('Again.')).toEqual({ kind: 'completed' })
    await app.dispose()
    expect((await other.readFrom(app.session.id, 0)).flatMap(expandEntry)).toEqual(app.session.events)
  },
)

test('a sync that fails only once, before a tool, still ends the turn', async () => {
  let failures = 0
  let effects = 0
  failSyncs(() => failures-- > 0)
  const app = await bootApp({
    approve: true,
    model: [
      {
        calls: [
          ['probe', {}],
          ['probe', {}],
        ],
      },
    ],
  })
  app.ctx.on(
    'tools/execute',
    async (_, next) => {
      await app.ctx.sessions.flush(app.session)
      app.session.append('feedback/record', { text: 'unsaved' })
      if (app.events('feedback/record').length === 1) failures = 1
      return next()
    },
    { prepend: true },
  )
  addProbe(app, () => effects++)
  expect(await app.send('Go.')).toMatchObject({ kind: 'error', error: { message: expect.stringContaining('EIO') } })
  expect([effects, app.model.requests.length]).toEqual([0, 1])
})

test('a database that cannot be opened for lack of space counts as a full disk', async () => {
  const { ctx, scratch } = await bootApp()
  const exec = vi
    .spyOn(process.getBuiltinModule('node:sqlite').DatabaseSync.prototype, 'exec')
    .mockImplementationOnce(() => {
      throw Object.assign(new Error('disk I/O error'), { code: 'ERR_SQLITE_ERROR', errcode: 4874 })
    })
  const error = await ctx.storage
    .openDatabase(`${scratch.home}/a.sqlite`, { name: 'version', version: 1, tables: '' })
    .catch(failure => failure)
  exec.mockRestore()
  expect([error.message, isDiskFull(error)]).toEqual([expect.stringContaining('the disk is full'), true])
})

test('when the first write fails nothing is sent, no half log is left, and the prompt is kept', async () => {
  let failing = true
  intercept('fsync', (real, fd, done) => (failing ? done(systemError('ENOSPC')) : real(fd, done)))
  const app = await bootApp({ model: () => says('Hello.') })
  await app.start('Keep me.').catch(() => {})
  await app.agent.whenIdle()
  expect([app.model.requests, fs.existsSync(logOf(app))]).toEqual([[], false])
  failing = false
  await app.send('Again.')
  // The failure paused it, so it waits for the user.
  expect([app.model.bodies.join().includes('Keep me.'), JSON.stringify(app.session.position.inbox)]).toEqual([
    false,
    expect.stringContaining('Keep me.'),
  ])
})

test('a reply is saved in batches while it streams, with no checkpoint asking', async () => {
  const gate = Promise.withResolvers<void>()
  const app = await bootApp({ model: [says('one two three four ', { hold: gate.promise })] })
  await app.start('Go.')
  await expect.poll(async () => (await app.ctx.sessionPersistence.readRaw(app.session.id))?.content).toContain('four')
  gate.resolve()
})

test('a program that ignores the lock and appends in mid-turn is not overwritten, and the turn is kept in a copy', async () => {
  const app: TestApp = await bootApp({
    approve: true,
    model: [() => (fs.appendFileSync(logOf(app), 'foreign'), calls('probe', {}))],
  })
  let effects = 0
  addProbe(app, () => effects++)
  expect(await app.send('Go.')).toMatchObject({
    kind: 'error',
    error: { message: expect.stringContaining('kept in a copy') },
  })
  await app.dispose()
  expect([effects, fs.readFileSync(logOf(app), 'latin1').endsWith('foreign')]).toEqual([0, true])
  const persistence = (await bootApp({ scratch: app.scratch })).ctx.sessionPersistence
  const copy = (await persistence.list()).find(({ parentSession }) => parentSession === app.session.id)!
  expect((await persistence.load(copy.id)).events).toEqual(app.session.events)
})

test('a session whose last flush failed as it closed opens again, whole, once it can be saved', async () => {
  let failing = false
  failSyncs(() => failing)
  const app = await bootApp({ model: () => says('Hello.') })
  await app.send('Go.')
  const { agents } = app.ctx
  failing = true
  app.session.append('feedback/record', { text: 'unsaved' })
  await expect((await agents.open(app.session.id)).dispose()).rejects.toMatchObject({ code: 'SESSION_WRITE_FAILED' })
  await expect(agents.open(app.session.id)).rejects.toMatchObject({ code: 'SESSION_WRITE_FAILED' })
  failing = false
  const { agent } = await agents.open(app.session.id)
  expect(agent.session.last('feedback/record')?.data).toEqual({ text: 'unsaved' })
  expect(await app.send('Again.', agent)).toEqual({ kind: 'completed' })
})
