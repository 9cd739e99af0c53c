import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, renameSync, symlinkSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { setUpCli } from '../support/cli.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'

const LINES = 'one\r\ntwo\r\nthree\r\nfour\r\nfive\r\n'

async function inWorktree(model) {
  const cli = await setUpCli({
    files: { 'a.txt': LINES, 'gone.txt': 'x', '.gitignore': 'build/\n' },
    model: [...model, says('Done.')],
  })
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd: cli.workspace,
      env: cli.scratch.env,
      encoding: 'utf8',
      stdio: 'pipe',
    })
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) git(...args)
  writeFiles(cli.workspace, { 'draft.txt': 'uncommitted' })
  const { code, stderr } = await cli.run(['--worktree', 'Go'])
  expect(code, stderr).toBe(0)
  const [, path, name] = /Working in (.*)\. Bring .* apply (.*)/.exec(stderr)
  return { ...cli, git, path, name, read: file => readFileSync(join(cli.workspace, file), 'utf8') }
}
const edit = (from, to) => [
  calls('read', { file_path: 'a.txt' }),
  calls('edit', { file_path: 'a.txt', old_string: from, new_string: to }),
]

test("work in a worktree stays there until it is applied, merges with the user's, and is never removed unapplied", async () => {
  const commit =
    'rm gone.txt && mkdir build && echo o > build/o && cp draft.txt new.txt && git add -A && git -c user.name=a -c user.email=a@example.invalid commit -qm Work'
  const cli = await inWorktree([...edit('one', 'ONE'), calls('bash', { command: commit })])
  expect(cli.model.requests.at(-1).messages.findLast(({ role }) => role === 'tool').content).toMatch(/Exit code 0/i)
  expect(cli.read('a.txt')).toBe(LINES)
  expect(await cli.run(['worktrees', 'remove', cli.name, '--with-ignored'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/not applied.*a\.txt/),
  })

  writeFiles(cli.workspace, { 'a.txt': LINES.replace('five', 'FIVE') })
  const [head, index] = [cli.git('rev-parse', 'HEAD'), cli.git('ls-files', '-s')]
  expect((await cli.run(['worktrees', 'apply', cli.name])).stdout).toBe(
    'applied\ta.txt\napplied\tgone.txt\napplied\tnew.txt\n',
  )
  expect([cli.read('a.txt'), cli.read('new.txt'), existsSync(join(cli.workspace, 'gone.txt'))]).toEqual([
    LINES.replace('one', 'ONE').replace('five', 'FIVE'),
    'uncommitted',
    false,
  ])
  expect([cli.git('rev-parse', 'HEAD'), cli.git('ls-files', '-s')]).toEqual([head, index])

  expect((await cli.run(['worktrees', 'list'])).stdout).toBe(`${cli.name}\t0 unapplied\t${cli.path}\n`)
  expect((await cli.run(['worktrees', 'remove', cli.name])).stderr).toMatch(/build\/.*--with-ignored/)
  expect([(await cli.run(['worktrees', 'remove', cli.name, '--with-ignored'])).code, existsSync(cli.path)]).toEqual([
    0,
    false,
  ])
})

test("a change that keeps a file's size and time is seen, whatever git is set to overlook, and a damaged cache is no harm", async () => {
  const cli = await inWorktree([])
  for (const setting of [
    ['ignoreStat', 'true'],
    ['trustctime', 'false'],
    ['checkStat', 'minimal'],
  ])
    cli.git('config', `core.${setting[0]}`, setting[1])
  const caches = () => readdirSync(join(cli.workspace, '.git')).filter(name => name.startsWith('reins-'))
  const unapplied = async () => (await cli.run(['worktrees', 'list'])).stdout.split('\t')[1]
  const save = (text: string) => {
    writeFiles(cli.path, { 'a.new': text })
    utimesSync(join(cli.path, 'a.new'), 1e9, 1e9)
    renameSync(join(cli.path, 'a.new'), join(cli.path, 'a.txt'))
  }
  save(LINES)
  expect(await unapplied()).toBe('0 unapplied')
  save(LINES.toUpperCase())
  expect(await unapplied()).toBe('1 unapplied')
  expect(caches()).toHaveLength(2)
  for (const name of caches()) writeFiles(cli.workspace, { [`.git/${name}`]: 'damaged' })
  expect((await cli.run(['worktrees', 'apply', cli.name])).stdout).toBe('applied\ta.txt\n')
  expect([(await cli.run(['worktrees', 'remove', cli.name])).code, caches()]).toEqual([0, []])
})

