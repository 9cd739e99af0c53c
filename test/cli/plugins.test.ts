import { execFile } from 'node:child_process'
import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { writeTypes } from '../../scripts/build/types.mts'
import { ROOT } from '../../scripts/paths.mts'
import { CARD_CALLS, installCardsPlugin } from '../support/cards-plugin.ts'
import { setUpCli } from '../support/cli.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'

const EXAMPLES = join(ROOT, 'docs', 'examples')
const patchOf = (example: string) => ['--patch', join(EXAMPLES, example, 'cordis.patch.yml')]
const fixture = (name: string) => join(import.meta.dirname, 'fixtures', name)
const lastResult = cli => cli.model.requests.at(-1).messages.findLast(({ role }) => role === 'tool').content
const eventsOf = (stdout: string, type: string) =>
  stdout
    .trim()
    .split('\n')
    .map(line => JSON.parse(line))
    .filter(event => event.type === type)

test("the first tool of the guide works from the guide's own text", async () => {
  const guide = readFileSync(join(ROOT, 'docs', 'plugins.md'), 'utf8')
  const [source, patch] = ['ts', 'yaml'].map(
    language => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(guide)[1],
  )
  expect([source, patch]).toEqual(
    ['word-count.ts', 'cordis.patch.yml'].map(name => readFileSync(join(EXAMPLES, 'first-tool', name), 'utf8')),
  )
  const cli = await setUpCli({
    files: { 'README.md': 'One two\nthree.' },
    model: [calls('word_count', {}), calls('word_count', { file_path: 'README.md' }), says('Three.')],
  })
  writeFiles(cli.scratch.home, { 'word-count.ts': source, 'cordis.patch.yml': patch })
  expect(await cli.run(['How many words are in README.md?'])).toMatchObject({ code: 0, stdout: 'Three.\n' })
  expect(cli.model.requests[1].messages.at(-1).content).toMatch(/file_path: Invalid input: expected string/)
  expect(lastResult(cli)).toBe('3 words')
})

test('a tool words its own line of progress', async () => {
  const cli = await setUpCli({ model: [calls('roll', {}), says('Done.')] })
  writeFiles(cli.scratch.home, {
    'roll.mjs': `export const inject = ['tools']
      export const apply = ctx => ctx.tools.register({
        name: 'roll', description: 'Rolls a die.', parameters: { type: 'object' }, execute: () => 4,
        presentCall: () => ({ title: 'Roll' }), presentResult: ({ value }) => ({ title: 'Rolled', detail: String(value) }),
      })`,
    'cordis.patch.yml': '[{ insert: [{ id: roll, name: ./roll.mjs }] }]',
  })
  expect((await cli.run(['Roll.'])).stderr).toMatch(/^• Rolled 4$/m)
})

test("an outside plugin's tools have their cards in the terminal", async () => {
  const cli = await setUpCli({ model: CARD_CALLS })
  installCardsPlugin(cli.scratch)
  expect((await cli.run(['Show them.'])).stderr).toContain(
    [
      '• Owners of src (2 results)',
      '• Bump VERSION',
      '• Preview serve site (in the background)',
      '  http://localhost:4000/',
      'The docs are served at http://localhost:4100/.',
      '• Explain the total',
      '  From the cache.',
    ].join('\n'),
  )
})

test('the title example names the session, and no model is asked to', async () => {
  const cli = await setUpCli({ model: [says('Done.')] })
  const { stdout } = await cli.run([
    ...patchOf('title-provider'),
    '--json',
    'Rename every one of the six old helper functions\nand test.',
  ])
  expect(eventsOf(stdout, 'session/title').at(-1).data.title).toBe('Rename every one of the six old helper functions')
  expect(cli.model.sideRequests).toEqual([])
})

test('the decisions example logs its own event, and the session goes on without the plugin', async () => {
  const cli = await setUpCli({
    model: [calls('record_decision', { decision: 'Use a queue.' }), says('Done.'), says('Still here.')],
  })
  const { stdout } = await cli.run([...patchOf('decisions'), '--json', 'Decide.'])
  expect(eventsOf(stdout, 'decisions/recorded')).toMatchObject([
    { data: { decision: 'Use a queue.' }, ignorable: true },
  ])
  expect(cli.model.requests[0].messages[0].content).toContain('note the choice with record_decision')
  expect(await cli.run(['--continue', 'Go on.'])).toMatchObject({ code: 0, stdout: 'Still here.\n' })
})

