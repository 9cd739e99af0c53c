import { execFileSync } from 'node:child_process'
import {
  chmodSync,
  existsSync,
  globSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { dropOldFiles, dropUnusedBlobs } from '../../src/review/cleanup.ts'
import { noteWrites } from '../../src/review/commands/journal.ts'
import { isReadOnly } from '../../src/review/plugin.ts'
import { calls } from '../support/app.ts'
import { makeScratch, writeFiles } from '../support/scratch.ts'
import { bash, edit, write } from './replies.ts'
import { bootReview } from './support.ts'

const FIVE = 'one\ntwo\nthree\nfour\nfive\n'
const DAY_MS = 24 * 60 * 60_000

const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  })
/** Every file under a folder, with its bytes and time. */
const picture = (dir: string) =>
  globSync('**', { cwd: dir })
    .sort()
    .map(name => join(dir, name))
    .filter(path => statSync(path).isFile())
    .map(path => [path, statSync(path).mtimeMs, readFileSync(path, 'hex')])
/** Makes files look as if they were there long before the test's commands. Their birth time cannot be set, so it waits out the clock's slack. */
const age = () => new Promise(resolve => setTimeout(resolve, 30))

test('files go back to any earlier prompt, outside a repository, and the rewind can be undone', async () => {
  const app = await bootReview({
    files: { 'a.txt': FIVE, 'crlf.txt': 'a\r\nb\n', '.gitattributes': '* text eol=crlf\n' },
  })
  await app.turn('First.', [edit('a.txt', 'one', 'ONE')])
  const second = await app.turn('Second.', [
    edit('a.txt', 'ONE', 'UNO'),
    write('new.txt', 'new\n'),
    bash('rm crlf.txt; echo six >> a.txt'),
  ])
  const before = picture(app.workspace)
  expect(await app.rewind.preview(app.session.id, second)).toMatchObject({
    prompt: 'Second.',
    ranCommands: true,
    gaps: [],
    files: [{ action: 'restore', conflict: false, added: 1, removed: 2 }, { action: 'delete' }, { action: 'recreate' }],
  })
  expect(picture(app.workspace)).toEqual(before)

  await app.rewind.restoreFiles(app.session.id, second)
  expect([app.readDisk('a.txt'), app.readDisk('crlf.txt'), app.bytes('new.txt')]).toEqual([
    'ONE\ntwo\nthree\nfour\nfive\n',
    'a\r\nb\n',
    undefined,
  ])
  expect(app.review.pending()).toMatchObject([{ hunks: [{ added: ['ONE\n'], removed: ['one\n'] }] }])
  await app.turn('Third.', [])
  expect(JSON.stringify(app.model.requests.at(-1))).toContain('The user rewound these files')

  await app.rewind.undo(app.session.id)
  expect([app.readDisk('a.txt'), app.bytes('crlf.txt'), app.readDisk('new.txt')]).toEqual([
    'UNO\ntwo\nthree\nfour\nfive\nsix\n',
    undefined,
    'new\n',
  ])
  await expect(app.rewind.undo(app.session.id)).rejects.toMatchObject({ code: 'REWIND_NOT_FOUND' })
})

test('thousands of files outside a repository are all recorded with their permissions', async () => {
  const files = Object.fromEntries(
    Array.from({ length: 2100 }, (_, at) => [`d${at % 7}/é ${at}.txt`, `${at % 2000}\n`]),
  )
  const app = await bootReview({ files, terminal: true })
  chmodSync(app.path('d6/é 6.txt'), 0o600)
  symlinkSync('d0', app.path('link'))
  const prompt = await app.turn('Go.', [bash('rm link d*/"é "?.txt d*/*99.txt; echo more >> "d3/é 10.txt"')])
  expect(app.events('reins/files-changed')).toMatchObject([{ gaps: [], changes: { length: 33 } }])
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect(Object.keys(files).map(app.readDisk)).toEqual(Object.values(files))
  expect([statSync(app.path('d6/é 6.txt')).mode & 0o777, readlinkSync(app.path('link'))]).toEqual([0o600, 'd0'])
})

