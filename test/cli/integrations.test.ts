import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { everything, everythingOverHttp, isAlive, serverFile, toy } from '../integrations/servers.ts'
import { setUpCli } from '../support/cli.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'

const PATIENT = { env: { REINS_MCP_WAIT_MS: '100000' } }

test("a project's server and hook run once they are accepted, and a task waits for the server", async () => {
  const hooks = {
    PreToolUse: [
      {
        matcher: 'mcp__all__.*',
        hooks: [{ type: 'command', command: 'grep -q secret && { echo No. >&2; exit 2; } || true' }],
      },
    ],
  }
  const cli = await setUpCli({
    files: {
      '.git/HEAD': '',
      'src/a': '',
      '.mcp.json': serverFile({ all: everything }),
      '.claude/settings.json': JSON.stringify({ hooks }),
    },
  })
  const options = { ...PATIENT, cwd: join(cli.workspace, 'src') }
  expect(await cli.run(['mcp'], options)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('all: not accepted'),
    stderr: expect.stringContaining('reins trust accept'),
  })
  expect((await cli.run(['trust', 'accept'], options)).stdout.match(/Accepted\./g)).toHaveLength(2)
  expect(JSON.parse((await cli.run(['mcp', '--json'], options)).stdout)).toMatchObject([
    { name: 'all', state: 'ready', tools: expect.arrayContaining(['mcp__all__echo']) },
  ])

  cli.model.play([
    calls('mcp__all__echo', { message: 'é' }),
    calls('use_tool', { name: 'mcp__all__echo', arguments: { message: 'secret' } }),
    says('Done.'),
  ])
  expect(await cli.run(['--permission', 'danger-full-access', '/all:simple-prompt'], options)).toMatchObject({
    code: 0,
    stdout: 'Done.\n',
  })
  expect(cli.model.bodies[0]).toContain('simple prompt')
  expect(cli.model.requests[2].messages.filter(({ role }) => role === 'tool').map(({ content }) => content)).toEqual([
    'Echo: é',
    'Error: A hook blocked this call. No.',
  ])
})

test('servers on HTTP are reached through the proxy', async () => {
  const [web, old] = await Promise.all([everythingOverHttp('streamableHttp'), everythingOverHttp('sse')])
  const heard = new Set()
  const proxy = createServer((incoming, response) => {
    const { port, pathname, search } = new URL(incoming.url)
    heard.add(`${incoming.method} ${pathname} ${incoming.headers.authorization}`)
    const passed = request(
      `http://127.0.0.1:${port}${pathname}${search}`,
      { method: incoming.method, headers: incoming.headers },
      reply => reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    )
    incoming.pipe(passed.on('error', () => response.destroy()))
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void proxy.close().closeAllConnections())
  // A spelling of the loopback address that does not skip the proxy.
  const far = ({ url }) => ({
    url: url.replace('127.0.0.1', '[::ffff:127.0.0.1]'),
    headers: { authorization: 'token' },
  })
  const cli = await setUpCli({
    model: [calls('mcp__web__echo', { message: 'é' }), calls('mcp__old__echo', { message: 'two' }), says('Done.')],
  })
  writeFiles(cli.scratch.home, { 'mcp.json': serverFile({ web: far(web), old: { ...far(old), type: 'sse' } }) })
  const options = { env: { ...PATIENT.env, HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}` } }
  expect(await cli.run(['--permission', 'danger-full-access', 'Go.'], options)).toMatchObject({
    code: 0,
    stdout: 'Done.\n',
  })
  expect(cli.model.requests[2].messages.filter(({ role }) => role === 'tool').map(({ content }) => content)).toEqual([
    'Echo: é',
    'Echo: two',
  ])
  expect([...heard]).toEqual(expect.arrayContaining(['POST /mcp token', 'GET /sse token', 'POST /message token']))
  proxy.close()
  expect((await cli.run(['mcp'], options)).stdout).toMatch(/web: reconnecting.*\n.*cannot be reached/)
})

test('a task goes on without a server that never answers, and can be stopped while it waits', async () => {
  const cli = await setUpCli({ model: [says('Done.')] })
  writeFiles(cli.scratch.home, {
    'mcp.json': serverFile({ mute: toy('--after', 'never'), dead: { command: 'false' } }),
  })
  expect(await cli.run(['Go.'], { env: { REINS_MCP_WAIT_MS: '100' } })).toMatchObject({
    code: 0,
    stdout: 'Done.\n',
    stderr: expect.stringContaining('mute is still starting'),
  })

  const { child, done } = cli.start(['Go.'], PATIENT)
  child.stderr.on('data', text => {
    if (text.includes('dead is not running')) child.kill('SIGINT')
  })
  expect(await done).toMatchObject({ code: 1, stderr: expect.stringContaining('The turn was stopped') })
})

test('a server does not outlive a Reins that is killed', async () => {
  let pid = 0
  const cli = await setUpCli({
    model: [
      calls('mcp__toy__facts', {}),
      ({ messages }) => {
        ;({ pid } = JSON.parse(messages.at(-1)!.content))
        child.kill('SIGKILL')
        return says('Done.')
      },
    ],
  })
  const { command, args } = toy()
  writeFiles(cli.scratch.home, {
    'mcp.json': serverFile({
      toy: { command, args: ['--import', 'data:text/javascript,setInterval(()=>{},1000)', ...args] },
    }),
  })
  const { child, done } = cli.start(['--permission', 'danger-full-access', 'Go.'], PATIENT)
  await done
  expect(pid).toBeGreaterThan(0)
  await expect.poll(() => isAlive(pid)).toBe(false)
})
