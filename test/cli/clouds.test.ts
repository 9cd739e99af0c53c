/** Named servers, presets and the clouds, through the built command. Every credential is static or comes from a stand-in here. */
import { chmodSync, existsSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { expect, test } from 'vitest'
import { anthropic } from '../llm/servers/anthropic.ts'
import { AWS_SECRETS, bedrock, verifySignature } from '../llm/servers/bedrock.ts'
import { compatible } from '../llm/servers/chat.ts'
import { KEY, type Dialect } from '../llm/servers/dialect.ts'
import { gemini } from '../llm/servers/gemini.ts'
import { responses } from '../llm/servers/responses.ts'
import { answers, startProvider } from '../llm/servers/server.ts'
import { setUpCli } from '../support/cli.ts'
import { writeFiles } from '../support/scratch.ts'

const TOKEN = 'a-cloud-token'
const task = () => [{ reasoning: 'Look first.', calls: [['read', { file_path: 'a.txt' }]] }, { text: 'It says apple.' }]

async function setUp(env = {}) {
  const cli = await setUpCli({ files: { 'a.txt': 'apple' } })
  const preload = join(import.meta.dirname, 'fixtures', 'loopback-only.cjs')
  const base = { DEEPSEEK_API_KEY: undefined, NODE_OPTIONS: `--require ${JSON.stringify(preload)}` }
  const run = (args: string[], input?: string) => cli.run(args, { env: { ...base, ...env }, input })
  async function runTask(provider, ...flags: string[]) {
    const { stdout, stderr } = await run([...flags, 'Read a.txt'])
    expect(stdout, stderr).toBe('It says apple.\n')
    expect(provider.refusals).toEqual([])
    expect(JSON.stringify(provider.bodies.at(-1))).toContain('apple')
  }
  return { ...cli, env, run, runTask }
}

test('several servers can be named, and each gets its own key only', async () => {
  const cli = await setUp()
  const work = await startProvider(compatible, task())
  const lab = await startProvider({ ...compatible, keyOf: headers => !headers.authorization && KEY }, task())
  const login = (name: string, { origin }, key: string) =>
    cli.run(['login', name, '--base-url', `${origin}/v1`, '--model', 'm'], key)
  expect(await login('work', work, 'sk-wrong')).toMatchObject({ code: 1 })
  expect(existsSync(join(cli.scratch.home, 'models.yaml'))).toBe(false)
  expect(await login('Work', work, KEY)).toMatchObject({ code: 0 })
  expect(await login('my-lab', lab, '')).toMatchObject({ code: 0 })
  expect(readFileSync(join(cli.scratch.home, '.credentials.yaml'), 'utf8')).toContain(`WORK_API_KEY: ${KEY}`)
  expect((await cli.run(['models'])).stdout).toMatch(/ work\/.*\n.* my-lab\//s)
  await cli.runTask(lab)
  await cli.runTask(work, '--model', 'work/m')
  expect((await cli.run(['login', 'wrok'], KEY)).stderr).toContain('There is no provider named "wrok".')
})

test('a server written into the settings takes its key from the variable that it names', async () => {
  const cli = await setUp({ TEAM_TOKEN: KEY })
  const server = await startProvider(compatible, task())
  writeFiles(cli.scratch.home, {
    'models.yaml': `providers:\n  team: { baseUrl: "${server.origin}/v1", keyVariable: TEAM_TOKEN }\n`,
  })
  await cli.runTask(server, '--model', 'team/m')
})

test("a preset needs only its vendor's usual variable", async () => {
  const groq = await startProvider(compatible, task())
  const cli = await setUp({ GROQ_BASE_URL: `${groq.origin}/v1` })
  expect((await cli.run(['--model', 'groq/m', 'Hi'])).stderr).toMatch(/No API key is set for Groq.*GROQ_API_KEY/)
  cli.env.GROQ_API_KEY = KEY
  await cli.runTask(groq, '--model', 'groq/m')
})

/** https://learn.microsoft.com/azure/ai-foundry/openai/api-version-lifecycle */
const azure: Dialect = {
  ...responses,
  path: /^\/openai\/v1\/responses$/,
  keyOf: headers => (headers.authorization === `Bearer ${TOKEN}` ? KEY : !headers.authorization && headers['api-key']),
  other: path =>
    ({ '/openai/v1/models': { data: [] }, '/openai/deployments': { data: [{ id: 'prod', model: 'gpt-6-sol' }] } })[
      path
    ],
}

test('Azure works from its usual variables, with a deployment whose name hides its model', async () => {
  const server = await startProvider(azure, task())
  const cli = await setUp({
    AZURE_OPENAI_API_KEY: KEY,
    AZURE_OPENAI_ENDPOINT: `${server.origin}/`,
    AZURE_OPENAI_DEPLOYMENT: 'prod',
  })
  await cli.runTask(server)
  expect(server.bodies[1]).toMatchObject({ model: 'prod', reasoning: { summary: 'auto' } })
})

test.skipIf(process.platform === 'win32')('Azure takes the token of "az login", once for a whole task', async () => {
  const server = await startProvider(azure, task())
  const cli = await setUp({ AZURE_TOKEN_CREDENTIALS: 'AzureCliCredential' })
  const bin = join(cli.scratch.dir, 'bin')
  cli.env.PATH = bin + delimiter + process.env.PATH
  const address = `${server.origin}/openai/deployments/prod/chat/completions?api-version=2024-10-21`
  const login = () => cli.run(['login', 'azure', '--base-url', address], '')
  writeFiles(bin, { az: `#!/bin/sh\necho "Please run 'az login' to set up an account" >&2\nexit 1\n` })
  chmodSync(join(bin, 'az'), 0o755)
  expect((await login()).stderr).toMatch(/Could not get credentials for Azure OpenAI.*Sign in with "az login"/)

  const token = JSON.stringify({ accessToken: TOKEN, expires_on: Math.floor(Date.now() / 1000) + 3600 })
  writeFiles(bin, { az: `#!/bin/sh\necho "$@" >> ${bin}/asked\necho '${token}'\n` })
  expect((await login()).stdout).toContain('New sessions use azure/prod.')
  writeFiles(bin, { asked: '' })
  await cli.runTask(server)
  expect(readFileSync(join(bin, 'asked'), 'utf8')).toMatch(/^.* --resource https:\/\/cognitiveservices.azure.com\n$/)
})

const signedBy = (signer: string): Dialect => ({
  ...bedrock,
  keyOf: (_headers, request, body) => verifySignature(request, body) === signer && KEY,
})

test('Bedrock takes an API key, and gets thinking and cache points for Claude', async () => {
  const server = await startProvider(bedrock, task())
  const cli = await setUp(server.env)
  await cli.runTask(server)
  expect(server.received[0].path).toBe('/model/global.anthropic.claude-sonnet-5-5/converse-stream')
  expect(server.bodies[1].additionalModelRequestFields).toMatchObject({ thinking: { type: 'adaptive' } })
  expect(server.received[1].body).toMatch(/"reasoningText".*"cachePoint"/)
})

test("Bedrock signs with the environment's credentials, for a model whose id must be escaped", async () => {
  const server = await startProvider(signedBy('AKIDFROMENV ap-south-1'), task())
  const cli = await setUp({
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: server.origin,
    AWS_DEFAULT_REGION: 'ap-south-1',
    AWS_ACCESS_KEY_ID: 'AKIDFROMENV',
    AWS_SECRET_ACCESS_KEY: AWS_SECRETS.AKIDFROMENV,
    AWS_SESSION_TOKEN: TOKEN,
  })
  await cli.runTask(server, '--model', 'bedrock/meta.llama4-v1:0')
  expect(server.received[0].path).toBe('/model/meta.llama4-v1%3A0/converse-stream')
  expect(server.received[1].body).not.toMatch(/cachePoint|thinking/)
  cli.env.AWS_SECRET_ACCESS_KEY = 'wrong'
  expect((await cli.run(['--model', 'bedrock/m', 'Hi'])).stderr).toMatch(/token.*is invalid.*aws sso login/s)
})

test('Bedrock is set up with a profile, whose region it takes', async () => {
  const server = await startProvider(signedBy('AKIDFROMFILE eu-north-1'), task())
  const cli = await setUp({ AWS_ENDPOINT_URL_BEDROCK_RUNTIME: server.origin })
  const login = () => cli.run(['login', 'bedrock', '--aws-profile', 'work'], '')
  expect((await login()).stderr).toContain('Could not get credentials for Amazon Bedrock')
  writeFiles(join(cli.scratch.userHome, '.aws'), {
    config: '[profile work]\nregion = eu-north-1\n',
    credentials: `[work]\naws_access_key_id = AKIDFROMFILE\naws_secret_access_key = ${AWS_SECRETS.AKIDFROMFILE}\n`,
  })
  expect((await login()).stdout).toContain('New sessions use bedrock/global.anthropic.claude-sonnet-5-5.')
  expect((await cli.run(['models'])).stdout).toMatch(/^\* bedrock\/global.*\n {2}bedrock\/amazon.nova-pro-v1:0.*\n$/)
  await cli.runTask(server)
})

test('Bedrock is asked again after an exception in its stream, a stream cut short and a rate limit', async () => {
  const failing = { raw: response => response.end(bedrock.frame(bedrock.errors.inStream)) }
  const script = [failing, { text: 'It sa', cut: 'end' }, answers(bedrock.errors.busy), ...task()]
  const server = await startProvider(bedrock, script)
  await (await setUp(server.env)).runTask(server)
})

const PROJECT = '/v1/projects/shop/locations/europe-west4'
const onVertex = (dialect: Dialect, path: string): Dialect => ({
  ...dialect,
  path: new RegExp(`^${path}$`),
  keyOf: headers => headers.authorization === `Bearer ${TOKEN}` && !headers['x-api-key'] && KEY,
  other: at =>
    ({
      [`${PROJECT}/publishers/google/models/gemini-3.8-flash:countTokens`]: { totalTokens: 1 },
      '/v1beta1/publishers/google/models': {
        publisherModels: ['gemini-3.8-flash', 'imagen-4'].map(id => ({ name: `publishers/google/models/${id}` })),
      },
      '/v1beta1/publishers/anthropic/models': {},
    })[at],
})

/** Application default credentials whose token comes from a server of the test's. https://google.aip.dev/auth/4117 */
async function signInToGoogle({ scratch }) {
  const token = { access_token: TOKEN, token_type: 'Bearer', expires_in: 3600 }
  const exchange = await startProvider({ ...gemini, keyOf: () => KEY, other: () => token })
  writeFiles(scratch.userHome, {
    'subject': 'a-subject',
    '.config/gcloud/application_default_credentials.json': JSON.stringify({
      type: 'external_account',
      audience: 'a-pool',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url: `${exchange.origin}/token`,
      credential_source: { file: join(scratch.userHome, 'subject') },
    }),
  })
  return exchange
}

test("Vertex serves Gemini with gcloud's credentials", async () => {
  const path = `${PROJECT}/publishers/google/models/gemini-3.8-flash:streamGenerateContent\\?alt=sse`
  const server = await startProvider(onVertex(gemini, path), task())
  const cli = await setUp({ GOOGLE_VERTEX_BASE_URL: server.origin })
  const login = () => cli.run(['login', 'vertex', '--project', 'shop', '--region', 'europe-west4'], '')
  expect((await login()).stderr).toContain('Sign in with "gcloud auth application-default login"')
  const exchange = await signInToGoogle(cli)
  expect((await login()).stdout).toContain('New sessions use vertex/gemini-3.8-flash.')
  exchange.paths.length = 0
  await cli.runTask(server)
  expect(exchange.paths).toEqual(['/token'])
  expect(server.received[1].body).toContain('google-signature-')
})

/** https://platform.claude.com/docs/en/build-with-claude/claude-on-vertex-ai */
test('Vertex serves Claude, with the model in the address and the version in the body', async () => {
  const dialect = onVertex(anthropic, `${PROJECT}/publishers/anthropic/models/claude-sonnet-5-5:streamRawPredict`)
  const check = (body, checks) => anthropic.check({ ...body, model: anthropic.model }, checks)
  const server = await startProvider({ ...dialect, check }, task())
  const cli = await setUp({
    GOOGLE_VERTEX_BASE_URL: server.origin,
    ANTHROPIC_VERTEX_PROJECT_ID: 'shop',
    CLOUD_ML_REGION: 'europe-west4',
  })
  await signInToGoogle(cli)
  await cli.runTask(server, '--model', 'vertex/claude-sonnet-5-5')
  expect(server.bodies[1]).toMatchObject({ anthropic_version: 'vertex-2023-10-16', stream: true })
  expect(server.bodies[1]).not.toHaveProperty('model')
  expect(server.received[1].body).toContain('anthropic-signature-')
})

test('Vertex takes a key of express mode, which needs no project', async () => {
  const path = /^\/v1\/publishers\/google\/models\/gemini-3.8-flash:streamGenerateContent\?alt=sse$/
  const server = await startProvider({ ...gemini, path }, task())
  await (await setUp({ GOOGLE_VERTEX_BASE_URL: server.origin, GOOGLE_CLOUD_API_KEY: KEY })).runTask(server)
})
