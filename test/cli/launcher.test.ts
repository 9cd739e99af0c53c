import { spawnSync } from 'node:child_process'
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Validator } from '@cfworker/json-schema'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { DIST } from '../../scripts/paths.mts'
import { setUpCli } from '../support/cli.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'

const FRONT_END = `export const inject = ['cmdlineArgs']
export const apply = (ctx, config) => { ctx.provide('frontEnd', { run: async () => { console.log(JSON.stringify([config, ctx.cmdlineArgs, Object.isFrozen(ctx.cmdlineArgs)])); return 4 } }) }`

test('--dump-config names the layers behind each row, evaluates and runs nothing, and loads again', async () => {
  const cli = await setUpCli({ files: { 'extra.yml': '- {id: mine, config: {at: !env WHERE}}' } })
  writeFiles(cli.scratch.home, {
    'profiles/headless/cordis.patch.yml': '- insert:\n    - {id: mine, name: ./mine.js}',
    'profiles/headless/mine.js': 'throw new Error("ran")',
    'cordis.patch.yml': '- {id: mine, inject: [tools]}\n- {id: tool-todo, disabled: true}',
  })
  const { stdout } = await cli.run(['--patch', 'extra.yml', '--dump-config'])
  expect(stdout).toMatch(
    /# \$REINS_HOME.profiles.headless.cordis\.patch\.yml:2 → \$REINS_HOME.cordis\.patch\.yml:1 → .*extra\.yml:1\n +- id: mine\n[^]*at: !env "WHERE"/,
  )
  expect(stdout).toMatch(/# bundle base → .*:2\n +- id: tool-todo/)
  expect((await cli.run(['--dump-default-config'])).stdout).not.toMatch(/id: mine|cordis\.patch/)

  writeFiles(cli.scratch.dir, {
    'dump.yml': stdout,
    'bare/profiles/none/package.json': '{"reins": {"profile": {"bundles": []}}}',
    'reins-home/profiles/headless/mine.js': 'export const apply = () => {}',
  })
  cli.model.play([says('From the dump.')])
  expect(
    await cli.run(['--profile=none', '--patch', '../dump.yml', 'Hi.'], { env: { REINS_HOME: '../bare' } }),
  ).toMatchObject({ code: 0, stdout: 'From the dump.\n' })
  expect(cli.model.bodies[0]).not.toContain('"name":"todo_write"')

  const schema = new Validator(JSON.parse(readFileSync(join(DIST, 'patch.schema.json'), 'utf8')))
  expect(
    [parse(stdout, { logLevel: 'silent' }), [{ id: 'a', disabeld: true }]].map(patch => schema.validate(patch).valid),
  ).toEqual([true, false])
})

test('a profile brings its own front end, which gets the rest of the command line and sees edits to its files', async () => {
  const cli = await setUpCli()
  writeFiles(join(cli.scratch.home, 'profiles', 'mine'), {
    'package.json': '{"reins": {"profile": {"bundles": []}}}',
    'cordis.patch.yml': '- insert: [{id: front, name: ./front.js, config: !home x}]',
    'front.js': FRONT_END,
  })
  expect(await cli.run(['--profile', 'mine', '--odd', 'a b', '--', '--patch'])).toEqual({
    code: 4,
    stdout: `${JSON.stringify([join(cli.scratch.home, 'x'), ['--odd', 'a b', '--', '--patch'], true])}\n`,
    stderr: '',
  })

  writeFiles(cli.scratch.home, {
    'profiles/mine/front.js':
      'export const apply = (ctx) => { ctx.provide("frontEnd", { run: () => new Promise(() => { console.log("up"); setInterval(() => {}, 1000) }) }) }',
    'late.js': 'export const apply = () => { process.exit(9) }',
  })
  const { child, done } = cli.start(['--profile', 'mine'])
  await new Promise(resolve => child.stdout.once('readable', resolve))
  await expect
    .poll(
      () => {
        writeFiles(cli.scratch.home, { 'cordis.patch.yml': '- insert: [{id: late, name: ./late.js}]' })
        return child.exitCode
      },
      { interval: 200 },
    )
    .toBe(9)
  await done
})

test.each([
  [['--profile', 'nope'], /no profile named "nope"\. To make one/],
  [['--profile', '../up'], /not a profile's name/],
  [['--bundle', 'nope'], /no bundle named "nope"/],
  [['--patch', 'nope.yml'], /nope\.yml does not exist/],
  [['--patch', '.'], /is not a file/],
  [['--bundle', 'ssh'], /"ssh" [^]*Set REINS_SSH_HOST/],
  [['--preset', 'nope'], /no agent preset named "nope"\. Choose one of: standard/],
])('%j is refused with the cause', async (flags, message) => {
  const cli = await setUpCli()
  expect(await cli.run([...flags, 'Hi.'])).toMatchObject({ code: 1, stderr: expect.stringMatching(message) })
  expect(cli.model.requests).toEqual([])
})

test('a first run makes the profile and a private code cache, a spoilt cache costs nothing, and --preset chooses the tools', async () => {
  const cli = await setUpCli({ model: () => says('Hi.') })
  await cli.run(['Hi.'])
  expect(
    JSON.parse(readFileSync(join(cli.scratch.home, 'profiles', 'headless', 'package.json'), 'utf8')).reins,
  ).toEqual({ profile: { bundles: ['base', 'headless'] } })
  const cache = join(cli.scratch.home, 'cache', 'code')
  expect(process.platform === 'win32' || (statSync(cache).mode & 0o077) === 0).toBe(true)
  for (const name of readdirSync(cache)) writeFileSync(join(cache, name), 'spoilt')
  expect(await cli.run(['--preset', 'minimal', 'Hi.'])).toMatchObject({ code: 0, stdout: 'Hi.\n' })
  expect(cli.model.requests[1].tools).toHaveLength(4)
  expect(
    readdirSync(cache)
      .filter(name => name.startsWith('core-'))
      .map(name => statSync(join(cache, name)).size > 1000),
  ).toEqual([true])
})

test("the first request is sent without loading Node's rarer modules", async () => {
  const cli = await setUpCli({ model: () => says('Hi.') })
  writeFiles(cli.scratch.home, {
    'modules.cjs': `require('node:diagnostics_channel').subscribe('http.client.request.created', () => console.error(process.moduleLoadList.join('\\n')))`,
  })
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(join(cli.scratch.home, 'modules.cjs'))}` }
  const { stderr } = await cli.run(['Hi.'], { env })
  expect(stderr).toMatch(/^NativeModule http$/m)
  expect(stderr.match(/^NativeModule (?:crypto|child_process|fs\/promises)$/gm)).toBeNull()
})

test('a CommonJS package that is loaded late has its named exports', async () => {
  const cli = await setUpCli({
    files: { 'a.txt': Buffer.from('\uFEFFcafé', 'utf16le') },
    model: [calls('read', { file_path: 'a.txt' }), says('Read.')],
  })
  expect((await cli.run(['Read it.'])).code).toBe(0)
  expect(cli.model.requests[1].messages.at(-1).content).toContain('1\tcafé')
})

test('code that another build cached under the same file names is not run', async () => {
  const cli = await setUpCli({ model: [says('Hi.')] })
  await cli.run(['Hi.'])
  const upgraded = join(cli.scratch.dir, 'dist')
  cpSync(DIST, upgraded, { recursive: true })
  const edit = (name: string, from: RegExp, to: string) =>
    writeFileSync(join(upgraded, name), readFileSync(join(upgraded, name), 'utf8').replace(from, to))
  edit('cli.js', /"[0-9a-f]{16}"/, '"another"')
  for (const name of readdirSync(upgraded).filter(name => name.startsWith('main-'))) edit(name, /reins: /g, 'REINS: ')
  const env = { REINS_HOME: cli.scratch.home }
  const { stderr } = spawnSync(process.execPath, [join(upgraded, 'cli.js'), '--profile', 'none'], {
    env,
    encoding: 'utf8',
  })
  expect(stderr).toMatch(/^REINS: There is no profile/)
})

test('the notices hold the licence of what is bundled, and of nothing else', () => {
  const notices = readFileSync(join(DIST, 'THIRD-PARTY-NOTICES.md'), 'utf8')
  for (const name of ['@deepseek-ai/cordis', 'zod', 'yaml', '@bokuweb/zstd-wasm'])
    expect(notices).toContain(`\n## ${name} `)
  expect(
    notices
      .split(/^(?=## \S+ \d)/m)
      .slice(1)
      .filter(notice => !/permission|permitted|licensed under|Apache License|this license/i.test(notice)),
  ).toEqual([])
  for (const inner of ['For Zstandard software', 'Fabrice Bellard', 'The Fastify Team', 'Douglas Christopher Wilson'])
    expect(notices).toContain(inner)
  expect(notices).not.toContain('## vitest')
})

test('the code cache that a long run writes, with V8 tuned, serves the next run', async () => {
  const cli = await setUpCli({ model: [says('word '.repeat(200)), says('Short.')] })
  const cache = join(cli.scratch.home, 'cache', 'code')
  const written = () =>
    readdirSync(cache)
      .filter(name => name.startsWith('core-'))
      .map(name => statSync(join(cache, name)).mtimeMs)
  expect((await cli.run(['Talk.'])).stderr).not.toMatch(/flag/)
  const first = written()
  expect((await cli.run(['Again.'])).code).toBe(0)
  expect(written()).toEqual(first)
})
