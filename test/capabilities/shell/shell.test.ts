import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { powerShellInvocation } from '../../../src/capabilities/shell/dialects.ts'
import { withoutSecrets } from '../../../src/capabilities/shell/environment.ts'
import { ONCE, rig, sleeper } from '../../policy/rig.ts'
import { calls, FOREVER, says } from '../../support/app.ts'
import { makeScratch, writeFiles } from '../../support/scratch.ts'

test('output streams, keeps its order and comes with the exit code', async () => {
  const app = await rig()
  let live = ''
  app.ctx.on('tools/progress', (_exec, text) => {
    live += text
    writeFiles(app.workspace, { seen: '' })
  })
  const result = await app.bash(
    'echo 中文; until [ -e seen ]; do sleep 0.02; done; echo err >&2; printf "1%%\\r\\033[1m100%%\\033[0m\\n"; exit 3',
  )
  expect(result).toBe('中文\nerr\n100%\n[Exit code 3.]')
  expect(live).toContain('中文\nerr')
  expect(app.meta()).toEqual({
    exitCode: 3,
    signal: null,
    timedOut: false,
    sandboxed: true,
    card: expect.objectContaining({
      body: { type: 'terminal', exitCode: 3, text: expect.stringContaining('\x1b[1m100%') },
    }),
  })
})

test('a command can open its own output by name, and wait for its own children', async () => {
  const app = await rig()
  expect(await app.bash('wait; echo one > /dev/stderr; echo two | tee /dev/stdout; echo three & wait')).toBe(
    'one\ntwo\ntwo\nthree\n[Exit code 0.]',
  )
})

test('nothing waits for a pager, an editor or input', async () => {
  const app = await rig({ files: { 'a.txt': '' }, git: true, env: { PAGER: 'sleep 300', EDITOR: 'sleep 300' } })
  app.git('config', 'core.pager', 'sleep 300')
  const result = await app.bash('seq 500 > a.txt; git -p diff; git commit -a; cat; read x < /dev/tty; echo end')
  expect(result).toMatch(/\+500\n[^]*end\n/)
})

test('vim does the commands that it was given, and does not wait for keys', async () => {
  const app = await rig({ files: { 'a.txt': 'old\n' } })
  expect(await app.bash('vim --not-a-term -c s/old/new/ -c wq a.txt && vim --not-a-term a.txt')).toContain(
    '[Exit code 1.]',
  )
  expect(app.readDisk('a.txt')).toBe('new\n')
})

test('a result names the files whose editor has unsaved text', async () => {
  const app = await rig()
  app.ctx.fs.unsavedPaths = () => [join(app.workspace, 'a.ts')]
  expect(await app.bash('true')).toMatch(/unsaved changes.*a\.ts/)
})

test('a turn with no command looks for no sandbox and starts no shell', async () => {
  const app = await rig({ files: { 'a.txt': 'a' } })
  const [which, spawn] = [vi.spyOn(app.ctx.subprocess, 'which'), vi.spyOn(app.ctx.subprocess, 'spawn')]
  await app.call('read', { file_path: 'a.txt' })
  expect([which.mock.calls, spawn.mock.calls]).toEqual([[], []])
})

test('a bad folder or an oversized command says what is wrong', async () => {
  const app = await rig()
  expect(await app.bash('true', { workdir: 'missing' })).toContain('is not a folder')
  expect(await app.bash(`: ${'x'.repeat(140_000)}`)).toContain('too long')
})

test('long output is cut in the middle and saved whole, where the next command can read it', async () => {
  const app = await rig()
  const result = await app.bash('seq 300000')
  expect(result).toMatch(/^1\n2\n[^]*left out[^]*\n300000\n\[Exit code 0.\]$/)
  expect(result.length).toBeLessThan(31_000)
  const path = /is in (\S+);/.exec(result)![1]
  expect(readFileSync(path, 'utf8')).toBe(Array.from({ length: 300_000 }, (_, at) => `${at + 1}\n`).join(''))
  expect(await app.bash(`wc -l < ${path}`)).toContain('300000')
})

