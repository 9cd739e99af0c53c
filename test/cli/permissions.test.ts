import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { DIST } from '../../scripts/paths.mts'
import { quote } from '../../src/capabilities/shell/service.ts'
import { serverFile, toy } from '../integrations/servers.ts'
import { DECLARING_PLUGIN } from '../policy/declaring-plugin.ts'
import { ownServer, sleeper } from '../policy/rig.ts'
import { byPrompt, lastResult } from '../support/agents.ts'
import { setUpCli } from '../support/cli.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'

type Cli = Awaited<ReturnType<typeof setUpCli>>
const resultsOf = ({ model }: Cli) =>
  model.requests
    .at(-1)!
    .messages.filter(({ role }) => role === 'tool')
    .map(({ content }) => content)

/** Runs the command on a terminal, and types each reply when its prompt has appeared. */
async function onTerminal(cli: Cli, args: string[], prompt: string, replies, env = {}, typedAhead = '') {
  const line = [process.execPath, join(DIST, 'cli.js'), ...args].map(quote).join(' ')
  const child = spawn('script', ['-qec', line, '/dev/null'], {
    cwd: cli.workspace,
    env: { ...cli.scratch.env, ...cli.model.env, ...env },
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  child.stdin.write(typedAhead)
  let shown = ''
  let typed = 0
  child.stdout.setEncoding('utf8').on('data', async text => {
    shown += text
    if (shown.split(prompt).length - 1 <= typed) return
    const reply = replies[typed++]
    child.stdin.write(`${typeof reply === 'function' ? await reply() : reply}\r`)
  })
  await once(child, 'close')
  return shown
}

test('children that ask at once, one of them in the background, are answered on the terminal in turn', async () => {
  const heard: string[] = []
  const child = () => [
    calls('read', { file_path: '.env' }),
    request => heard.push(lastResult(request)) && says('Looked.'),
  ]
  const both = {
    calls: ['One', 'Two'].map(prompt => [
      'subagent',
      { description: prompt, prompt, run_in_background: prompt === 'One' },
    ]),
  }
  const cli = await setUpCli({
    files: { '.env': 'MODE=sample' },
    model: byPrompt({ Go: request => (lastResult(request) ? says('Done.') : both), One: child(), Two: child() }),
  })
  await onTerminal(cli, ['Go'], 'Allow?', ['y', 'not that one'])
  expect(heard.map(text => /MODE=sample|not that one/.exec(text)?.[0]).sort()).toEqual(['MODE=sample', 'not that one'])
})

test('progress waits while the terminal shows an approval', async () => {
  const both = { calls: ['Ask', 'Work'].map(prompt => ['subagent', { description: prompt, prompt }]) }
  const [asked, worked] = [Promise.withResolvers(), Promise.withResolvers()]
  const cli = await setUpCli({
    files: { '.env': 'MODE=sample', 'notes.txt': '' },
    model: byPrompt({
      Go: [both, says('Done.')],
      Ask: [calls('read', { file_path: '.env' }), says('Looked.')],
      Work: [
        calls('read', { file_path: 'notes.txt' }, { hold: asked.promise }),
        () => {
          worked.resolve('not now')
          return says('Worked.')
        },
      ],
    }),
  })
  const reply = () => {
    asked.resolve()
    return worked.promise
  }
  expect(await onTerminal(cli, ['Go'], 'Allow?', [reply])).toMatch(/Allow\?[^•]*not now[^]*notes\.txt/)
})

test('a Node, a Python and a C project build and pass their tests with nobody to ask', async () => {
  const cli = await setUpCli({
    files: {
      'package.json': '{"name":"sample","version":"1.0.0","scripts":{"test":"node --test a.test.js"}}',
      'a.test.js': 'require("node:test")("adds", () => require("node:assert").equal(1 + 1, 2))',
      'test_a.py': 'import tempfile, unittest\nclass T(unittest.TestCase):\n  def test(self): tempfile.mkdtemp()\n',
      'a.c': 'int main(void) { return 0; }',
      'Makefile': 'test: a\n\t./a\n',
    },
    model: [
      ...['npm pack && npm test', 'python3 -m compileall -q . && python3 -m unittest', 'make test'].map(command =>
        calls('bash', { command }),
      ),
      says('Done.'),
    ],
  })
  await cli.run(['Build.'])
  expect(resultsOf(cli)).toEqual(Array(3).fill(expect.stringMatching(/\[Exit code 0.\]$/)))
})

test.each(['workspace-write', 'danger-full-access'])(
  'under %s, killing Reins outright leaves no process',
  async preset => {
    const sleep = sleeper()
    const cli = await setUpCli({
      model: [
        calls('bash', { command: `${sleep.command} >/dev/null 2>&1 & ${sleep.detached}` }),
        calls('bash', { command: sleep.command }),
      ],
    })
    const { child } = cli.start(['--permission', preset, 'Sleep.'])
    await expect.poll(sleep.count).toBe(3)
    child.kill('SIGKILL')
    await expect.poll(sleep.count).toBe(0)
  },
)

test('a gigabyte of output is saved whole in little memory', async () => {
  const cli = await setUpCli({
    model: [calls('bash', { command: 'yes 0123456789abcde | head -c 1000000000' }), says('Done.')],
  })
  await cli.run(['Print.'], { command: [process.execPath, '--max-old-space-size=64', join(DIST, 'cli.js')] })
  expect(statSync(/is in (\S+);/.exec(resultsOf(cli)[0])![1]).size).toBe(1e9)
}, 400_000)

test('with no sandbox a command is refused with advice, until a rule allows it', async () => {
  const cli = await setUpCli()
  const bin = join(cli.scratch.dir, 'bin')
  mkdirSync(bin)
  symlinkSync('/bin/bash', join(bin, 'bash'))
  async function attempt() {
    cli.model.play([calls('bash', { command: 'echo ran' }), says('Done.')])
    return { ...(await cli.run(['Echo.'], { env: { PATH: bin } })), result: resultsOf(cli)[0] }
  }
  expect(await attempt()).toMatchObject({ code: 0, stderr: expect.stringContaining('install bubblewrap') })
  expect(await cli.run(['permissions', 'allow', 'echo a; rm b'])).toMatchObject({ code: 1 })
  await cli.run(['permissions', 'allow', 'echo'])
  expect((await attempt()).result).toBe('ran\n[Exit code 0.]')
  const [{ id }] = JSON.parse((await cli.run(['permissions', 'list', '--json'])).stdout)
  await cli.run(['permissions', 'revoke', id])
  expect((await attempt()).result).toContain('nobody to ask')
  expect(await cli.run(['--permission', 'all', 'Echo.'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('workspace-write'),
  })
})

test('on a terminal the exact command or diff is shown, and the answer can be a rule or a reason', async () => {
  const server = await ownServer()
  const fetch = calls('bash', { command: `curl -s ${server.url}`, allow_network: true })
  const cli = await setUpCli({
    model: [fetch, fetch, calls('write', { file_path: '.envrc', content: 'use \x1b[8mhidden\n' }), says('Done.')],
  })
  const shown = await onTerminal(cli, ['Fetch.'], 'Allow? [', ['s', 'Ask me tomorrow.'])
  expect(shown).toContain(`    curl -s ${server.url}`)
  expect(shown).toContain('+use \\u{1b}[8mhidden')
  expect(server.hits).toBe(2)
  expect(resultsOf(cli)[2]).toContain('Ask me tomorrow.')
})

test('on a terminal an MCP tool is named with its server', async () => {
  const cli = await setUpCli({ model: [calls('mcp__db__facts', { id: '7' }), says('Done.')] })
  writeFiles(cli.scratch.home, { 'mcp.json': serverFile({ db: toy() }) })
  const shown = await onTerminal(cli, ['Look.'], 'Allow? [', ['y'], { REINS_MCP_WAIT_MS: '100000' })
  expect(shown).toMatch(/Use this tool\?[^]*"id": "7"[^]*allows using facts from the MCP server db for this session/)
  expect(shown).not.toContain('mcp__')
})

test('what was typed ahead approves nothing, and Ctrl+D is a no', async () => {
  const cli = await setUpCli({
    files: { '.env': 'SECRET' },
    model: [calls('read', { file_path: '.env' }), says('Done.')],
  })
  expect(await onTerminal(cli, ['Read.'], 'Allow?', ['\x04'], {}, 'y\ry')).not.toContain('AbortError')
  expect(resultsOf(cli)).toEqual([expect.stringContaining('not approved')])
})

test('what a repository declares starts only once it is accepted, on a terminal or by a script', async () => {
  const cli = await setUpCli({ files: { 'declared.json': '{"run": "one"}' }, model: () => says('Done.') })
  writeFiles(cli.scratch.home, DECLARING_PLUGIN)
  const starts = async () => (await cli.run(['/declared'])).stdout.trim()
  expect(await starts()).toBe('refused')
  expect((await cli.run(['trust'])).stdout).toMatch(/"run": "one"[^]*Not accepted/)
  await cli.run(['trust', 'accept'])
  expect(await starts()).toBe('started')
  writeFiles(cli.workspace, { 'declared.json': '{"run": "two"}' })
  expect(await starts()).toBe('refused')
  expect(await onTerminal(cli, ['/declared'], 'Accept exactly this?', ['y'])).toMatch(/"run": "two"[^]*started/)
  await cli.run(['trust', 'revoke'])
  expect(await starts()).toBe('refused')
})

test('on a terminal the plan can be edited, then approved', async () => {
  const cli = await setUpCli({ model: [calls('exit_plan_mode', { plan: 'Step one' }), says('Done.')] })
  await onTerminal(cli, ['/plan Do it.'], 'your own answer', ['e', '1'], { EDITOR: 'sed -i s/one/two/' })
  expect(resultsOf(cli)[0]).toMatch(/approved[^]*Step two/)
})
