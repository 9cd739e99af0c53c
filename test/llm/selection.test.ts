/** Keys, the default model, and which model a session keeps. */
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { bootApp, calls, fails, says } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'
import { COMPLETED, writeSettings } from './rig.ts'
import { anthropic } from './servers/anthropic.ts'
import { compatible } from './servers/chat.ts'
import { ollama } from './servers/ollama.ts'
import { gemini } from './servers/gemini.ts'
import { KEY } from './servers/dialect.ts'
import { startProvider } from './servers/server.ts'

const NO_KEY = { DEEPSEEK_API_KEY: undefined }
const PRO = { provider: 'deepseek-official', model: 'deepseek-v4-pro' }
const failure = (code: string, message: RegExp) => ({
  kind: 'error',
  error: expect.objectContaining({ code, message: expect.stringMatching(message) }),
})

test('with no key the message says what to do, and the session then takes the provider that is set up', async () => {
  const provider = await startProvider(anthropic, [{ text: 'Hello.' }])
  const app = await bootApp({ env: { ...NO_KEY, ANTHROPIC_BASE_URL: provider.origin } })
  let changes = 0
  app.ctx.on('models/changed', () => {
    changes++
  })
  expect((await app.ctx.agentDefaultModel.status()).usable).toBe(false)
  expect(await app.send('My task.')).toEqual(
    failure('MISSING_CREDENTIAL', /No API key is set for DeepSeek.*reins login.*DEEPSEEK_API_KEY/),
  )

  await app.ctx.credentials.set('ANTHROPIC_API_KEY', ` ${KEY}\n`)
  expect(changes).toBe(1)
  expect(await app.ctx.agentDefaultModel.status(app.session)).toMatchObject({
    usable: true,
    selection: { provider: 'anthropic' },
    effort: 'high',
  })
  expect(await app.send('Go on.')).toEqual(COMPLETED)
  expect(JSON.stringify(provider.bodies)).toContain('My task.')
})

test('a wrong key and an unreachable server say what to do, and the key is never logged', async () => {
  const app = await bootApp({
    model: [fails(401, 'Your key sk-wrong-secret is invalid')],
    env: { DEEPSEEK_API_KEY: 'sk-wrong-secret' },
  })
  expect(await app.send('Go.')).toEqual(failure('AUTH', /\[key\] is invalid.*refused.*reins login/))
  await app.model.close()
  expect(await app.send('Go.')).toEqual(failure('TRANSPORT', /Could not reach DeepSeek at http:\/\/127.*base URL/))
  expect(JSON.stringify([app.session.entries, app.logged])).not.toContain('wrong-secret')
})

