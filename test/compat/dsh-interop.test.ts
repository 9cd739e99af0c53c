/** Real dsh on the logs that Reins writes, and Reins on a real dsh home. */
import { cpSync, globSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { beforeAll, expect, test } from 'vitest'
import { crash, openView } from '../client/support.ts'
import { bootApp, calls, fails, FOREVER, says } from '../support/app.ts'
import { setUpCli } from '../support/cli.ts'
import { requireDsh } from './dsh-install.mts'
import { bootOnStrictServer } from '../support/strict-server.ts'
import { assertDshAccepts } from './dsh.ts'

let packages: string
beforeAll(() => {
  packages = requireDsh()
}, 900_000)

type Cli = Awaited<ReturnType<typeof setUpCli>>
const dshHome = (cli: Cli) => join(cli.scratch.userHome, '.dsh')
const runDsh = (cli: Cli, args: string[]) =>
  cli.run(['--profile', 'headless', ...args], {
    command: [process.execPath, join(packages, 'dsh', 'lib', 'bin.js')],
    env: { DSH_HOME: dshHome(cli), DSH_TELEMETRY_DISABLED: '1', DEEPSEEK_SEARCH_BASE_URL: cli.model.url },
  })

test.each(['zstd', 'none'])(
  'dsh accepts tool calls, a long reply, a failure, a stop, a resume and a fork (%s)',
  async compression => {
    const patches = [{ id: 'session-persistence-jsonl', config: { compression } }]
    const app = await bootApp({
      patches,
      approve: true,
      files: { 'a.txt': 'héllo 世界\n' },
      model: [
        {
          reasoning: 'Let me look first.',
          calls: [
            ['read', { file_path: 'a.txt' }],
            ['nothing', '{bad'],
          ],
        },
        calls('edit', { file_path: 'a.txt', old_string: 'héllo', new_string: 'bye' }),
        calls('todo_write', { todos: [{ content: 'Check', status: 'completed' }] }),
        says('word '.repeat(30_000)),
        fails(404, 'No.'),
        says('Half a ', { hold: FOREVER }),
      ],
    })
    await app.send('Edit it.')
    await app.send('Fail.')
    await app.start('Stop.')
    await expect.poll(() => app.model.requests.length).toBe(6)
    app.agent.cancel({ kind: 'user' })
    await app.dispose()
    const again = await bootApp({ patches, scratch: app.scratch, resume: app.session.id, model: [says('Again.')] })
    await again.send('Once more.')
    await again.ctx.sessionTransfer.fork(app.session.id, again.session.ofType('turn/end')[0].seq)
    await again.dispose()
    await assertDshAccepts(join(app.scratch.home, 'sessions'))
  },
)

test("dsh's invariant plugin is really mounted: it refuses a turn that skips a number", async () => {
  const {
    ctx: { sessionPersistence: persistence },
  } = await bootApp()
  await persistence.create({ version: 0, id: 'bad', createdAt: 1 })
  await persistence.append('bad', [{ type: 'turn/start', seq: 0, time: 1, data: { turn: 2 } }])
  await expect(assertDshAccepts(persistence.root)).rejects.toThrow(/invariant/i)
})

test('dsh resumes a session that Reins was killed in, and Reins then continues it', async () => {
  const cli = await setUpCli({
    files: { 'a.txt': 'the needle\n' },
    model: [
      calls('read', { file_path: 'a.txt' }),
      says('Half', { hold: FOREVER }),
      says('From dsh.'),
      says('From Reins.'),
    ],
  })
  const first = cli.start(['Read it.'])
  await expect.poll(() => cli.model.requests.length, { timeout: 20_000 }).toBe(2)
  first.child.kill('SIGKILL')
  await first.done
  const [ours, theirs] = [cli.scratch.home, dshHome(cli)].map(home => join(home, 'sessions'))
  await assertDshAccepts(ours)
  cpSync(ours, theirs, { recursive: true })

  const [{ id }] = JSON.parse((await cli.run(['sessions', 'verify', '--json'])).stdout)
  const patch = join(cli.scratch.dir, 'resume.yml')
  const plugin = {
    id: 'resume',
    name: pathToFileURL(join(import.meta.dirname, 'dsh-resume.mjs')).href,
    config: { sessionId: id, text: 'Go on in dsh.' },
  }
  writeFileSync(patch, JSON.stringify([{ id: 'headless-runner', disabled: true }, { insert: [plugin] }]))
  expect(await runDsh(cli, ['--patch', patch, 'unused'])).toMatchObject({ code: 0, stdout: '{"kind":"completed"}\n' })
  expect(cli.model.bodies[2]).toContain('the needle')

  cpSync(theirs, ours, { recursive: true })
  expect(await cli.run(['--resume', id, 'Go on in Reins.'])).toMatchObject({ code: 0, stdout: 'From Reins.\n' })
  expect(cli.model.bodies[3]).toContain('From dsh.')
  await assertDshAccepts(ours)
})

test('a session that dsh ran is imported from its home, which stays as it was, and continues', async () => {
  const cli = await setUpCli({
    files: { 'a.txt': 'the needle\n' },
    model: [calls('read', { file_path: 'a.txt' }), says('From dsh.'), says('From Reins.')],
  })
  expect(await runDsh(cli, ['Read it.'])).toMatchObject({ code: 0, stdout: 'From dsh.\n' })
  const contents = () =>
    globSync('sessions/**', { cwd: dshHome(cli), withFileTypes: true }).map(entry => [
      entry.name,
      entry.isFile() && readFileSync(join(entry.parentPath, entry.name)),
    ])
  const before = contents()
  expect(JSON.parse((await cli.run(['sessions', 'import', '--json'])).stdout)).toMatchObject([{ status: 'imported' }])
  expect(await cli.run(['--continue', 'Go on.'])).toMatchObject({ code: 0, stdout: 'From Reins.\n' })
  expect(cli.model.bodies[2]).toContain('the needle')
  expect(contents()).toEqual(before)
  await assertDshAccepts(join(cli.scratch.home, 'sessions'))
})

test('dsh accepts a log in which limits were learned and replies were repaired', async () => {
  const app = await bootOnStrictServer({
    files: { 'a.txt': 'alpha' },
    rule: request => (request.stream_options ? fails(400, 'No.') : undefined),
    replies: [
      says('<think>Hm.</think><function=read><parameter=file_path>a.txt</parameter></function>'),
      calls('write', '{"file_path":', { finish: 'length' }),
    ],
  })
  expect(await app.send('Go.')).toEqual({ kind: 'completed' })
  expect([app.events('reins/limits').length, app.results().length]).toEqual([1, 1])
  await app.dispose()
  await assertDshAccepts(join(app.scratch.home, 'sessions'))
})

test("dsh accepts a log with a cut-off reply, and one that a crash left in a command's output", async () => {
  const ui = await openView({
    approve: true,
    model: [says('Half', { hold: FOREVER }), calls('bash', { command: 'echo started; sleep 60' }), says('Done.')],
  })
  await ui.send('Go.')
  await ui.see('Half')
  await crash(ui)
  await ui.view.conversation.retry()
  await expect.poll(() => ui.view.session.last('reins/tool-output'), { timeout: 15_000 }).toBeDefined()
  await crash(ui)
  await ui.send('Finish.')
  await ui.see('Done.')
  await ui.dispose()
  await assertDshAccepts(join(ui.scratch.home, 'sessions'))
})