test('the policy example is a bundle, installed in a profile or given by path', async () => {
  const cli = await setUpCli()
  const profile = join(cli.scratch.home, 'profiles', 'careful')
  writeFiles(profile, {
    'package.json': '\uFEFF{"reins": {"profile": {"bundles": ["base", "headless", "reins-protect-paths"]}}}',
  })
  cpSync(join(EXAMPLES, 'protect-paths'), join(profile, 'node_modules', 'reins-protect-paths'), { recursive: true })
  for (const [at, flags] of [
    ['--profile', 'careful'],
    ['--bundle', join(EXAMPLES, 'protect-paths')],
  ].entries()) {
    cli.model.play([
      calls('write', { file_path: `free${at}.sql`, content: 'x' }),
      calls('write', { file_path: 'migrations/1.sql', content: 'x' }),
      says('Refused.'),
    ])
    await cli.run([...flags, 'Write.'])
    expect(lastResult(cli)).toContain('migrations is protected')
    expect([`free${at}.sql`, 'migrations'].map(name => existsSync(join(cli.workspace, name)))).toEqual([true, false])
  }
})

test('a patch file alone replaces the loop', async () => {
  const cli = await setUpCli({
    files: {
      'loop.yml': JSON.stringify([
        { id: 'agent-loop', disabled: true },
        { insert: [{ id: 'echo', name: fixture('echo-loop.js') }] },
      ]),
    },
    model: [says('Real.')],
  })
  expect(await cli.run(['--patch', 'loop.yml', 'Hello.'])).toMatchObject({ code: 0, stdout: 'Echo: Hello.\n' })
  expect(cli.model.requests).toEqual([])
  await cli.run(['--continue', 'And you?'])
  expect(cli.model.bodies[0]).toContain('Echo: Hello.')
})

test('a patch file alone replaces the persistence backend', async () => {
  const patch = `- {id: session-persistence-jsonl, disabled: true}\n- insert: [{id: one-file, name: ${JSON.stringify(fixture('one-file-storage.js'))}, config: {file: !home last.json}}]`
  const cli = await setUpCli({ model: [says('One.'), says('Two.')] })
  writeFiles(cli.scratch.home, { 'cordis.patch.yml': patch })
  await cli.run(['First.'])
  expect(await cli.run(['--continue', 'Second.'])).toMatchObject({
    code: 0,
    stdout: 'Two.\n',
    stderr: expect.not.stringContaining('reins:'),
  })
  expect(cli.model.bodies[1]).toMatch(/First\..*One\..*Second\./)
  expect(['last.json', 'sessions'].map(name => existsSync(join(cli.scratch.home, name)))).toEqual([true, false])
})

test('the examples pass a strict check against the shipped types, which refuse a wrong event', async () => {
  const { workspace } = await setUpCli({
    files: {
      'node_modules/reins/package.json': readFileSync(join(ROOT, 'package.json')),
      'tsconfig.json':
        '{"compilerOptions": {"strict": true, "noEmit": true, "module": "nodenext", "skipLibCheck": true, "types": ["node"]}}',
      'package.json': '{"type": "module"}',
      'wrong.ts':
        "import type { Session } from 'reins'\n// @ts-expect-error A decision is text.\nexport const log = (session: Session) => session.append('decisions/recorded', { decision: 1 })",
    },
  })
  writeTypes(join(workspace, 'node_modules', 'reins', 'dist', 'types'))
  cpSync(EXAMPLES, join(workspace, 'examples'), { recursive: true })
  for (const name of ['zod', '@deepseek-ai', '@standard-schema', '@types'])
    symlinkSync(join(ROOT, 'node_modules', name), join(workspace, 'node_modules', name), 'junction')
  const tsc = join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc')
  expect(await promisify(execFile)(process.execPath, [tsc, '-p', workspace]).catch(error => error)).toMatchObject({
    stdout: '',
  })
})