test('the conversation goes back as a fork that erases nothing and does not run the prompt again', async () => {
  const app = await bootReview()
  const prompts = [await app.turn('First.', []), await app.turn('Second.', [])]
  for (const [count, seq] of prompts.entries()) {
    const fork = app.ctx.agents.get(await app.rewind.fork(app.session.id, seq))!
    expect(fork.inbox.pending('next-turn')).toEqual([])
    expect(fork.session.ofType('turn/start')).toHaveLength(count)
  }
  expect(app.events('turn/end')).toHaveLength(2)
})

test('what the user and another session saved since is left alone', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  const prompt = await app.turn('First.', [edit('a.txt', 'one', 'ONE')])
  await app.save('a.txt', app.readDisk('a.txt').replace('three', 'mine'))
  await app.turn('Other.', [edit('a.txt', 'five', 'theirs')], await app.another())
  await app.turn('Second.', [edit('a.txt', 'two', 'TWO')])
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect(app.readDisk('a.txt')).toBe('one\ntwo\nmine\nfour\ntheirs\n')
})

test.each([
  ['removal', 'two\n', ''],
  ['replacement', 'two\n', 'TWO\n'],
])('an undone %s beside a line that the user changed is not restored twice', async (_kind, old, next) => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  const prompt = await app.turn('Change.', [edit('a.txt', old, next), edit('a.txt', 'five', 'FIVE')])
  await app.review.undo({ hunkId: app.hunks('a.txt')[0].id })
  await app.save('a.txt', app.readDisk('a.txt').replace('three', 'mine'))
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect(app.readDisk('a.txt')).toBe(FIVE.replace('three', 'mine'))
})

test('what others save while a command runs is not counted as its change', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE, 'b.txt': FIVE } })
  const turn = app.turn('Run.', [bash('touch started; until [ -e b.done ]; do sleep 0.02; done')])
  await expect.poll(() => app.bytes('started'), { timeout: 20_000 }).toBeDefined()
  writeFileSync(app.path('a.txt'), 'mine\n')
  noteWrites(app.scratch.home, [app.path('a.txt')])
  const terminal = await bootReview({ scratch: app.scratch, terminal: true })
  await terminal.turn('Other.', [edit('b.txt', 'two', 'theirs'), write('b.done', 'done')])
  const prompt = await turn
  expect((await app.rewind.preview(app.session.id, prompt)).gaps).toEqual([
    expect.stringMatching(/while a command ran.*a\.txt/),
  ])
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect([app.readDisk('a.txt'), app.readDisk('b.txt'), app.bytes('started')]).toEqual([
    'mine\n',
    FIVE.replace('two', 'theirs'),
    undefined,
  ])
})

test.each([
  ['keep', 'mine\ntwo\nthree\nfour\nfive\n'],
  ['overwrite', FIVE],
] as const)('where the user changed the same lines it asks, and "%s" is obeyed', async (choice, expected) => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  const prompt = await app.turn('Shout.', [write('a.txt', 'ONE\ntwo\nthree\nfour\nFIVE\n')])
  const mine = 'mine\ntwo\nthree\nfour\nFIVE\n'
  await app.save('a.txt', mine)
  expect((await app.rewind.preview(app.session.id, prompt)).files).toMatchObject([{ conflict: true }])
  await expect(app.rewind.restoreFiles(app.session.id, prompt)).rejects.toMatchObject({ code: 'REWIND_CONFLICT' })
  expect(app.readDisk('a.txt')).toBe(mine)
  await app.rewind.restoreFiles(app.session.id, prompt, choice)
  expect(app.readDisk('a.txt')).toBe(expected)
  await app.rewind.undo(app.session.id)
  expect(app.readDisk('a.txt')).toBe(mine)
})

