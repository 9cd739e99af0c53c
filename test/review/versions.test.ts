/** Undo and rewind beside unsaved text, renames, forks, Git and a second window. */
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { openWindow, type Window } from './editor.ts'
import { bash, edit, write } from './replies.ts'

const FIVE = 'one\ntwo\nthree\nfour\nfive\n'
const TYPED = FIVE.replace('one', 'one typed')
const open = (files = {}) => openWindow({ files: { 'a.txt': FIVE, ...files } })
const versions = (app: Window, name = 'a.txt') => ({ disk: app.onDisk(name), buffer: app.inBuffer(name) })
const lastRequest = (app: Window) => JSON.stringify(app.model.requests.at(-1))
const forkAt = async (app: Window, prompt: number, id = app.session.id) =>
  app.ctx.agents.get(await app.rewind.fork(id, prompt))!

describe.each(['Undo all', 'Rewind'])('%s', way => {
  const takeBack = (app: Window, prompt: number) =>
    way === 'Rewind' ? app.rewind.restoreFiles(app.session.id, prompt) : app.review.undo({})

  test('brings back a file that a command moved from under unsaved text', async () => {
    const app = await open()
    await app.type('a.txt', () => TYPED)
    const prompt = await app.turn('Move.', [bash('mv a.txt moved.txt')])
    expect(app.review.pending()).toMatchObject([
      { path: app.path('a.txt'), status: 'deleted', diskOnly: true },
      { path: app.path('moved.txt'), movedFrom: app.path('a.txt') },
    ])
    await takeBack(app, prompt)
    expect([versions(app), app.onDisk('moved.txt')]).toEqual([{ disk: FIVE, buffer: TYPED }, undefined])
    expect(app.review.pending()).toEqual([])
  })

  test.each(['unsaved', 'saved', 'reverted'])('takes back what sed did under typing that is then %s', async fate => {
    const app = await open()
    await app.type('a.txt', () => TYPED)
    const prompt = await app.turn('Run.', [bash('sed -i s/four/FOUR/ a.txt')])
    expect(app.inBuffer('a.txt')).toBe(TYPED.replace('four', 'FOUR'))
    if (fate === 'saved') await app.saveBuffer('a.txt')
    if (fate === 'reverted') await app.revert('a.txt')
    expect(app.review.pending()).toMatchObject([{ added: 1, hunks: [{ added: ['FOUR\n'], removed: ['four\n'] }] }])
    await takeBack(app, prompt)
    expect(versions(app)).toEqual({
      disk: fate === 'saved' ? TYPED : FIVE,
      buffer: fate === 'unsaved' ? TYPED : undefined,
    })
  })

  test('takes back a change on disk to a line that the user has rewritten unsaved', async () => {
    const app = await open()
    const mine = FIVE.replace('four', 'mine')
    await app.type('a.txt', () => mine)
    const prompt = await app.turn('Run.', [bash('sed -i s/four/FOUR/ a.txt')])
    expect(app.inBuffer('a.txt')).toBe(mine)
    expect(app.review.pending()).toMatchObject([{ diskOnly: true, hunks: [], added: 1, removed: 1 }])
    await takeBack(app, prompt)
    expect(versions(app)).toEqual({ disk: FIVE, buffer: mine })
  })

  test.each(['unsaved', 'saved'])('takes back an edit to typing that is %s, and saves none of it', async fate => {
    const app = await open()
    await app.type('a.txt', () => TYPED)
    const prompt = await app.turn('Edit.', [edit('a.txt', 'typed', 'edited')])
    if (fate === 'saved') await app.saveBuffer('a.txt')
    await takeBack(app, prompt)
    expect(versions(app)).toEqual(fate === 'saved' ? { disk: TYPED } : { disk: FIVE, buffer: TYPED })
  })

  test('follows a file that the user renamed', async () => {
    const app = await open()
    const prompt = await app.turn('Edit.', [edit('a.txt', 'two', 'TWO'), write('dir/new.txt', 'new\n')])
    await app.rename('a.txt', 'b.txt')
    await app.rename('dir', 'folder')
    await takeBack(app, prompt)
    expect(['a.txt', 'b.txt', 'folder/new.txt'].map(app.onDisk)).toEqual([undefined, FIVE, undefined])
  })
})