describe.each(['workspace-write', 'danger-full-access'] as const)('under %s', preset => {
  async function start() {
    const app = await rig()
    await app.ctx.permissionPresets.set(app.agent, preset)
    return { app, sleep: sleeper() }
  }

  test('a timeout leaves no process', async () => {
    const { app, sleep } = await start()
    expect(
      await app.bash(`(trap "" TERM; ${sleep.command}) & (trap "" TERM; ${sleep.detached}); ${sleep.command}`, {
        timeoutMs: 150,
      }),
    ).toContain('Timed out')
    expect(app.meta()).toMatchObject({ timedOut: true })
    await expect.poll(sleep.count).toBe(0)
  })

  test('what a stopped command started can tidy up', async () => {
    const { app, sleep } = await start()
    await app.bash(`(trap 'sleep 0.03; : > tidied; exit' TERM; ${sleep.command} & wait) & wait`, {
      run_in_background: true,
    })
    await expect.poll(sleep.count).toBe(1)
    await app.call('job_kill', { job_id: 'bash-1' })
    expect(app.has('tidied')).toBe(true)
  })

  test('Stop ends the command and the jobs', async () => {
    const { app, sleep } = await start()
    app.model.play([
      calls('bash', { command: sleep.command, run_in_background: true }),
      calls('bash', { command: `setsid ${sleep.command} & ${sleep.command}` }),
    ])
    await app.start('Go.')
    await expect.poll(sleep.count).toBe(3)
    app.agent.cancel({ kind: 'user' })
    await expect.poll(sleep.count).toBe(0)
  })

  test('a daemon that has let go of everything is a job, which Stop ends', async () => {
    const { app, sleep } = await start()
    expect(await app.bash(sleep.detached)).toContain('job bash-1')
    await expect.poll(sleep.count).toBe(1)
    app.agent.cancel({ kind: 'user' })
    await expect.poll(sleep.count).toBe(0)
  })

  test('a server that logs for ever does not hold the call, and ends with the session', async () => {
    const { app, sleep } = await start()
    expect(await app.bash(`${sleep.command} & while sleep 0.05; do echo log; done & echo done`)).toMatch(
      /done[^]*job bash-1[^]*Exit code 0/,
    )
    await expect.poll(sleep.count).toBe(1)
    await app.dispose()
    await expect.poll(sleep.count).toBe(0)
  })
})