test('files in nested repositories are covered, no .git is touched, and a later commit stays', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE, 'lib/b.txt': FIVE } })
  const repositories = [app.path('lib'), app.workspace]
  const commit = (dir: string) => [git(dir, 'add', '-A'), git(dir, 'commit', '-m', 'work')]
  for (const dir of repositories) git(dir, 'init')
  repositories.forEach(commit)
  const pictures = () => repositories.map(dir => picture(join(dir, '.git')))
  const untouched = pictures()
  const prompt = await app.turn('Run.', [bash('echo x >> a.txt; echo x >> lib/b.txt')])
  expect(pictures()).toEqual(untouched)

  repositories.forEach(commit)
  const committed = pictures()
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect([app.readDisk('a.txt'), app.readDisk('lib/b.txt')]).toEqual([FIVE, FIVE])
  expect(pictures()).toEqual(committed)
})

test.each([
  ['changes it', 'echo x >> data/set.csv', 'data/set.csv', 'rows\nx\n'],
  ['drops the rule', 'rm .gitignore', 'data/set.csv', 'rows\n'],
  ['moves it into view', 'mv data shown', 'shown/set.csv', 'rows\n'],
])('an ignored folder survives a rewind when a command %s', async (_name, command, name, expected) => {
  const app = await bootReview({ files: { '.gitignore': 'data/\n', 'data/set.csv': 'rows\n' } })
  await age()
  const prompt = await app.turn('Run.', [bash(`${command}; touch made`)])
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect([app.readDisk(name), app.readDisk('.gitignore'), app.bytes('made')]).toEqual([expected, 'data/\n', undefined])
})

test('a file that a command moves and then changes goes back', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  await age()
  await app.rewind.restoreFiles(app.session.id, await app.turn('Run.', [bash('mv a.txt b.txt; echo six >> b.txt')]))
  expect([app.readDisk('a.txt'), app.bytes('b.txt')]).toEqual([FIVE, undefined])
})

test.each(['rewind', 'review'])('%s brings a private file back as private', async way => {
  const app = await bootReview({
    files: { 'key': 'k\n', 'opened': 'o\n', 'replaced': 'r\n', 'late': 'l\n', 'vault/deep/note': 'n\n' },
  })
  const modes = { key: 0o600, opened: 0o600, replaced: 0o640, vault: 0o700 }
  for (const [name, mode] of Object.entries(modes)) chmodSync(app.path(name), mode)
  await app.turn('First.', [bash('chmod 400 late')])
  await app.review.keep({})
  const prompt = await app.turn('Run.', [bash('rm -rf key late vault; chmod 644 opened; echo x > t; mv t replaced')])
  await (way === 'rewind' ? app.rewind.restoreFiles(app.session.id, prompt) : app.review.undo({}))
  expect(
    ['key', 'opened', 'replaced', 'late', 'vault/deep/note'].map(name => statSync(app.path(name)).mode & 0o777),
  ).toEqual([0o600, 0o600, 0o640, 0o400, 0o600])
  expect(app.readDisk('replaced')).toBe('r\n')
})

test.each(['rewind', 'review'])(
  '%s takes back a change of mode, but opens no file that the user has closed since',
  async way => {
    const app = await bootReview({ files: { mine: 'm\n', closed: 'c\n' } })
    for (const name of ['mine', 'closed']) chmodSync(app.path(name), 0o644)
    const prompt = await app.turn('Run.', [bash('chmod 755 mine; chmod 600 closed')])
    chmodSync(app.path('mine'), 0o700)
    await (way === 'rewind' ? app.rewind.restoreFiles(app.session.id, prompt) : app.review.undo({}))
    expect(['mine', 'closed'].map(name => statSync(app.path(name)).mode & 0o777)).toEqual([0o600, 0o644])
  },
)

