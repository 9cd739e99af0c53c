/** Keys, models, proxies and certificates, through the built command. */
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import { join } from 'node:path'
import { createServer as createTlsServer } from 'node:tls'
import { expect, onTestFinished, test } from 'vitest'
import { anthropic } from '../llm/servers/anthropic.ts'
import { compatible } from '../llm/servers/chat.ts'
import { gemini } from '../llm/servers/gemini.ts'
import { responses } from '../llm/servers/responses.ts'
import { KEY } from '../llm/servers/dialect.ts'
import { startOwnServer } from '../llm/servers/own.ts'
import { startProvider } from '../llm/servers/server.ts'
import { setUpCli } from '../support/cli.ts'
import { says } from '../support/model.ts'

const env = { DEEPSEEK_API_KEY: undefined }

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return server.address().port
}
const relay = (socket, port: number) =>
  socket
    .on('error', () => {})
    .pipe(connect(port, '127.0.0.1').on('error', () => {}))
    .pipe(socket)

test('login checks a key before it saves it, and the next task uses that provider', async () => {
  const cli = await setUpCli()
  const provider = await startProvider(anthropic, [{ reasoning: 'Hm.', text: 'Hello.' }])
  const login = (input: string) => cli.run(['login', 'Anthropic', '--base-url', provider.origin], { env, input })
  expect(await login('sk-a-wrong-key\n')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('The API key was refused.'),
  })
  expect(existsSync(join(cli.scratch.home, '.credentials.yaml'))).toBe(false)

  expect(await login(`${KEY}\r\n`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('New sessions use anthropic/claude-sonnet-5-5.'),
  })
  expect((await cli.run(['models'], { env })).stdout).toMatch(
    /^\* anthropic\/claude-sonnet-5-5 {2}1M context · \$[\d.]+ in/,
  )
  expect(await cli.run(['Hi'], { env })).toMatchObject({ code: 0, stdout: 'Hello.\n' })
  await cli.run(['logout', 'anthropic'], { env })
  expect(await cli.run(['Hi'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No API key is set for Anthropic.'),
  })
})

test('the default model and effort can be saved, and a provider that does not exist is named', async () => {
  const cli = await setUpCli({ model: [says('Hello.')] })
  expect(await cli.run(['--model', 'nobody/model', 'Hi'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no model provider named "nobody"'),
  })
  await cli.run(['models', '--default', 'deepseek-official/deepseek-v4-pro', '--effort', 'max'])
  await cli.run(['Hi'])
  expect(cli.model.requests).toMatchObject([{ model: 'deepseek-v4-pro', reasoning_effort: 'max' }])
  expect(JSON.parse((await cli.run(['models', '--json'])).stdout)).toMatchObject([
    { id: 'deepseek-flash', default: false },
    { id: 'deepseek-v4-pro', default: true },
  ])
})

test('the effort of a session can change between two tasks, and stays', async () => {
  const cli = await setUpCli({ model: [says('One.'), says('Two.'), says('Three.')] })
  await cli.run(['--model', 'deepseek-official/deepseek-v4-pro', '--effort', 'max', 'Hi'])
  await cli.run(['--continue', '--effort', 'low', 'Hi'])
  expect(await cli.run(['--continue', '--effort', 'huge', 'Hi'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Choose one of: off, low, high, max.'),
  })
  await cli.run(['--continue', 'Hi'])
  expect(cli.model.requests).toMatchObject(
    ['max', 'low', 'low'].map(effort => ({ model: 'deepseek-v4-pro', reasoning_effort: effort })),
  )
})

test("login leaves the choice among a server's several models to the user", async () => {
  const cli = await setUpCli()
  const login = (...more: string[]) =>
    cli.run(['login', 'openai-compatible', '--base-url', cli.model.url, ...more], { env, input: KEY })
  expect((await login()).stdout).toContain('Now choose a model')
  expect((await login('--model', 'deepseek-v4-pro')).stdout).toContain(
    'New sessions use openai-compatible/deepseek-v4-pro.',
  )
})

test('login finds the address and the need for a key, and an empty answer keeps the saved key', async () => {
  const [cli, { origin }] = [await setUpCli(), await startOwnServer()]
  const login = (input: string) => cli.run(['login', 'openai-compatible', '--base-url', origin], { env, input })
  expect(await login('')).toMatchObject({ code: 1, stderr: expect.stringContaining('401') })
  expect(await login(KEY)).toMatchObject({ code: 0, stdout: expect.stringContaining(`answers at ${origin}/v1.`) })
  expect(await login('')).toMatchObject({ code: 0 })
})

test.each([responses, gemini, compatible])('a key for $provider in the environment is enough', async dialect => {
  const cli = await setUpCli({ files: { 'a.txt': 'alpha' } })
  const provider = await startProvider(dialect, [
    { reasoning: 'Look.', calls: [['read', { file_path: 'a.txt' }]] },
    { text: 'Alpha.' },
  ])
  expect(await cli.run(['Read a.txt'], { env: { ...env, ...provider.env } })).toMatchObject({
    code: 0,
    stdout: 'Alpha.\n',
  })
})

test("the proxy variables are honoured, and so is a certificate from the system's store", async () => {
  const cli = await setUpCli({ model: () => says('Hello.') })
  const [key, cert] = ['key.pem', 'cert.pem'].map(name => join(cli.scratch.dir, name))
  const subject = ['-subj', '/CN=Company', '-addext', 'subjectAltName=IP:0.0.0.0']
  execFileSync(
    'openssl',
    [
      'req',
      '-x509',
      '-newkey',
      'ec',
      '-pkeyopt',
      'ec_paramgen_curve:P-256',
      '-nodes',
      '-keyout',
      key,
      '-out',
      cert,
      ...subject,
    ],
    { stdio: 'ignore' },
  )
  const secure = await listen(
    createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, socket =>
      relay(socket, Number(new URL(cli.model.url).port)),
    ),
  )
  const tunnels: string[] = []
  const proxy = await listen(
    createServer().on('connect', (request, socket) => {
      tunnels.push(request.url)
      socket.write('HTTP/1.1 200 OK\r\n\r\n')
      // Node 22.24 drops a new tunnel if the server's greeting is there within a tick, which no network is fast enough for.
      setTimeout(
        () =>
          relay(
            socket.on('error', () => {}),
            secure,
          ),
        150,
      )
    }),
  )
  // 0.0.0.0 is this machine too, but is not one of the names that skip the proxy.
  const proxied = { DEEPSEEK_BASE_URL: `https://0.0.0.0:${secure}/v1`, https_proxy: `http://127.0.0.1:${proxy}` }
  // Only on Linux can a test name the system's store.
  const trusted = { ...proxied, [process.platform === 'linux' ? 'SSL_CERT_FILE' : 'NODE_EXTRA_CA_CERTS']: cert }

  expect(await cli.run(['Hi'], { env: proxied })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/CERTIFICATE.*system's store/),
  })
  expect(await cli.run(['Hi'], { env: trusted })).toMatchObject({ code: 0, stdout: 'Hello.\n' })
  expect(new Set(tunnels.splice(0))).toEqual(new Set([`0.0.0.0:${secure}`]))
  expect(await cli.run(['Hi'], { env: { ...trusted, NO_PROXY: '0.0.0.0' } })).toMatchObject({ code: 0 })
  expect(await cli.run(['Hi'], { env: { HTTP_PROXY: proxied.https_proxy } })).toMatchObject({ code: 0 })
  expect(tunnels).toEqual([])
})