test.each([
  ['undo', 'one\ntwo\nthree\nfour\nFIVE\n'],
  ['keep', 'ONE\ntwo\nthree\nfour\nFIVE\n'],
])('%s of a hunk in unsaved text decides it on the disk too', async (verdict, disk) => {
  const app = await open()
  await app.turn('Edit.', [write('a.txt', 'ONE\ntwo\nthree\nfour\nFIVE\n')])
  await app.type('a.txt', text => text.replace('three', 'mine\nthree'))
  await app.review[verdict]({ hunkId: app.hunks('a.txt')[0].id })
  expect(versions(app)).toEqual({ disk, buffer: disk.replace('three', 'mine\nthree') })
  await app.revert('a.txt')
  expect(app.hunks('a.txt')).toMatchObject([{ added: ['FIVE\n'] }])
})

test('a hunk is found again after the agent has edited it, but only if that is asked for', async () => {
  const app = await open()
  await app.turn('Edit.', [edit('a.txt', 'two', '2'), edit('a.txt', 'five', 'FIVE')])
  const hunkId = app.hunks('a.txt')[0].id
  await app.turn('Again.', [edit('a.txt', '2', 'II'), edit('a.txt', 'II', 'TWO')])
  expect((await app.review.undo({ hunkId })).paths).toEqual([])
  await app.review.undo({ hunkId, followEdits: true })
  expect(app.onDisk('a.txt')).toBe(FIVE.replace('five', 'FIVE'))
})

test('each undo is brought back by its own id, and what was kept meanwhile stays kept', async () => {
  const app = await open({ 'b.txt': 'b\n' })
  await app.turn('Edit.', [write('a.txt', 'ONE\ntwo\nthree\nfour\nFIVE\n'), edit('b.txt', 'b', 'B')])
  const { id } = await app.review.undo({ hunkId: app.hunks('a.txt')[0].id })
  await app.review.keep({ path: app.path('a.txt') })
  await app.review.undo({})
  await app.review.redo(id)
  expect(app.review.pending()).toMatchObject([{ path: app.path('a.txt'), hunks: [{ added: ['ONE\n'] }] }])
})

test('after Undo rewind all that was pending is pending again, also after a reload, and the fork is told', async () => {
  const names = Array.from({ length: 7 }, (_, at) => `${at}.txt`)
  const first = await open(Object.fromEntries([...names, 'gone.txt'].map(name => [name, FIVE])))
  await first.turn('First.', [edit('a.txt', 'one', 'ONE')])
  const prompt = await first.turn('Second.', [
    edit('a.txt', 'five', 'FIVE'),
    write('new.txt', 'new\n'),
    bash('sed -i s/two/TWO/ [0-9].txt; rm gone.txt'),
  ])
  await first.review.keep({ path: first.path('0.txt') })
  const pending = first.review.pending()
  await first.rewind.restoreFiles(first.session.id, prompt)
  const { id } = await forkAt(first, prompt)
  await first.dispose()

  const app = await openWindow({ scratch: first.scratch, resume: id })
  expect(app.review.pending()).toHaveLength(1)
  await app.rewind.undo(first.session.id)
  const summary = files => files.map(({ path, status, added, removed }) => [path, status, added, removed]).sort()
  expect(summary(app.review.pending())).toEqual(summary(pending))
  await app.turn('Go on.', [])
  expect(lastRequest(app)).toMatch(/took back a rewind.*new\.txt/)
})