test('a private file stays private when a later process deletes it, or the user does after an edit', async () => {
  const first = await bootReview({ files: { key: 'k\n', mine: 'm\n' }, terminal: true })
  for (const name of ['key', 'mine']) chmodSync(first.path(name), 0o600)
  await first.turn('First.', [bash('touch made')])
  await first.dispose()
  const app = await bootReview({ scratch: first.scratch, terminal: true })
  const prompt = await app.turn('Run.', [edit('mine', 'm', 'M'), bash('rm key')])
  rmSync(app.path('mine'))
  await app.rewind.restoreFiles(app.session.id, prompt, 'overwrite')
  expect(['key', 'mine'].map(name => statSync(app.path(name)).mode & 0o777)).toEqual([0o600, 0o600])
})

test('links that a command made, removed, turned or replaced go back, and what they lead to is untouched', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE, 'b.txt': 'b\n', 'plain': 'p\n', 'lib/c.txt': 'c\n' } })
  const links = { 'gone': 'a.txt', 'turned': 'lib', 'edited': 'a.txt', 'lib/dangling': '../nowhere' }
  for (const [name, target] of Object.entries(links)) symlinkSync(target, app.path(name))
  const prompt = await app.turn('Run.', [
    bash('rm gone lib/dangling edited; echo x > edited; ln -sfn b.txt turned; ln -s lib made; ln -sf b.txt plain'),
  ])
  expect(app.review.pending()).toEqual([])
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect(Object.keys(links).map(name => readlinkSync(app.path(name)))).toEqual(Object.values(links))
  expect([...['a.txt', 'b.txt', 'plain', 'lib/c.txt'].map(app.readDisk), existsSync(app.path('made'))]).toEqual([
    FIVE,
    'b\n',
    'p\n',
    'c\n',
    false,
  ])
  await app.rewind.undo(app.session.id)
  expect([
    ...['turned', 'made', 'plain'].map(name => readlinkSync(app.path(name))),
    app.readDisk('edited'),
    app.readDisk('a.txt'),
  ]).toEqual(['b.txt', 'lib', 'b.txt', 'x\n', FIVE])
})

test.each([[['mv lib real; ln -s real lib']], [['mv lib real', 'ln -s real lib']]])(
  'a folder that %j turns into a link is left whole, and named',
  async commands => {
    const app = await bootReview({ files: { 'lib/a.txt': FIVE } })
    await age()
    const prompt = await app.turn('Run.', commands.map(bash))
    expect((await app.rewind.preview(app.session.id, prompt)).gaps[0]).toContain('a link changed places')
    await app.rewind.restoreFiles(app.session.id, prompt)
    expect(app.readDisk('lib/a.txt')).toBe(FIVE)
  },
)

test('what the command of another session wrote at the same time is never rewound unasked', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  const other = await bootReview({ scratch: app.scratch, terminal: true })
  const waitFor = (name: string) => `until [ -e ${name} ]; do sleep 0.02; done`
  const ours = app.turn('Run.', [bash(`touch started; ${waitFor('theirs')}`)])
  await expect.poll(() => app.bytes('started'), { timeout: 20_000 }).toBeDefined()
  const theirs = other.turn('Other.', [bash(`touch theirs; ${waitFor('../go')}; touch later`)])
  const prompt = await ours
  writeFileSync(app.path('../go'), '')
  const otherPrompt = await theirs
  expect((await app.rewind.preview(app.session.id, prompt)).files).toContainEqual(
    expect.objectContaining({ path: app.path('theirs'), conflict: true, shared: true }),
  )
  await expect(app.rewind.restoreFiles(app.session.id, prompt)).rejects.toMatchObject({ code: 'REWIND_CONFLICT' })
  await app.rewind.restoreFiles(app.session.id, prompt, 'keep')
  expect(app.bytes('theirs')).toBeDefined()
  expect(await other.rewind.preview(other.session.id, otherPrompt)).toMatchObject({
    files: [{ path: app.path('later'), conflict: false }],
    gaps: [expect.stringContaining('theirs')],
  })
})