describe('jobs', () => {
  const background = (command: string): [string, object] => ['bash', { command, run_in_background: true }]

  test('output is read once, and a job can be listed and killed', async () => {
    const app = await rig()
    const results = await app.turn([
      background('echo one; touch said; sleep 300'),
      ['bash', { command: 'until [ -e said ]; do sleep 0.02; done' }],
      ['job_output', { job_id: 'bash-1' }],
      ['job_list', {}],
      ['job_kill', { job_id: 'bash-1' }],
      ['job_output', { job_id: 'nope' }],
    ])
    expect(results.slice(2, 4)).toEqual([
      'one\n[Job bash-1: running.]',
      'bash-1 running: echo one; touch said; sleep 300',
    ])
    expect(results[4]).toMatch(/^\(no new output\)\n\[Job bash-1: killed/)
    expect(results[5]).toContain('The jobs are: bash-1')
  })

  test('an ending wakes an idle agent, but only three times in a row', async () => {
    const app = await rig({ model: () => says('Noted.') })
    for (let round = 1; round <= 4; round++) {
      await app.ctx.jobs.start(app.agent, {
        kind: 'test',
        label: 'work',
        start: () => ({ done: Promise.resolve({ failed: true, summary: 'Exit code 2.' }), read: () => '' }),
      })
      await expect.poll(() => app.events('turn/end').length + app.agent.inbox.pending('next-step').length).toBe(round)
      await app.agent.whenIdle()
    }
    expect(app.model.bodies).toHaveLength(3)
    expect(app.model.bodies[0]).toContain('Job test-1: failed. Exit code 2.')
  })

  test('those of a session and its subagents stop when it loses rights, and only then', async () => {
    const [app, sleep] = [await rig(), sleeper()]
    const start = (agent = app.agent) => app.bash(sleep.command, { run_in_background: true }, agent)
    await start()
    await start(await app.child())
    await app.ctx.permissionPresets.set(app.agent, 'danger-full-access')
    await start()
    await expect.poll(sleep.count).toBe(3)
    await app.ctx.permissionPresets.set(app.agent, 'workspace-write')
    await app.ctx.jobs.list(app.agent)[1].ended
    expect(sleep.count()).toBe(2)
    await app.ctx.planMode.set(app.agent, true)
    await expect.poll(sleep.count).toBe(0)
    expect(app.agent.status).toBe('idle')

    await start()
    expect(app.model.bodies.at(-1)).toContain(`Stopped because plan mode began: ${sleep.command}`)
    await app.ctx.planMode.set(app.agent, false)
    await app.bash('true')
    expect(app.ctx.jobs.list(app.agent).map(({ state }) => state)).toEqual(['killed', 'killed', 'running'])
  })

  test('so does one whose session loses rights while it is starting', async () => {
    const [app, sleep] = [await rig(), sleeper()]
    const spawn = app.ctx.subprocess.spawn
    app.ctx.subprocess.spawn = async options => {
      if (options.argv.at(-1)!.includes(sleep.command)) await app.ctx.planMode.set(app.agent, true)
      return spawn(options)
    }
    expect(await app.bash(sleep.command)).toMatch(/Ended by SIG/)
  })

  test('there are at most ten at once', async () => {
    const app = await rig({ model: [says('', { hold: FOREVER })] })
    const start = (signal: AbortSignal) => ({
      done: new Promise<never>((_, reject) => signal.addEventListener('abort', reject)),
      read: () => '',
    })
    const started = await Promise.allSettled(
      Array.from({ length: 11 }, () => app.ctx.jobs.start(app.agent, { kind: 'test', label: 'work', start })),
    )
    expect(started.filter(({ status }) => status === 'rejected')).toMatchObject([{ reason: { code: 'JOB_LIMIT' } }])
  })
})

describe('terminals', () => {
  const patches = [{ id: 'terminals', disabled: false }]
  const send = (text: string) => ({ terminal_id: 'terminal-1', text, wait_ms: 0 })

  test('a program keeps its state between calls, inside the sandbox, and ends when plan mode begins', async () => {
    const app = await rig({ patches })
    await app.call('terminal_open', { command: 'bash --norc', wait_ms: 0 })
    let shown = ''
    app.ctx.terminals.list(app.agent)[0].command.watch(text => {
      shown += text
    })
    await app.turn([
      ['terminal_send', send('n=41')],
      ['terminal_send', send('touch ~/x; test -t 0 && echo $((n + 1))')],
    ])
    await expect.poll(() => shown).toMatch(/Read-only[^]*42/)
    await app.ctx.planMode.set(app.agent, true)
    await app.ctx.jobs.list(app.agent)[0].ended
    expect(await app.call('terminal_send', send('touch planned'))).toContain('terminal-1 has ended')
    expect(await app.call('terminal_close', { terminal_id: 'terminal-1' })).toBe('Closed terminal-1.')
    expect(await app.call('terminal_open', { command: 'echo bye' })).toContain('bye')
  })

  test('what is typed into a terminal with a grant is approved like a command', async () => {
    const app = await rig({ patches })
    app.answers.push(ONCE)
    await app.call('terminal_open', { command: 'bash --norc', no_sandbox: true, wait_ms: 0 })
    expect(await app.call('terminal_send', send('touch x'))).toContain('not approved')
  })
})

test('the environment loses keys and keeps what tools need', () => {
  const kept = {
    PATH: '/bin',
    PWD: '/w',
    GIT_AUTHOR_NAME: 'a',
    SSH_AUTH_SOCK: '/s',
    GIT_CONFIG_KEY_0: 'a.b',
    HTTP_PROXY: 'http://127.0.0.1:1',
  }
  expect(
    withoutSecrets({
      ...kept,
      OPENAI_API_KEY: 'x',
      npm_config__auth: 'x',
      MYSQL_PWD: 'x',
      GH_PAT: 'x',
      AUTHORIZATION: 'x',
      REDIS: 'redis://:x@127.0.0.1',
    }),
  ).toEqual(kept)
})

describe('PowerShell', () => {
  test('the command is not quoted, and the console is set to UTF-8 first', () => {
    const { argv, env } = powerShellInvocation('pwsh', 'cmd /c "echo 中文"')
    expect(env.REINS_COMMAND).toBe('cmd /c "echo 中文"')
    expect(argv.at(-1)).toMatch(/^[^"]*\[Console\]::OutputEncoding = \[Text.UTF8Encoding\][^"]*Invoke-Expression[^"]*$/)
  })

  test.each([
    [['powershell'], '5.1'],
    [['powershell', 'pwsh'], 'PowerShell 7'],
  ])('with %j the model is told of %s beforehand', async (programs, version) => {
    const scratch = makeScratch()
    const bin = join(scratch.dir, 'bin')
    for (const name of programs) {
      writeFiles(bin, { [name]: '#!/bin/sh\necho "CategoryInfo : ParserError"; exit 1' })
      chmodSync(join(bin, name), 0o755)
    }
    const app = await rig({ scratch, env: { PATH: bin }, patches: [{ id: 'shell', config: { dialect: 'pwsh' } }] })
    app.answers.push(ONCE)
    const result = await app.call('pwsh', { command: 'a && b' })
    expect(app.model.bodies[0]).toContain(version)
    expect(result.includes('a; if ($?) { b }')).toBe(version === '5.1')
    await app.dispose()
    scratch.remove()
  })
})
