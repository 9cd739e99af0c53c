import { mkdtempSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { bundle } from 'reins:bundle/ssh'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { contract } from '../capabilities/fs/contract.ts'
import { bootApp, calls, says } from '../support/app.ts'
import { setUpCli } from '../support/cli.ts'
import { writeFiles } from '../support/scratch.ts'
import { startSshd } from './sshd.ts'

describe.runIf(process.platform !== 'win32')('the ssh bundle', () => {
  let server: Awaited<ReturnType<typeof startSshd>>
  beforeAll(async () => {
    server = await startSshd()
  })
  afterAll(() => server?.stop())

  const remoteFolder = () => mkdtempSync(join(server.home, "it's $far "))
  const connect = (folder = remoteFolder()) =>
    bootApp({ patches: [...bundle.layer.patches, { id: 'ssh', config: { host: 'far', folder, args: server.args } }] })

  async function runCli(config: object, ...model: Parameters<typeof says>[1][]) {
    const cli = await setUpCli({ files: { 'local.txt': 'needle' }, model })
    writeFiles(cli.scratch.home, {
      'cordis.patch.yml': JSON.stringify([{ id: 'ssh', config: { host: 'far', args: server.args, ...config } }]),
    })
    return { cli, ...(await cli.run(['--bundle', 'ssh', '--permission', 'danger-full-access', 'Go.'])) }
  }

  test('search, file tools and commands all move to the other machine', async () => {
    const folder = remoteFolder()
    writeFiles(folder, { 'src/é.txt': 'a needle\r\n' })
    const { cli, code, stderr } = await runCli(
      { folder },
      calls('grep', { pattern: 'needle' }),
      calls('read', { file_path: 'src/é.txt' }),
      calls('edit', { file_path: 'src/é.txt', old_string: 'needle', new_string: 'pin' }),
      calls('bash', {
        command: 'echo "$MACHINE/$TOKENIZERS/$FAR_TOKEN/$DEEPSEEK_API_KEY/"; cat src/*; exit 3',
        description: 'Look',
      }),
      says('Done.'),
    )
    expect(code, stderr).toBe(0)
    const [found, read, , ran] = cli.model.requests
      .at(-1)
      .messages.filter(({ role }) => role === 'tool')
      .map(({ content }) => content)
    expect(found).toMatch(/src\/é\.txt/)
    expect(found).not.toMatch(/local/)
    expect(read).toMatch(/^1\ta needle/)
    expect(ran).toMatch(/^far\/on\/\/\/\na pin[^]*3/)
    expect(cli.model.bodies[0]).toContain(`Working directory: ${folder}`)
    expect(readFileSync(join(folder, 'src', 'é.txt'), 'utf8')).toBe('a pin\r\n')
    expect(readdirSync(cli.workspace)).toEqual(['local.txt'])
  })

  test('a missing folder, and a host whose key is unknown, stop the boot by name', async () => {
    expect((await runCli({ folder: 'nowhere' })).stderr).toMatch(/The row "ssh" .* failed to start: On far: .*nowhere/)
    expect((await runCli({ args: [...server.args, '-o', 'UserKnownHostsFile=none'] })).stderr).toMatch(
      /The connection to far failed: .*Host key verification failed/s,
    )
  })

  test('it keeps the contract of the fs seam', async () => {
    const { ctx } = await connect()
    await Promise.all(Object.values(contract).map(check => check(ctx.fs, remoteFolder())))
  })

  test('a link that leads nowhere yet is followed, and a new file has the usual mode', async () => {
    const folder = remoteFolder()
    const {
      ctx: { fs },
    } = await connect(folder)
    symlinkSync('../outside/new', join(folder, 'link'))
    symlinkSync('loop', join(folder, 'loop'))
    expect(await fs.realPath(join(folder, 'link', 'a\n'))).toBe(join(server.home, 'outside', 'new', 'a\n'))
    await expect(fs.realPath(join(folder, 'loop'))).rejects.toMatchObject({ code: 'ELOOP' })
    await fs.writeBytes(fs.resolve('~/made', undefined), Buffer.of(0, 1, 255))
    expect([...readFileSync(join(server.home, 'made'))]).toEqual([0, 1, 255])
    expect(statSync(join(server.home, 'made')).mode & 0o700).toBe(0o600)
  })

  test("a program's end is seen while its child runs on, and killing it ends the child too", async () => {
    const folder = remoteFolder()
    const { ctx } = await connect(folder)
    const child = await ctx.subprocess.spawn({
      argv: ['sh', '-c', 'sleep 600 & cat; exit 7'],
      cwd: folder,
      stdin: true,
    })
    child.stdin.end('typed')
    const output = text(child.stdout)
    expect(await child.exited).toEqual({ code: 7, signal: null })
    await child.kill()
    expect(await output).toBe('typed')

    const stop = new AbortController()
    const slow = await ctx.subprocess.spawn({
      argv: ['sh', '-c', 'trap "echo stopped >note; exit" TERM; echo >note; sleep 600 & wait'],
      cwd: folder,
      signal: stop.signal,
    })
    await expect.poll(() => readdirSync(folder)).toEqual(['note'])
    stop.abort()
    expect(await slow.exited).toEqual({ code: null, signal: 'SIGTERM' })
    await expect.poll(() => readFileSync(join(folder, 'note'), 'utf8')).toBe('stopped\n')
  })

  test('a command there is never run unasked', async () => {
    const folder = remoteFolder()
    const app = await connect(folder)
    const { agent } = await app.ctx.agents.create({ meta: { cwd: folder } })
    app.model.play([calls('bash', { command: 'touch made', description: 'Make' }), says('No.')])
    await app.send('Go.', agent)
    expect(agent.session.ofType('approval/asked')).toHaveLength(1)
    expect(readdirSync(folder)).toEqual([])
  })
})