test('edits and their rewind take no snapshot', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE, 'lib/b.txt': FIVE } })
  git(app.workspace, 'init')
  const follow = vi.spyOn(app.ctx.tracker, 'follow')
  await app.rewind.restoreFiles(
    app.session.id,
    await app.turn('Edit.', [edit('a.txt', 'one', 'ONE'), write('new.txt', 'new\n')]),
  )
  expect([app.readDisk('a.txt'), existsSync(join(app.scratch.home, 'snapshots', 'stores'))]).toEqual([FIVE, false])
  expect(follow).not.toHaveBeenCalled()
  await app.turn('Run.', [bash('touch made')])
  expect(follow).toHaveBeenCalled()
})

test('the model is told of all three folders of a workspace, a command changes each, and a rewind restores each', async () => {
  const scratches = [1, 2, 3].map(() => makeScratch({ 'a.txt': FIVE }))
  for (const { remove } of scratches) onTestFinished(remove)
  const roots = scratches.map(({ workspace }) => workspace)
  const texts = () => roots.map(root => readFileSync(join(root, 'a.txt'), 'utf8'))
  const app = await bootReview({ scratch: scratches[0], app: { roots: () => roots } })
  const prompt = await app.turn('Run.', [bash(roots.map(root => `echo x > ${root}/a.txt`).join('; '))])
  for (const root of roots) expect(JSON.stringify(app.model.requests[0])).toContain(root)
  expect(texts()).toEqual(['x\n', 'x\n', 'x\n'])
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect(texts()).toEqual([FIVE, FIVE, FIVE])
})

test('what a terminal session changed is rewound from another process, after the snapshots are deleted', async () => {
  const terminal = await bootReview({ files: { 'a.txt': FIVE }, terminal: true })
  const prompt = await terminal.turn('Run.', [edit('a.txt', 'one', 'ONE'), bash('chmod +x a.txt; echo x >> a.txt')])
  await terminal.dispose()
  rmSync(join(terminal.scratch.home, 'snapshots'), { recursive: true })
  const editor = await bootReview({ scratch: terminal.scratch })
  await editor.rewind.restoreFiles(terminal.session.id, prompt)
  expect(editor.readDisk('a.txt')).toBe(FIVE)
  expect(statSync(editor.path('a.txt')).mode & 0o111).toBe(0)
})

test('the preview names what cannot be restored', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE, 'big.bin': Buffer.alloc(17 << 20) } })
  const prompt = await app.turn('Run.', [
    edit('a.txt', 'one', 'ONE'),
    bash('rm big.bin'),
    calls('bash', { command: 'sleep 60', run_in_background: true }),
  ])
  await app.ctx.blobs.delete(app.events('reins/files-changed')[0].changes[0].before!.blob)
  expect(await app.rewind.preview(app.session.id, prompt)).toMatchObject({
    files: [],
    gaps: [/Too large.*big\.bin/, /background command/, /a\.txt cannot be restored/].map(pattern =>
      expect.stringMatching(pattern),
    ),
  })
})

test('steps that only read take no snapshot', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE } })
  await app.turn('Look.', [calls('read', { file_path: 'a.txt' }), bash('cat a.txt | wc -l && ls')])
  expect(app.results()[1]).toContain('a.txt')
  expect(existsSync(join(app.scratch.home, 'snapshots'))).toBe(false)
  for (const command of [
    'cat a > b',
    'ls; rm a',
    'echo $(rm a)',
    'git diff --output=a',
    'ls\nrm a',
    'lsof',
    'ls & rm a',
  ])
    expect(isReadOnly(command), command).toBe(false)
})

test('a line leads to the call that wrote it, after edits, a move and a restart', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE }, terminal: true })
  await app.turn('Rename two.', [edit('a.txt', 'two', 'the second line')])
  await app.turn('Add a title.', [edit('a.txt', 'one', 'title\n\none'), bash('mv a.txt b.txt')])
  await app.save('b.txt', `mine\n${app.readDisk('b.txt')}`)
  await app.dispose()

  const again = await bootReview({ scratch: app.scratch })
  const origin = (line: number) => again.rewind.originOf(app.path('b.txt'), line)
  expect(await origin(4)).toMatchObject({
    sessionId: app.session.id,
    prompt: 'Rename two.',
    callSeq: app.session.ofType('tool/call')[1].seq,
  })
  expect(await origin(1)).toMatchObject({ prompt: 'Add a title.' })
  for (const line of [0, 3, 99]) expect(await origin(line)).toBeUndefined()
  await again.save('b.txt', 'mine\ntitle\n\none\nthree\nfour\nfive\nthe second line\n')
  expect(await origin(7)).toMatchObject({ prompt: 'Rename two.' })
})

