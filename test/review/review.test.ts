import { chmodSync, mkdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import iconv from 'iconv-lite'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/scratch.ts'
import { bash, edit, write } from './replies.ts'
import { bootReview } from './support.ts'

const FIVE = 'one\ntwo\nthree\nfour\nfive\n'
const twoHunks = () => write('a.txt', 'ONE\ntwo\nthree\nfour\nFIVE\n')

test('each hunk is kept or undone alone, and the log says so', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  await app.turn('Shout.', [twoHunks()])
  const [first, last] = app.hunks('a.txt')
  expect(await app.review.changedFiles(app.session)).toEqual([
    { path: app.path('a.txt'), status: 'modified', added: 2, removed: 2, pending: true },
  ])

  await app.review.keep({ hunkId: first.id })
  expect(app.review.baseline(app.path('a.txt'))).toBe('ONE\ntwo\nthree\nfour\nfive\n')
  await app.review.undo({ hunkId: last.id })
  expect(app.readDisk('a.txt')).toBe('ONE\ntwo\nthree\nfour\nfive\n')
  expect(app.review.pending()).toEqual([])
  expect(await app.review.changedFiles(app.session)).toMatchObject([{ added: 1, removed: 1, pending: false }])
  expect(app.events('reins/review-decision').map(({ verdict }) => verdict)).toEqual(['keep', 'undo'])
})

test('the model is told once what was undone and why, also after a restart', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  await app.turn('Shout.', [edit('a.txt', 'two', 'TWO')])
  await app.review.undo({}, 'No shouting.')
  await app.dispose()

  const again = await bootReview({ scratch: app.scratch, resume: app.session.id, terminal: true })
  await again.turn('Go on.', [])
  await again.turn('And on.', [])
  const notices = again.model.requests.map(({ messages }) =>
    messages.filter(({ content }) => content?.includes('The user undid')),
  )
  expect(notices.map(found => found.length)).toEqual([1, 1])
  expect(notices[0][0].content).toMatch(/a\.txt\n@@ line 2\n-two\n\+TWO\nTheir reason: No shouting\./)
})

test('an undo in the middle of a turn does not wait for it, and reaches its next step', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  const undone = Promise.withResolvers<void>()
  const turn = app.turn('Shout.', [
    edit('a.txt', 'two', 'TWO'),
    { calls: [['read', { file_path: 'a.txt' }]], hold: undone.promise },
  ])
  await expect.poll(() => app.model.requests.length).toBe(2)
  await app.review.undo({})
  undone.resolve()
  await turn
  expect(app.model.requests[2].messages.at(-1)?.content).toContain('The user undid')
})

test('a change that the user types back is over, and does not come back with the next edit', async () => {
  const app = await bootReview({ files: { 'a.txt': '1 2 3\n' } })
  await app.turn('Change 2.', [edit('a.txt', '2', '4')])
  await app.save('a.txt', '1 2 3\n')
  expect(app.review.pending()).toEqual([])
  await app.turn('Change 3.', [edit('a.txt', '3', '1')])
  expect(app.readDisk('a.txt')).toBe('1 2 1\n')
  expect(app.hunks('a.txt')).toMatchObject([{ removed: ['1 2 3\n'], added: ['1 2 1\n'] }])
})

test('two sessions and single calls are decided apart in one file', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  const other = await app.another()
  await app.turn('Mine.', [edit('a.txt', 'one', 'ONE'), edit('a.txt', 'three', 'THREE')])
  await app.turn('Theirs.', [edit('a.txt', 'five', 'FIVE')], other)
  await app.review.undo({ sessionId: app.session.id, callId: app.events('reins/files-changed')[1].callId })
  expect(app.readDisk('a.txt')).toBe('ONE\ntwo\nthree\nfour\nFIVE\n')
  await app.review.undo({ sessionId: other.id })
  expect(app.readDisk('a.txt')).toBe('ONE\ntwo\nthree\nfour\nfive\n')
  expect(other.session.ofType('reins/review-decision')).toHaveLength(1)
  expect(app.hunks('a.txt')).toHaveLength(1)
})

