import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT } from '../../scripts/paths.mts'
import { prepareDemo } from '../../src/llm/replay/demo.ts'
import { setUpCli } from '../support/cli.ts'
import { calls, fails, FOREVER, says } from '../support/model.ts'

test('a task searches, reads, edits and runs a command, with the answer alone on stdout', async () => {
  const cli = await setUpCli({
    files: { 'src/a.js': 'console.log(1 + 1)\n' },
    model: [
      calls('grep', { pattern: 'console' }, { text: 'Looking \x1b]0;title\x07first.' }),
      calls('read', { file_path: 'src/a.js' }),
      calls('edit', { file_path: 'src/a.js', old_string: '1 + 1', new_string: '6 * 7' }),
      calls('bash', { command: 'node src/a.js' }),
      says('It prints 42.'),
    ],
  })
  const { code, stdout, stderr } = await cli.run(['--permission', 'danger-full-access', 'Make it 42'])
  expect({ code, stdout }).toEqual({ code: 0, stdout: 'It prints 42.\n' })
  expect(stderr).toMatch(
    /^Looking first\.\n• Search console \(1 result\)\n• Read src\/a.js\n• Edit src\/a.js\n• Run node src\/a.js\n\d+ tokens in/,
  )
  expect(cli.model.requests[1].messages.at(-1).content).toContain('src/a.js')
  expect(cli.model.requests[4].messages.findLast(({ role }) => role === 'tool').content).toMatch(/^42/)
})

test('the fixed prompt stays under 10,000 bytes', async () => {
  const cli = await setUpCli({ model: [says('Hi.')] })
  await cli.run(['Hi'])
  const [
    {
      messages: [system],
      tools,
    },
  ] = cli.model.requests
  expect(Buffer.byteLength(system.content + JSON.stringify(tools))).toBeLessThan(10_000)
})

test('piped input joins the task, --json prints the events, and --continue and --resume extend the request byte for byte', async () => {
  const cli = await setUpCli({ model: [says('One.'), says('Two.'), says('Three.')] })
  const [header, ...events] = (await cli.run(['--json', 'Explain'], { input: 'a diff\n' })).stdout
    .trim()
    .split('\n')
    .map(line => JSON.parse(line))
  expect(events.map(({ seq }) => seq)).toEqual([...events.keys()])
  expect(events.find(({ type }) => type === 'turn/end').data.reason).toEqual({ kind: 'completed' })
  expect(cli.model.requests[0].messages[1].content).toBe('Explain\n\na diff')
  expect((await cli.run(['--continue', 'More'])).stdout).toBe('Two.\n')
  expect((await cli.run(['Again', '--resume', header.id])).stdout).toBe('Three.\n')
  const histories = cli.model.bodies.map(body => body.slice(0, body.lastIndexOf('],"tools"')))
  expect([histories[1].startsWith(histories[0]), histories[2].startsWith(histories[1])]).toEqual([true, true])
})

test.each([
  ['no task', [' '], {}, /Say what to do/],
  ['an unknown flag', ['--frobnicate', 'x'], {}, /--frobnicate[^]*--help/],
  ['nothing to continue', ['--continue', 'x'], {}, /no session to continue/],
  ['an unknown session', ['--resume', 'nope', 'x'], {}, /nope/],
  ['an empty session id', ['--resume', '', 'x'], {}, /--resume was given an empty value/],
  ['a model with no provider', ['--model', 'flash', 'x'], {}, /PROVIDER\/MODEL/],
  ['no key', ['x'], { DEEPSEEK_API_KEY: undefined }, /MISSING_CREDENTIAL.*DEEPSEEK_API_KEY/],
])('%s exits 1 and says what to do', async (_name, args, env, message) => {
  const cli = await setUpCli()
  expect(await cli.run(args, { env })).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(message) })
})

test('after a wrong key the task is kept, and the key is in no output', async () => {
  const cli = await setUpCli({ model: [fails(401, 'Bad key test-key'), says('Done.')] })
  const failed = await cli.run(['--json', 'The task'])
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringMatching(/AUTH.*DEEPSEEK_API_KEY[^]*reins --resume/) })
  expect(failed.stdout + failed.stderr).not.toContain('test-key')
  expect((await cli.run(['--continue', 'go on'])).code).toBe(0)
  expect(cli.model.requests[1].messages[1].content).toBe('The task')
})