test('clean-up drops old snapshots, spill files and unneeded blobs, and nothing that review or rewind needs', async () => {
  const app = await bootReview({ files: { 'a.txt': FIVE, 'b.txt': 'b\n' } })
  const { home } = app.scratch
  const prompt = await app.turn('Run.', [edit('a.txt', 'one', 'ONE'), edit('a.txt', 'five', 'FIVE'), bash('rm b.txt')])
  await app.review.undo({ hunkId: app.hunks('a.txt')[0].id })
  const [superseded] = Object.values(app.events('reins/review-state')[0].files)
  const foreign = await app.ctx.blobs.put('of another plugin')
  const later = Date.now() + 15 * DAY_MS
  writeFiles(join(home, 'spill'), { 'old/a.txt': '', 'new/a.txt': '' })
  utimesSync(join(home, 'spill/new/a.txt'), new Date(later), new Date(later))

  writeFiles(join(home, 'snapshots/stores'), { '99999999-killed/HEAD': '', '0123456789abcdef-2026-12/HEAD': '' })
  await dropOldFiles(home, later)
  // Sessions that cannot be listed may need any blob.
  writeFiles(home, { 'other.sqlite': 'This is not a database.'.repeat(50) })
  const forget = app.ctx.on('session-persistence/roots', roots => {
    roots.add(join(home, 'other.sqlite'))
  })
  await expect(dropUnusedBlobs(app.ctx, later)).rejects.toThrow('cannot be opened')
  expect(await app.ctx.blobs.get(superseded!)).toBeDefined()
  forget()
  const closed = join(home, 'sessions', '--closed--')
  symlinkSync(closed, closed)
  await dropUnusedBlobs(app.ctx, later)
  expect(await app.ctx.blobs.get(superseded!)).toBeDefined()
  rmSync(closed)
  await dropUnusedBlobs(app.ctx, later)
  expect([readdirSync(join(home, 'spill')), readdirSync(join(home, 'snapshots/stores'))]).toEqual([['new'], []])
  expect([await app.ctx.blobs.get(superseded!), (await app.ctx.blobs.get(foreign))?.toString()]).toEqual([
    undefined,
    'of another plugin',
  ])
  await app.turn('Again.', [bash('touch made')])
  await app.dispose()

  const again = await bootReview({ scratch: app.scratch })
  expect(again.review.pending()).toHaveLength(3)
  await again.rewind.restoreFiles(app.session.id, prompt)
  expect([app.readDisk('a.txt'), app.readDisk('b.txt'), app.bytes('made')]).toEqual([FIVE, 'b\n', undefined])
})

test('all that a patch did is up for review, and a rewind takes it back', async () => {
  const app = await bootReview({ files: { a: '1\n', b: '2\r\n', c: '3\n' } })
  const input =
    '*** Update File: a\n-1\n+one\n*** Update File: b\n*** Move to: moved\n*** Delete File: c\n*** Add File: d\n+4\n*** End Patch'
  const prompt = await app.turn('Patch.', [calls('apply_patch', { input })])
  const names = ['a', 'b', 'c', 'd', 'moved']
  expect(
    app.review
      .pending()
      .map(({ path }) => path)
      .sort(),
  ).toEqual(names.map(app.path))
  await app.rewind.restoreFiles(app.session.id, prompt)
  expect(names.map(name => app.bytes(name)?.toString())).toEqual(['1\n', '2\r\n', '3\n', undefined, undefined])
})