test('a conflict is shown and writes nothing, until markers are asked for', async () => {
  const cli = await inWorktree(edit('three', 'agent'))
  writeFiles(cli.workspace, { 'a.txt': LINES.replace('three', 'user') })
  expect(await cli.run(['worktrees', 'apply', cli.name])).toMatchObject({
    code: 1,
    stdout: 'conflict\ta.txt\n',
    stderr: expect.stringMatching(/Nothing was applied/),
  })
  expect(cli.read('a.txt')).toBe(LINES.replace('three', 'user'))
  await cli.run(['worktrees', 'apply', cli.name, '--mark-conflicts'])
  expect(cli.read('a.txt')).toMatch(
    /<{7} reins\/main-checkout\r\nuser\r\n={7}\r\nagent\r\n>{7} reins\/worktree-\w{6}\r/,
  )
})

test('applying never overwrites an ignored file of the main checkout', async () => {
  const cli = await inWorktree([])
  writeFiles(cli.workspace, { 'build/keep': 'precious' })
  writeFiles(cli.path, { '.gitignore': '', 'build/keep': 'other' })
  expect((await cli.run(['worktrees', 'apply', cli.name])).stderr).toMatch(
    /build\/keep, where the main checkout has an ignored file/,
  )
  expect(cli.read('build/keep')).toBe('precious')
})

test('outside a repository, --worktree says what it needs', async () => {
  expect((await (await setUpCli()).run(['--worktree', 'Go'])).stderr).toMatch(/need a git repository/)
})

test('applying never replaces an ignored folder with a link or a file, and the worktree is still listed', async () => {
  const cli = await inWorktree([])
  writeFiles(cli.workspace, { 'build/keep': 'precious' })
  symlinkSync(join(cli.workspace, 'build'), join(cli.path, 'build'))
  const { stderr } = await cli.run(['worktrees', 'apply', cli.name])
  expect(cli.read('build/keep')).toBe('precious')
  expect(stderr).toMatch(/adds build, where the main checkout has an ignored file/)
  expect((await cli.run(['worktrees', 'list'])).stdout).toContain('1 unapplied')
})

test('a worktree stays while another process works in it, and its session goes on in a fresh one once it is removed', async () => {
  const cli = await inWorktree([])
  const [{ id }] = JSON.parse((await cli.run(['sessions', 'list', '--json'])).stdout)
  const reply = Promise.withResolvers()
  cli.model.play([says('Thought.', { hold: reply.promise })])
  const working = cli.run(['--resume', id, 'Think'])
  await expect.poll(() => cli.model.requests.length).toBe(2)
  expect((await cli.run(['worktrees', 'remove', cli.name])).stderr).toMatch(/A session is working/)
  reply.resolve()
  await working
  expect((await cli.run(['worktrees', 'remove', cli.name])).code).toBe(0)

  cli.model.play([...edit('one', 'ONE'), says('Done.')])
  expect((await cli.run(['--resume', id, 'More'])).code).toBe(0)
  expect([JSON.stringify(cli.model.requests.at(-1)), cli.read('a.txt')]).toEqual([
    expect.stringContaining('had been removed'),
    LINES,
  ])
  expect((await cli.run(['worktrees', 'apply', cli.name])).stdout).toBe('applied\ta.txt\n')
})
