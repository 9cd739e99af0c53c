/** Storage domains on both backends, blobs, and the locks beneath. */
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { spell } from '../../src/base/phrase.ts'
import { Locks } from '../../src/storage/lock.ts'
import { bootApp } from '../support/app.ts'
import { makeScratch, type Scratch } from '../support/scratch.ts'

const SPEC = { name: 'counter', version: 2, initial: { global: { count: 0 }, tables: { rows: {} } } }
const bump = (state: typeof SPEC.initial) => ({ ...state, global: { count: state.global.count + 1 } })

async function open(backend: string, scratch?: Scratch, spec: object = {}) {
  const app = await bootApp({ scratch, patches: [{ id: 'storage', config: { routes: { counter: backend } } }] })
  return { ...app, domain: app.ctx.storageDomain.open({ ...SPEC, ...spec }) }
}

describe.each(['json', 'sqlite'])('%s domains', backend => {
  test('racing updates from two windows all count, and a watcher hears of them', async () => {
    const one = await open(backend)
    const two = await open(backend, one.scratch)
    const { domain: watched } = await open(backend, one.scratch)
    expect(await watched.read()).toBe(SPEC.initial)
    let heard = 0
    watched.watch(state => {
      heard = state.global.count
    })
    await Promise.all([one, two].flatMap(({ domain }) => Array.from({ length: 15 }, () => domain.update(bump))))
    await expect.poll(() => heard).toBe(30)
  })

  test('an update that changes nothing, or throws, writes nothing and tells nobody', async () => {
    const { domain, ctx } = await open(backend)
    const state = await domain.update(bump)
    const changes: unknown[] = []
    ctx.on('domain/changed', change => changes.push(change))
    await domain.update(same => same)
    await expect(
      domain.update(() => {
        throw new Error('No.')
      }),
    ).rejects.toThrow('No.')
    expect(await domain.read()).toBe(state)
    expect(changes).toEqual([])
    await domain.update(bump)
    expect(changes).toMatchObject([{ name: 'counter', previous: state, state: { global: { count: 2 } } }])
  })

  test('a newer version is refused by name and kept; an older one is upgraded by its parser', async () => {
    const { domain, scratch } = await open(backend)
    await domain.update(bump)
    const older = await open(backend, scratch, { version: 1, cache: true })
    await expect(older.domain.update(bump)).rejects.toMatchObject({
      code: 'STORAGE_VERSION_UNSUPPORTED',
      message: expect.stringContaining('version 2 of "counter"'),
    })
    const newer = await open(backend, scratch, {
      version: 3,
      parse: (stored, version: number) => ({ ...stored, global: { ...stored.global, from: version } }),
    })
    expect((await newer.domain.read()).global).toEqual({ count: 1, from: 2 })
  })
})

test('a JSON domain touches no file until it is written, and damage is refused unless it is a cache', async () => {
  const { domain, scratch } = await open('json')
  const path = join(scratch.home, 'storages', 'counter.json')
  await domain.read()
  expect(existsSync(path)).toBe(false)
  await domain.update(bump)
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({
    unit: { name: 'counter', version: 2 },
    global: { count: 1 },
    tables: { rows: {} },
  })
  writeFileSync(path, `\uFEFF${readFileSync(path, 'utf8').replaceAll('\n', '\r\n')}`)
  expect((await domain.read()).global.count).toBe(1)
  writeFileSync(path, '{"unit":')
  await expect(domain.update(bump)).rejects.toMatchObject({
    code: 'STORAGE_CORRUPT',
    message: expect.stringContaining(path),
  })
  expect(readFileSync(path, 'utf8')).toBe('{"unit":')
  expect((await (await open('json', scratch, { cache: true })).domain.update(bump)).global.count).toBe(1)
})

test('a blob is found by its hash, mended by putting it again, and spared by a clean-up that began before that', async () => {
  const {
    ctx: { blobs },
    scratch,
  } = await bootApp()
  const id = await blobs.put('abc')
  expect(id).toBe('sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad')
  const path = join(scratch.home, 'blobs', 'ba', id.slice(7))
  writeFileSync(path, 'abd')
  expect(await blobs.get(id)).toBeUndefined()
  await blobs.put(Buffer.from('abc'))
  utimesSync(path, 1, 1)
  expect(await blobs.list()).toEqual([{ id, bytes: 3, storedAt: 1000 }])
  await blobs.put('abc')
  await blobs.delete(id, 2000)
  expect(String(await blobs.get(id))).toBe('abc')
  await blobs.delete(id)
  expect(await blobs.list()).toEqual([])
  await expect(blobs.get('sha256:../x')).rejects.toMatchObject({ code: 'BLOB_ID_INVALID' })
})

test('a lock from another machine holds while its owner shows signs of life, and one from before a reboot does not', async () => {
  const scratch = makeScratch()
  onTestFinished(scratch.remove)
  mkdirSync(scratch.home)
  const [owner, rival] = [new Locks(scratch.home, 'vscode'), new Locks(scratch.home, 'headless')]
  const leave = async (change: (parts: string[]) => string[]) => {
    await owner.acquire('s', 0)
    const [name] = readdirSync(scratch.home)
    const path = join(scratch.home, change(name.split('.')).join('.'))
    renameSync(join(scratch.home, name), path)
    owner.releaseAll()
    return path
  }
  const foreign = await leave(parts => parts.with(3, 'elsewhere'))
  expect(spell((await rival.acquire('s', 0)).description)).toBe(
    `a VS Code window (process ${process.pid} on another machine)`,
  )
  utimesSync(foreign, 1, 1)
  expect(await rival.acquire('s', 0)).toBeTypeOf('function')
  rival.releaseAll()
  utimesSync(await leave(parts => parts.with(2, '1')), 1, 1)
  expect(await rival.acquire('s', 0)).toBeTypeOf('function')
  rival.releaseAll()
  expect(readdirSync(scratch.home)).toEqual([])
})
