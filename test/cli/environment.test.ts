/** What the model is told of its front end, its repository and its jobs. */
import { execFileSync } from 'node:child_process'
import { existsSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { bootApp } from '../support/app.ts'
import { setUpCli } from '../support/cli.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'

function repository({ scratch }) {
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd: scratch.workspace,
      env: scratch.env,
      stdio: 'pipe',
    }).toString()
  git('init', '-b', 'feature/größe')
  git('add', '.')
  git('commit', '-m', 'Start')
  return git
}
const toldOfGit = app =>
  app.events('user/message').flatMap(({ source }) => source.sections?.find(({ name }) => name === 'git')?.text ?? [])
/** On a busy machine the status may miss the turn's first request, and is then ready for the next. */
const comesToSay = (app, facts: string) =>
  vi.waitFor(
    async () => {
      await app.send('Hi')
      expect(toldOfGit(app).at(-1)).toBe(`When the turn began: ${facts}.`)
    },
    { timeout: 10_000, interval: 200 },
  )
const chatty = () => Array.from({ length: 200 }, () => says('Hello.'))

test('the branch and the state of the tree are told, and again only when they change', async () => {
  const app = await bootApp({ files: { 'a.txt': 'a' }, model: chatty() })
  await app.send('Hi')
  expect(toldOfGit(app)).toEqual([])
  const git = repository(app)
  await comesToSay(app, 'branch feature/größe, clean tree')
  const { length } = toldOfGit(app)
  await app.send('Hi')
  expect(toldOfGit(app)).toHaveLength(length)

  writeFiles(app.workspace, { 'new.txt': 'new' })
  await comesToSay(app, 'branch feature/größe, uncommitted changes')
  git('checkout', '--detach')
  await comesToSay(app, `detached HEAD at ${git('rev-parse', 'HEAD').slice(0, 12)}, uncommitted changes`)
})

test('a folder inside a linked worktree has the branch of that worktree', async () => {
  const first = await bootApp({ files: { 'sub/a.txt': 'a' } })
  const linked = join(first.scratch.dir, 'linked')
  repository(first)('worktree', 'add', '-b', 'other', linked)
  const app = await bootApp({ model: chatty(), app: { roots: () => [join(linked, 'sub')] } })
  await comesToSay(app, 'branch other, clean tree')
})

test("no program that the repository's configuration names is run", async () => {
  const files = { '.gitattributes': 'a.txt filter=one\nb.txt filter=Two.x\n', 'a.txt': 'a', 'b.txt': 'b' }
  const app = await bootApp({ files, model: chatty() })
  const git = repository(app)
  const mark = join(app.scratch.dir, 'ran')
  for (const key of ['core.fsmonitor', 'filter.one.clean', 'filter.Two.x.process'])
    git('config', key, `touch ${mark} #`)
  git('config', 'filter.one.required', 'true')
  for (const name of ['a.txt', 'b.txt']) utimesSync(join(app.workspace, name), 1, 1)
  await comesToSay(app, 'branch feature/größe, clean tree')
  expect(existsSync(mark)).toBe(false)
})

test('the first request in a large repository does not wait for its status', async () => {
  const files = Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`${'long'.repeat(50)}${n}`, '']))
  const app = await bootApp({ files, model: chatty() })
  repository(app)
  await app.send('Hi')
  expect(toldOfGit(app)).toEqual(['When the turn began: branch feature/größe.'])
  await comesToSay(app, 'branch feature/größe, clean tree')
})

test('in a one-shot run, the model and the user are told that a job ends with it', async () => {
  const start = calls('bash', { command: 'sleep 600', run_in_background: true })
  const cli = await setUpCli({ model: [start, says('It runs.')] })
  const { code, stderr } = await cli.run(['--permission', 'danger-full-access', 'Serve'])
  expect(code).toBe(0)
  expect(cli.model.bodies[0]).toContain('Front end: a terminal, for one task.')
  expect(cli.model.bodies[1]).toContain('Started job bash-1. It is stopped when your turn ends')
  expect(stderr).toContain('Job bash-1 is stopped, since this run ends: sleep 600\n')
})