test.each(['the same', 'another'])('a second window with %s storage leaves what the first has kept', async storage => {
  const app = await open()
  await app.turn('Edit.', [write('a.txt', 'ONE\ntwo\nthree\nfour\nFIVE\n')])
  const storageDir = storage === 'another' ? join(app.scratch.dir, 'second') : app.scratch.home
  const second = await openWindow({ scratch: app.scratch, app: { storageDir } })
  await app.review.keep({ hunkId: app.hunks('a.txt')[0].id })
  await second.review.undo({})
  expect(app.onDisk('a.txt')).toBe(FIVE.replace('one', 'ONE'))
  await expect.poll(() => app.review.pending(), { timeout: 10_000 }).toEqual([])
})

test("a window does not show another project's changes", async () => {
  const app = await open()
  await app.turn('Edit.', [edit('a.txt', 'two', 'TWO')])
  const storageDir = join(app.scratch.dir, 'second')
  const other = await openWindow({ scratch: app.scratch, app: { storageDir, roots: () => [app.scratch.userHome] } })
  await other.review.undo({})
  expect(app.onDisk('a.txt')).toContain('TWO')
})

test('a rewind in a fork takes back the turns that the fork left behind, and not what its parent did later', async () => {
  const app = await open()
  const first = await app.turn('First.', [edit('a.txt', 'one', 'ONE')])
  const second = await app.turn('Second.', [edit('a.txt', 'three', 'THREE')])
  const third = await app.turn('Third.', [write('new.txt', 'new\n')])
  const fork = await forkAt(app, second, (await forkAt(app, third)).id)
  await app.turn('Later.', [edit('a.txt', 'five', 'FIVE')])
  expect((await app.rewind.preview(fork.id, first)).files).toHaveLength(2)
  await app.rewind.restoreFiles(fork.id, first)
  expect([app.onDisk('a.txt'), app.onDisk('new.txt')]).toEqual([FIVE.replace('five', 'FIVE'), undefined])
})

test('a fork decides what is pending of the calls that it inherited, and its model is told', async () => {
  const app = await open()
  await app.turn('First.', [edit('a.txt', 'one', 'ONE')])
  const fork = await forkAt(app, await app.turn('Second.', [edit('a.txt', 'five', 'FIVE')]))
  expect(fork.session.ofType('turn/start')).toHaveLength(1)
  const { callId } = app.events('reins/files-changed')[0]
  expect(app.review.pending({ sessionId: fork.id })).toMatchObject([{ hunks: [{ added: ['ONE\n'] }] }])
  await app.review.undo({ sessionId: fork.id, callId })
  expect(app.onDisk('a.txt')).toBe(FIVE.replace('five', 'FIVE'))
  await app.turn('Go on.', [], fork)
  expect(lastRequest(app)).toContain('The user undid')
})

test.each([
  ['a file that the agent made', write('b.txt', 'x\ny\n'), 'b.txt', ['x\n', 'x\nmine\n'], 'mine\n'],
  ['lines that it added', edit('a.txt', 'two', 'two\nx\ny'), 'a.txt', ['x', 'mine'], FIVE.replace('two', 'two\nmine')],
  ['lines that it changed', edit('a.txt', 'one\ntwo', 'x\ny'), 'a.txt', ['x', 'mine'], FIVE.replace('one', 'mine')],
])('in %s, "Keep my lines" keeps only those', async (_where, reply, name, [old, typed], expected) => {
  const app = await open()
  const prompt = await app.turn('Write.', [reply])
  await app.save(name, app.onDisk(name).replace(old, typed))
  await app.rewind.restoreFiles(app.session.id, prompt, 'keep')
  expect(app.onDisk(name)).toBe(expected)
})

test('a rewind asks nothing about a part of a change that was undone, and does not restore it twice', async () => {
  const app = await open()
  const prompt = await app.turn('Add.', [edit('a.txt', 'two\nthree', 'new\ntwo')])
  await app.review.keep({})
  await app.turn('Change.', [edit('a.txt', 'two', 'TWO')])
  await app.review.undo({})
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect(app.onDisk('a.txt')).toBe(FIVE)
})

