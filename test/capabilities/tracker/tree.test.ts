import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, relative } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { WatchedTree } from '../../../src/capabilities/tracker/tree.ts'

const wanted = (name: string) => name === '.git' || name.endsWith('.key')

function setUp() {
  const base = mkdtempSync(join(tmpdir(), 'reins-tracker-'))
  const root = join(base, 'parent', 'root')
  mkdirSync(root, { recursive: true })
  const tree = new WatchedTree(root)
  onTestFinished(async () => {
    await tree.close()
    rmSync(base, { recursive: true })
  })
  const find = async () => (await tree.find(wanted)).map(path => relative(root, path)).sort()
  const after = (command: string) => {
    execFileSync('sh', ['-c', command], { cwd: root })
    return find()
  }
  return { root, tree, find, after }
}

test('what a finished process wrote is found, also in new, moved and remade folders', async () => {
  const { find, after } = setUp()
  expect(await find()).toEqual([])
  expect(await after('mkdir -p a/b/.git && touch a/b/x.key a/b/.git/y.key')).toEqual(['a/b/.git', 'a/b/x.key'])
  expect(await after('mv a c && touch c/b/z.key')).toEqual(['c/b/.git', 'c/b/x.key', 'c/b/z.key'])
  expect(await after('chmod 700 . c')).toEqual(['c/b/.git', 'c/b/x.key', 'c/b/z.key'])
  expect(await after('chmod 755 c')).toEqual(['c/b/.git', 'c/b/x.key', 'c/b/z.key'])
  expect(await after('rm -r c && mkdir -p c/b')).toEqual([])
  expect(await after('touch c/b/new.key')).toEqual(['c/b/new.key'])
  expect(await after('mv c ../out && ln -s ../out c && touch c/b/more.key')).toEqual([])
  expect(await after('mkdir node_modules && touch node_modules/x.key')).toEqual([])
})

test('a root that is replaced is followed under its name', async () => {
  const { after } = setUp()
  expect(await after('touch a.key')).toEqual(['a.key'])
  expect(await after('cd .. && rm -r root && mkdir root')).toEqual([])
  expect(await after('touch b.key')).toEqual(['b.key'])
  expect(await after('cd ../.. && mv parent old && mkdir -p parent/root && touch parent/root/c.key')).toEqual(['c.key'])
})

test.runIf(process.platform === 'linux')('a write is found though the queue of events overflowed', async () => {
  const { root, find } = setUp()
  await find()
  const limit = Number(readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'))
  for (let count = 0; count <= limit; count++) writeFileSync(join(root, `noise${count % 2}`), 'x', { flag: 'a' })
  writeFileSync(join(root, 'late.key'), '')
  expect(await find()).toEqual(['late.key'])
})

test.runIf(process.platform === 'linux')('a feed gives every name first, and then those that changed', async () => {
  const { tree, after } = setUp()
  await after('mkdir a && touch a/one a/two three')
  const feed = tree.follow()
  expect((await feed.next()).present.sort()).toEqual(['a/one', 'a/two', 'three'])
  await after('echo x > a/one && rm three')
  expect(await feed.next()).toMatchObject({ present: ['a/one'], gone: ['three'] })
  expect(await feed.next()).toMatchObject({ present: [], gone: [] })
})