test.each(['kept', 'deleted'])(
  'hunks come back after a restart with the caches %s, around edits made meanwhile, and no file is written',
  async caches => {
    const app = await bootReview({ files: { 'a.txt': FIVE } })
    await app.turn('Shout.', [twoHunks()])
    await app.review.keep({ hunkId: app.hunks('a.txt')[0].id })
    await app.dispose()
    writeFiles(app.workspace, { 'a.txt': `mine\n${app.readDisk('a.txt')}` })
    if (caches === 'deleted')
      for (const name of ['storages', 'snapshots']) rmSync(join(app.scratch.home, name), { recursive: true })
    const { mtimeMs } = statSync(app.path('a.txt'))

    const again = await bootReview({ scratch: app.scratch })
    expect(again.hunks('a.txt')).toMatchObject([{ start: 5, added: ['FIVE\n'], removed: ['five\n'] }])
    expect(statSync(app.path('a.txt')).mtimeMs).toBe(mtimeMs)
    await again.review.undo({})
    expect(again.readDisk('a.txt')).toBe('mine\nONE\ntwo\nthree\nfour\nfive\n')
    expect(
      (await again.ctx.sessionPersistence.inspect(app.session.id)).session.last('reins/review-decision')?.data.verdict,
    ).toBe('undo')
  },
)

test('created, moved, deleted, binary and empty files are reviewed, and Undo all brings back their bytes and modes', async () => {
  const files = {
    'run.sh': 'echo hi\n',
    'old.txt': 'moved\r\n',
    'logo.bin': Buffer.from([0, 1, 2, 255]),
    'a.txt': FIVE,
  }
  const app = await bootReview({ files })
  chmodSync(app.path('run.sh'), 0o755)
  await app.turn('Tidy.', [
    write('new.txt', 'new\n'),
    edit('a.txt', 'two', 'TWO'),
    bash('rm run.sh a.txt; mv old.txt moved.txt; printf x >> logo.bin; touch empty'),
  ])
  expect(
    Object.fromEntries(
      app.review.pending().map(file => [file.path.slice(app.workspace.length + 1), file.movedFrom ?? file.status]),
    ),
  ).toEqual({
    'new.txt': 'created',
    'empty': 'created',
    'run.sh': 'deleted',
    'a.txt': 'deleted',
    'old.txt': 'deleted',
    'moved.txt': app.path('old.txt'),
    'logo.bin': 'modified',
  })
  await app.review.undo({ path: app.path('moved.txt') })
  expect(app.readDisk('old.txt')).toBe('moved\r\n')
  await app.review.undo({})
  for (const [name, content] of Object.entries(files)) expect(app.bytes(name)).toEqual(Buffer.from(content))
  for (const name of ['new.txt', 'moved.txt', 'empty']) expect(app.bytes(name)).toBeUndefined()
  expect(statSync(app.path('run.sh')).mode & 0o100).toBe(0o100)
})

test('undoing a new file leaves what the user added to it', async () => {
  const app = await bootReview()
  await app.turn('Make it.', [write('new.txt', 'one\ntwo\n')])
  await app.save('new.txt', 'one\ntwo, said I\nmine\n')
  expect(await app.review.undo({})).toMatchObject({ keptTyping: [app.path('new.txt')] })
  expect(app.readDisk('new.txt')).toBe('two, said I\nmine\n')
})

