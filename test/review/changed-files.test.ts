import { renameSync, rmSync } from 'node:fs'
import { basename } from 'node:path'
import { expect, test } from 'vitest'
import { bash, edit, write } from './replies.ts'
import { bootReview } from './support.ts'

const FIVE = 'one\ntwo\nthree\nfour\nfive\n'
const boot = (options = {}) => bootReview({ files: { 'a.txt': FIVE, 'old.txt': 'old\n' }, ...options })
const listed = async app =>
  (await app.review.changedFiles(app.session)).map(
    ({ path, status, added, removed, pending }) =>
      `${basename(path)} ${status} +${added} -${removed}${pending ? ' pending' : ''}`,
  )

test('what is undone is no longer counted, and is again once it is brought back', async () => {
  const app = await boot()
  await app.turn('Work.', [
    edit('a.txt', 'two', '2'),
    edit('a.txt', '2', 'TWO'),
    write('new.txt', 'x\ny\n'),
    bash('rm old.txt'),
  ])
  const all = ['a.txt modified +1 -1 pending', 'new.txt created +2 -0 pending', 'old.txt deleted +0 -1 pending']
  expect(await listed(app)).toEqual(all)
  await app.review.undo({})
  expect(await listed(app)).toEqual([])
  await app.review.redo()
  expect(await listed(app)).toEqual(all)
})

test('a rewind takes back kept changes, and undoing it counts them again', async () => {
  const app = await boot()
  await app.turn('First.', [edit('a.txt', 'one', 'ONE')])
  const second = await app.turn('Second.', [edit('a.txt', 'five', 'FIVE'), write('new.txt', 'x\n')])
  await app.review.keep({})
  const both = await listed(app)
  expect(both).toEqual(['a.txt modified +2 -2', 'new.txt created +1 -0'])
  await app.rewind.restoreFiles(app.session.id, second)
  expect(await listed(app)).toEqual(['a.txt modified +1 -1'])
  await app.rewind.undo(app.session.id)
  expect(await listed(app)).toEqual(both)
})

test('what the user takes back by hand is not counted, and nor is what they write', async () => {
  const app = await boot()
  await app.turn('Work.', [write('a.txt', 'ONE\ntwo\nthree\nfour\nFIVE\n'), write('new.txt', 'x\n')])
  await app.save('a.txt', 'one\ntwo\nmine\nfour\nFIVE\n')
  expect(await listed(app)).toEqual(['a.txt modified +1 -1 pending', 'new.txt created +1 -0 pending'])
  await app.save('a.txt', 'also mine\ntwo\nmine\nfour\nFIVE\n')
  expect(await listed(app)).toContain('a.txt modified +1 -1 pending')
  await app.review.keep({})
  await app.save('new.txt', 'x\nmine\n')
  expect(await listed(app)).toEqual(['a.txt modified +1 -1', 'new.txt created +1 -0'])
  await app.save('a.txt', FIVE)
  rmSync(app.path('new.txt'))
  expect(await listed(app)).toEqual([])
})

test('a pending file is listed under the name that the user gave it', async () => {
  const app = await boot()
  await app.turn('Work.', [edit('a.txt', 'two', 'TWO')])
  renameSync(app.path('a.txt'), app.path('b.txt'))
  await app.review.moved(app.path('a.txt'), app.path('b.txt'))
  expect(await listed(app)).toEqual(['b.txt modified +1 -1 pending'])
})

test('changes from a terminal are counted, also when their saved copies are gone', async () => {
  const terminal = await boot({ terminal: true })
  await terminal.turn('Work.', [edit('a.txt', 'two', 'TWO')])
  await terminal.dispose()
  for (const lost of [false, true]) {
    const app = await bootReview({ scratch: terminal.scratch, resume: terminal.session.id })
    if (lost) app.ctx.blobs.get = async () => undefined
    expect(await listed(app)).toEqual(['a.txt modified +1 -1'])
    await app.dispose()
  }
})