test('a rewind takes back the edits to a file whose deletion was undone', async () => {
  const app = await open()
  const prompt = await app.turn('Edit.', [edit('a.txt', 'two', 'TWO')])
  await app.review.keep({})
  await app.turn('Delete.', [bash('rm a.txt')])
  await app.review.undo({})
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect(app.onDisk('a.txt')).toBe(FIVE)
})

test('Undo rewind makes a part of a hunk pending again, when the rest was undone meanwhile', async () => {
  const app = await open()
  await app.turn('First.', [edit('a.txt', 'two', 'TWO')])
  await app.rewind.restoreFiles(app.session.id, await app.turn('Second.', [edit('a.txt', 'one', 'ONE')]))
  await app.review.undo({})
  await app.rewind.undo(app.session.id)
  expect(app.hunks('a.txt')).toMatchObject([{ removed: ['one\n'], added: ['ONE\n'] }])
})

test('a rewind does not double an undone removal beside a kept change', async () => {
  const app = await open()
  const prompt = await app.turn('Change.', [edit('a.txt', 'three', 'THREE')])
  await app.review.keep({})
  await app.turn('Remove.', [edit('a.txt', 'two\n', '')])
  await app.review.undo({})
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect(app.onDisk('a.txt')).toBe(FIVE)
})

test('changes that are stashed are pending again when they are popped, after a reload and another edit', async () => {
  const first = await open({ 'gone.txt': 'gone\n' })
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd: first.workspace,
      stdio: 'pipe',
    })
  const refresh = (app: Window) => Promise.all(app.review.tracked().map(path => app.review.refresh(path)))
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) git(...args)
  await first.turn('Edit.', [edit('a.txt', 'one', 'ONE'), write('new.txt', 'new\n'), bash('rm gone.txt')])
  git('stash', '-u')
  await refresh(first)
  expect(first.review.pending()).toEqual([])
  await first.dispose()

  const app = await openWindow({ scratch: first.scratch })
  await app.turn('More.', [edit('a.txt', 'five', 'FIVE')])
  git('add', '.')
  git('stash', 'pop')
  await refresh(app)
  expect(app.hunks('a.txt')).toHaveLength(2)
  await app.review.undo({})
  expect(['a.txt', 'new.txt', 'gone.txt'].map(app.onDisk)).toEqual([FIVE, undefined, 'gone\n'])
})

test("the editor's Undo after a hunk's Undo makes it pending again, and the model is told", async () => {
  const app = await open()
  await app.turn('Edit.', [edit('a.txt', 'two\n', ''), edit('a.txt', 'five', 'FIVE')])
  const edited = app.onDisk('a.txt')
  for (const { id } of app.hunks('a.txt')) await app.review.undo({ hunkId: id })
  expect(app.review.hunksIn(app.path('a.txt'), () => edited)).toHaveLength(2)
  await app.type('a.txt', () => edited)
  expect(app.hunks('a.txt')).toMatchObject([{ removed: ['two\n'] }, { added: ['FIVE\n'] }])
  await app.turn('Go on.', [])
  expect(lastRequest(app)).toContain('then brought back your changes')
})

test("the editor's Undo from the agent's second try to its first leaves the first pending", async () => {
  const app = await open()
  await app.turn('Edit.', [edit('a.txt', 'two', 'first'), edit('a.txt', 'first', 'second')])
  await app.type('a.txt', text => text.replace('second', 'first'))
  await app.review.undo({})
  expect(versions(app)).toEqual({ disk: FIVE, buffer: FIVE })
})

test('a kept change that is taken out and put back stays kept', async () => {
  const app = await open()
  await app.turn('Edit.', [write('a.txt', 'ONE\ntwo\nthree\nfour\nFIVE\n')])
  await app.review.undo({ hunkId: app.hunks('a.txt')[0].id })
  await app.review.keep({})
  await app.save('a.txt', FIVE)
  await app.save('a.txt', FIVE.replace('five', 'FIVE'))
  expect(app.review.pending()).toEqual([])
})