test('an undo can be taken back, unless a file has changed since', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE, 'b.txt': 'b\n' } })
  await app.turn('Change.', [twoHunks(), bash('rm b.txt; echo hi > run.sh; chmod +x run.sh')])
  const pending = app.review.pending()
  await app.review.undo({})
  await app.review.redo()
  expect([app.readDisk('a.txt'), app.bytes('b.txt'), statSync(app.path('run.sh')).mode & 0o100]).toEqual([
    'ONE\ntwo\nthree\nfour\nFIVE\n',
    undefined,
    0o100,
  ])
  expect(new Set(app.review.pending())).toEqual(new Set(pending))
  await app.turn('Go on.', [])
  expect(JSON.stringify(app.model.requests.at(-1))).toContain('then brought back your changes')

  await app.review.undo({})
  await app.save('b.txt', 'mine\n')
  await expect(app.review.redo()).rejects.toThrow(/b\.txt has changed since/)
  expect([app.readDisk('a.txt'), app.readDisk('b.txt')]).toEqual([FIVE, 'mine\n'])
})

test('a deleted file that the user has written anew is not replaced', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  await app.turn('Delete.', [bash('rm a.txt')])
  writeFiles(app.workspace, { 'a.txt': 'mine\n' })
  await app.review.undo({})
  expect(app.readDisk('a.txt')).toBe('mine\n')
})

test('Undo all returns the exact bytes, in any encoding and with any line endings', async () => {
  const app = await bootReview()
  const encodings = [
    ['utf8', 'é中', false],
    ['utf8', 'é', true],
    ['utf16le', '中', true],
    ['gbk', '中文注释，这是一个很长的句子', false],
    ['latin1', 'café déjà été', false],
  ] as const
  const lines = fc
    .array(
      fc
        .tuple(fc.constantFrom('alpha', 'beta', '', '\tgamma '), fc.constantFrom('\n', '\r\n'))
        .map(parts => parts.join('')),
      { maxLength: 6 },
    )
    .map(all => all.join(''))
  let count = 0
  await fc.assert(
    fc.property(
      lines,
      fc.constantFrom('', '\n'),
      fc.array(lines, { minLength: 1, maxLength: 2 }),
      async (text, ending, versions) => {
        const [encoding, word, addBOM] = encodings[count % encodings.length]
        const name = `${count++}.txt`
        const original = iconv.encode(`${text}${word}${ending}`, encoding, { addBOM })
        writeFiles(app.workspace, { [name]: original })
        await app.turn(
          'Rewrite.',
          versions.map(version => write(name, version)),
        )
        expect(app.bytes(name)).not.toEqual(original)
        await app.review.undo({ hunkId: app.hunks(name).at(-1)?.id })
        await app.review.undo({})
        expect(app.bytes(name)).toEqual(original)
      },
    ),
    { seed: 4, numRuns: 10 },
  )
})

test("a subagent's edits join its root session, also in a worktree outside the open folders", async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  const worktree = join(app.scratch.dir, 'worktree')
  mkdirSync(worktree)
  const prompt = await app.turn('Delegate.', [])
  const child = await app.another({ origin: 'subagent', parentSession: app.session.id, delegationDepth: 1 })
  const grandchild = await app.another({
    origin: 'subagent',
    parentSession: child.id,
    delegationDepth: 2,
    cwd: worktree,
  })
  await app.turn('Edit.', [edit('a.txt', 'two', 'TWO')], child)
  await app.turn('Run.', [bash('echo hi > made.txt')], grandchild)
  expect(await app.review.changedFiles(app.session)).toMatchObject([
    { path: app.path('a.txt'), pending: true },
    { path: join(worktree, 'made.txt'), pending: true },
  ])
  expect(await app.rewind.originOf(app.path('a.txt'), 1)).toMatchObject({
    sessionId: app.session.id,
    subagentId: child.id,
    prompt: 'Delegate.',
  })
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect(app.readDisk('a.txt')).toBe(FIVE)
  expect(app.review.pending()).toEqual([])
})

test.each(['keep', 'undo'])('%s ends the review of a file that went away unwatched', async verdict => {
  const app = await bootReview({})
  await app.turn('Make it.', [write('dir/new.txt', 'new\n')])
  rmSync(app.path('dir'), { recursive: true })
  await app.review[verdict]({})
  expect(app.review.pending()).toEqual([])
})
