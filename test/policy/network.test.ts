import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { connect, createServer, type AddressInfo } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test } from 'vitest'
import { writeFiles } from '../support/scratch.ts'
import { NOBODY, ONCE, ownServer, rig, WORKSPACE } from './rig.ts'

const hostOf = ({ url }: { url: string }) => `localhost:${new URL(url).port}`
/** The machine's own servers are reached through the session's loopback, unless curl is sent through the proxy like this. */
const WAYS = ['curl -sS', 'curl -sS --noproxy ""', 'curl -sS --noproxy "" --proxytunnel']

describe('a host', () => {
  test.each(WAYS)('is asked about when %s connects, whatever the shape of the command', async curl => {
    const [app, server, other] = await Promise.all([rig(), ownServer(), ownServer()])
    const command = `. /dev/null && x=$(${curl} ${server.url}; ${curl} ${server.url}); echo $x`
    app.answers.push(NOBODY, { outcome: 'rejected', feedback: 'Not that.' })
    expect(await app.bash(command)).toContain(`reins permissions allow --host ${hostOf(server)}`)
    expect(await app.bash(command)).toContain('Not that.')
    expect(server.hits).toBe(0)
    app.answers.push(ONCE)
    expect(await app.bash(command)).toBe('hit 1 hit 2\n[Exit code 0.]')
    expect(app.asked.at(-1)!.prompt).toMatchObject({
      asks: [`Connect to ${hostOf(server)}.`],
      command: { text: command },
    })

    app.answers.push(WORKSPACE)
    await app.bash(command)
    const later = await rig({ scratch: app.scratch })
    expect(await later.bash(`${command}; ${curl} ${other.url}`)).toContain('hit 5 hit 6')
    expect([app.asked.length, later.asked.length, other.hits]).toEqual([4, 1, 0])
  })

  test("one answer covers the workspace's registries from then on, but not one that is added later", async () => {
    const [npm, pip, added] = await Promise.all([ownServer(), ownServer(), ownServer()])
    const app = await rig({ files: { '.npmrc': `registry=${npm.url}` }, env: { PIP_INDEX_URL: pip.url } })
    app.answers.push(ONCE)
    await app.bash(`curl -s ${npm.url} & curl -s ${pip.url}; wait`)
    expect([npm.hits, pip.hits, app.asked.length]).toEqual([1, 1, 1])
    const later = await rig({ scratch: app.scratch })
    await later.bash(`echo registry=${added.url} > .npmrc; curl -s ${pip.url} ${added.url}`)
    expect([pip.hits, added.hits, later.asked.length]).toEqual([2, 0, 1])
  })

  test("a command's time limit waits for the answer", async () => {
    const [app, server] = await Promise.all([rig(), ownServer()])
    app.ctx.on('approval/request', () => sleep(4000, ONCE), true)
    expect(await app.bash(`curl -s ${server.url}`, { timeoutMs: 3000 })).toBe('hit 1\n[Exit code 0.]')
  })

  test("a rule for a command's network lets it connect anywhere, with or without allow_network", async () => {
    const [app, server] = await Promise.all([rig(), ownServer()])
    await app.ctx.allowRules.add([
      { workspace: app.workspace, rule: { kind: 'network', words: ['curl'], exact: false } },
    ])
    await app.bash(`curl -s ${server.url}`)
    await app.bash(`curl -s ${server.url}; touch ~/x`, { allow_network: true })
    await app.bash(`curl -s ${server.url}`, { allow_network: true })
    expect([server.hits, existsSync(join(app.scratch.userHome, 'x'))]).toEqual([2, false])
  })

  test('a job loses it when its rule is revoked, open connections too', async () => {
    let open = 0
    const server = createServer(socket => {
      open += 1
      socket.on('close', () => (open -= 1)).resume()
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void server.close())
    const { port } = server.address() as AddressInfo
    const app = await rig()
    await app.ctx.allowRules.add([{ workspace: app.workspace, rule: { kind: 'host', name: `127.0.0.1:${port}` } }])
    await app.bash(`exec 3<>/dev/tcp/127.0.0.1/${port}; sleep 300`, { run_in_background: true })
    await expect.poll(() => open).toBe(1)
    for (const { id } of await app.ctx.allowRules.list()) await app.ctx.allowRules.revoke(id)
    await expect.poll(() => open).toBe(0)
  })

  test('serves hundreds of tunnels at once', async () => {
    const [app, server] = await Promise.all([rig(), ownServer()])
    app.answers.push(ONCE)
    const result = await app.bash(
      `curl --no-progress-meter --noproxy '' -p -Z --parallel-max 100 --parallel-immediate '${server.url}[1-600]' | grep -c hit`,
    )
    expect([result, app.asked.length]).toEqual(['600\n[Exit code 0.]', 1])
  })

  test('is out of reach but through the proxy', async () => {
    const app = await rig()
    expect(await app.bash('tail -n +3 /proc/net/dev | cut -d: -f1; tail -n +2 /proc/net/route')).toMatch(/^ +lo\n/)
    expect(await app.bash('echo getaddrinfo EAI_AGAIN')).toContain('allow_network')
  })

  test('a socket on which the machine listens is out of reach', async () => {
    const app = await rig()
    mkdirSync(join(app.scratch.userHome, '.run'))
    const server = await ownServer(join(app.scratch.userHome, '.run', 'own.sock'))
    await app.bash('curl -sS --unix-socket ~/.run/own.sock http://127.0.0.1/')
    expect(server.hits).toBe(0)
  })
})

describe("a job's server", () => {
  const files = {
    'server.cjs': `const server = require('http').createServer((_, reply) => reply.end('mine'))
      server.listen(0, process.argv[2], () => require('fs').writeFileSync('port', String(server.address().port)))`,
  }
  const start = (host: string) => `node server.cjs ${host} & until [ -s port ]; do sleep 0.02; done`

  test.each([
    ['127.0.0.1', {}],
    ['', {}],
    ['127.0.0.1', { allow_network: true }],
  ])('on %j with %j serves the user, later commands and web_fetch, and is shown as a link', async (host, grants) => {
    const app = await rig({ files })
    app.answers.push(ONCE, ONCE)
    const result = await app.bash(start(host), grants)
    const url = `http://localhost:${app.readDisk('port')}/`
    expect(result).toContain(url)
    expect(app.meta()).toMatchObject({ card: { body: { links: [url] } } })
    expect(await (await fetch(url)).text()).toBe('mine')
    expect(await app.call('web_fetch', { url })).toContain('mine')
    expect(app.asked).toHaveLength('allow_network' in grants ? 1 : 0)
    expect(await app.bash(`curl -sS ${url}`, {}, await app.child())).toContain('mine')

    await app.call('job_kill', { job_id: 'bash-1' })
    await expect.poll(() => fetch(url).catch(() => 'closed')).toBe('closed')
  })

  test('is announced when it comes up, and another session must ask for it', async () => {
    const app = await rig({ files })
    await app.bash('sleep 0.5; node server.cjs', { run_in_background: true })
    await expect.poll(() => JSON.stringify(app.session.position.inbox)).toContain('Serving http://localhost:')
    const other = (await app.ctx.agents.create({ meta: { cwd: app.workspace } })).agent
    expect(await app.bash('curl -sS localhost:$(cat port)', {}, other)).toContain('did not let it connect')
  })

  test('that speaks first, or answers after the end of a request, loses nothing', async () => {
    const app = await rig()
    writeFiles(app.workspace, {
      'server.cjs': `const server = require('net').createServer({ allowHalfOpen: true }, socket => socket.write('hello ') && socket.pipe(socket))
        server.listen(0, '127.0.0.1', () => require('fs').writeFileSync('port', String(server.address().port)))`,
    })
    await app.bash(start(''))
    const socket = connect(Number(readFileSync(join(app.workspace, 'port'), 'utf8')), '127.0.0.1').end('x'.repeat(3e6))
    expect(await text(socket)).toBe(`hello ${'x'.repeat(3e6)}`)
  })
})