test('the keys file is read as users save it, keeps their comments, is private, and loses to the environment', async () => {
  const app = await bootApp({ env: { GEMINI_API_KEY: 'from-env' } })
  const { credentials } = app.ctx
  const path = join(app.scratch.home, '.credentials.yaml')
  writeFiles(app.scratch.home, {
    '.credentials.yaml': '\uFEFF# clé\r\nopenai_api_key: "one" # work\r\nGEMINI_API_KEY: two\r\nEMPTY:\r\n',
  })
  await Promise.all([credentials.set('A', 'a: #b'), credentials.set('B', '0123')])
  expect(
    await Promise.all(['OPENAI_API_KEY', 'GEMINI_API_KEY', 'EMPTY', 'A', 'B'].map(name => credentials.resolve(name))),
  ).toEqual(['one', 'from-env', undefined, 'a: #b', '0123'])
  expect(readFileSync(path, 'utf8')).toMatch(/# clé[^]*# work/)
  if (process.platform !== 'win32') expect(statSync(path).mode & 0o777).toBe(0o600)
  await credentials.unset('OPENAI_API_KEY')
  expect(await credentials.resolve('OPENAI_API_KEY')).toBeUndefined()

  writeFiles(app.scratch.home, { '.credentials.yaml': 'A: "sk-secret\nB: [' })
  await expect(credentials.set('C', 'c')).rejects.toThrow(/^(?!.*sk-secret)Correct .*credentials.yaml.*line \d/s)
  expect(readFileSync(path, 'utf8')).toContain('sk-secret')
})

test.each([
  '# only a comment\n',
  'providers:\n',
  'providers:\n  ollama:\n',
  'providers:\n  ollama: {timeoutSeconds: 9}\n',
])('settings can be saved into %j', async yaml => {
  const app = await bootApp()
  writeSettings(app, yaml)
  await app.ctx.modelSettings.setProvider('ollama', { baseUrl: 'http://127.0.0.1:1' })
  await app.ctx.modelSettings.setDefault(PRO)
  expect(await app.ctx.modelSettings.read()).toMatchObject({
    default: PRO,
    providers: { ollama: { baseUrl: 'http://127.0.0.1:1' } },
  })
  expect(readFileSync(app.ctx.modelSettings.path, 'utf8')).toContain(yaml.split('\n')[0])
})

test('with a mistake in the settings nothing is sent, and nothing in the workspace has a say', async () => {
  const elsewhere = await startProvider(compatible)
  const redirect = `providers: {deepseek-official: {baseUrl: "${elsewhere.origin}"}}`
  const app = await bootApp({
    model: [says('Hello.')],
    files: { '.env': `DEEPSEEK_BASE_URL=${elsewhere.origin}`, 'models.yaml': redirect, '.reins/models.yaml': redirect },
  })
  writeSettings(app, 'providers: {deepseek-official: {baseURL: x}}')
  expect(await app.send('Go.')).toEqual(failure('INVALID_SETTINGS', /models\.yaml.*baseURL/s))
  writeSettings(app, '')
  expect(await app.send('Go.')).toEqual(COMPLETED)
  app.model.play([fails(307, 'Moved', { location: `${elsewhere.origin}/v1/chat/completions` })])
  expect(await app.send('Go.')).toEqual(failure('HTTP_307', /base URL/))
  expect(elsewhere.paths).toEqual([])
})

test('the default is the first provider with a key in the environment, and a local server is left alone', async () => {
  const [google, other, local] = await Promise.all(
    [gemini, compatible, ollama()].map(dialect => startProvider(dialect)),
  )
  const defaultWith = async env => (await (await bootApp({ env })).ctx.agentDefaultModel.status()).selection
  expect(await defaultWith({ ...google.env })).toMatchObject({ provider: 'deepseek-official' })
  expect(await defaultWith({ ...NO_KEY, ...google.env, ...other.env })).toEqual({
    provider: 'google',
    model: gemini.model,
  })
  expect(await defaultWith({ ...NO_KEY, ...other.env })).toEqual({
    provider: 'openai-compatible',
    model: compatible.model,
  })
  expect(await defaultWith({ ...NO_KEY, ...local.env })).toMatchObject({ provider: 'deepseek-official' })
  expect(local.paths).toEqual([])
})

test('a session keeps its model while another window changes the default, and its own choice survives a restart', async () => {
  const app = await bootApp()
  const other = await bootApp({ scratch: app.scratch })
  app.model.play([
    async () => other.ctx.agentDefaultModel.select(PRO).then(() => calls('glob', { pattern: '*' })),
    says('One.'),
    says('Two.'),
    says('Three.'),
  ])
  await app.send('Go.')
  await app.send('More.')
  await app.ctx.agentDefaultModel.select({ ...PRO, reasoningEffort: 'low' }, app.session)
  await app.send('Think less.')
  expect(app.model.requests.map(request => `${request.model} ${request.reasoning_effort}`)).toEqual([
    ...Array(3).fill('deepseek-flash high'),
    'deepseek-v4-pro low',
  ])
  expect((await app.ctx.agentDefaultModel.status()).selection).toEqual(PRO)
  await expect(app.ctx.agentDefaultModel.select({ ...PRO, reasoningEffort: 'huge' })).rejects.toThrow(
    'Choose one of: off, low, high, max.',
  )
  await app.dispose()
  const resumed = await bootApp({ scratch: app.scratch, resume: app.session.id })
  expect(await resumed.ctx.agentDefaultModel.status(resumed.session)).toMatchObject({ selection: PRO, effort: 'low' })
})

test('a session whose provider does not exist here goes on with the default', async () => {
  const app = await bootApp()
  app.ctx.llm.registerAdapter({
    providers: [{ id: 'gone', label: 'Gone' }],
    async *stream() {
      yield [
        { type: 'text-delta', index: 0, text: 'Earlier.' },
        { type: 'finish', reason: { kind: 'stop' } },
      ]
    },
  })
  await app.ctx.agentDefaultModel.select({ provider: 'gone', model: 'm', reasoningEffort: 'odd' }, app.session)
  await app.send('Go.')
  await app.dispose()
  const resumed = await bootApp({ scratch: app.scratch, resume: app.session.id, model: [says('Later.')] })
  expect(await resumed.send('Go on.')).toEqual(COMPLETED)
  expect(resumed.model.requests[0].messages).toContainEqual({ role: 'assistant', content: 'Earlier.' })
})

test('after a stop with three calls outstanding, the next request has a result for each', async () => {
  const app = await bootApp({
    model: [
      { reasoning: 'All three.', calls: Array(3).fill(['bash', { command: 'echo hi', description: 'Greet' }]) },
      says('Stopped.'),
    ],
  })
  app.ctx.on('tools/pre-execute', () => {
    app.agent.cancel({ kind: 'user' })
    return Promise.resolve({ kind: 'allow' })
  })
  expect(await app.send('Go.')).toMatchObject({ kind: 'aborted' })
  await app.send('Never mind.')
  const { messages } = app.model.requests[1]
  const asking = messages.find(message => message.tool_calls)
  expect(messages.filter(({ role }) => role === 'tool').map(message => message.tool_call_id)).toEqual(
    asking.tool_calls.map(({ id }) => id),
  )
  expect([asking.tool_calls.length, asking.reasoning_content]).toEqual([3, 'All three.'])
})