test('Ctrl+C stops the turn and saves what was said so far', async () => {
  const cli = await setUpCli({ model: [says('Half a reply', { hold: FOREVER }), says('Done.')] })
  const { child, done } = cli.start(['--json', 'Go'])
  let printed = ''
  child.stdout.on('data', data => {
    printed += data
  })
  await expect.poll(() => printed).toContain('reply')
  child.kill('SIGINT')
  expect(await done).toMatchObject({ code: 1, stderr: expect.stringContaining('The turn was stopped.') })
  await cli.run(['--continue', 'Again'])
  expect(cli.model.requests[1].messages.find(({ role }) => role === 'assistant').content).toBe('Half a reply')
})

test('Ctrl+C while plugins are still getting ready keeps the task from starting', async () => {
  const cli = await setUpCli({
    files: {
      'slow.yml': '- insert: [{id: slow, name: ./slow.mjs}]',
      'slow.mjs': `export const apply = ctx => void ctx.on('headless/flags', () => new Promise((resolve) => {
        const timer = setInterval(() => {}, 1000)
        process.once('SIGINT', () => resolve(clearInterval(timer)))
        process.kill(process.pid, 'SIGINT')
      }))`,
    },
  })
  expect(await cli.run(['--patch', 'slow.yml', 'Go'])).toEqual({
    code: 1,
    stdout: '',
    stderr: 'reins: Stopped before the task began.\n',
  })
  expect(cli.model.requests).toEqual([])
})

test('the turn goes on when nobody reads the progress any more', async () => {
  const cli = await setUpCli({
    model: [calls('glob', { pattern: '*' }), calls('glob', { pattern: '*.js' }), says('Done.')],
  })
  const { child, done } = cli.start(['Go'])
  child.stderr.destroy()
  expect(await done).toMatchObject({ code: 0, stdout: 'Done.\n' })
})

test('a turn that fails does not pass off its progress as the answer', async () => {
  const cli = await setUpCli({ model: [calls('glob', { pattern: '*' }, { text: 'Let me look.' }), fails(404, 'No.')] })
  expect(await cli.run(['Go'])).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('Let me look.') })
})

test('the demo needs no key, and really fixes the sample and runs its tests', async () => {
  const cli = await setUpCli()
  const { cwd, prompt } = await prepareDemo(ROOT, [cli.workspace])
  expect(cwd).not.toBe(cli.workspace)
  const { code, stdout } = await cli.run(
    ['--model', 'replay/demo', '--permission', 'danger-full-access', '--json', prompt],
    { cwd, env: { DEEPSEEK_API_KEY: undefined } },
  )
  expect(code).toBe(0)
  expect(
    stdout
      .split('\n')
      .filter(line => line.startsWith('{"type":"tool/result"'))
      .at(-2),
  ).toMatch(/pass 3.{0,12}fail 0/)
  expect(readFileSync(join(cwd, 'src', 'cart.js'), 'utf8')).toContain('item.price * item.quantity')
})

test('progress tells a command that failed from one that passed', async () => {
  const cli = await setUpCli({
    model: [calls('bash', { command: 'exit 3' }), calls('bash', { command: 'true' }), says('One failed.')],
  })
  expect((await cli.run(['--permission', 'danger-full-access', 'Try both'])).stderr).toMatch(
    /^• Run exit 3 \(exit 3\)\n• Run true\n/,
  )
})

test('/help lists the slash commands, and a mistyped one reaches no model, but a task may start with a path', async () => {
  const cli = await setUpCli({ files: { '.reins/commands/fix.md': 'Fix issue $1' }, model: [says('Cleared.')] })
  expect(await cli.run(['/help'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\/compact .*^\/fix · Fix issue/ms),
  })
  expect(await cli.run(['/compat'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('There is no command /compat.'),
  })
  expect([cli.model.requests, (await cli.run(['sessions', 'list', '--json'])).stdout]).toEqual([[], '[]\n'])
  expect(await cli.run(['/tmp is full'])).toMatchObject({ code: 0, stdout: 'Cleared.\n' })
})
