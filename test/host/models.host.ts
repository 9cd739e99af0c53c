import assert from 'node:assert/strict'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { once } from 'node:events'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import * as vscode from 'vscode'
import { textOf, userMessage } from '../../src/session/messages.ts'
import { calls, says } from '../support/model.ts'
import { cleanUp, hostTest, roots, startSession, until } from './harness.ts'

const COMPLETED = { kind: 'completed' }
const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
)

async function onFixtureModel(script, earlier = [], model = 'fixture/small') {
  const fixture = await vscode.extensions.getExtension('reins-fixtures.language-model').activate()
  Object.assign(fixture, { script, requests: [], titles: 0 })
  const app = await startSession(earlier)
  if (earlier.length) await app.send('Earlier.')
  await until(async () =>
    (await app.ctx.llm.listModels('vscode')).some(({ id, contextWindow }) => id === model && contextWindow === 90_000),
  )
  await app.ctx.agentDefaultModel.select({ provider: 'vscode', model }, app.session)
  return { ...app, fixture }
}

hostTest(
  'models: a model of vscode.lm takes over a session, calls tools, sees a picture, and each request extends the last, also after a resume',
  async () => {
    const path = join(roots()[0], 'model-note.txt')
    writeFileSync(path, 'alpha\n')
    cleanUp(() => rmSync(path))
    const app = await onFixtureModel(
      [
        ({ say, call }) => [say('Let me '), say('look.'), call('one', 'read', { file_path: 'model-note.txt' })],
        ({ say }) => say('Alpha.'),
        ({ say }) => say('A dot.'),
      ],
      [says('Hello.', { reasoning: 'Foreign thought.' })],
    )
    assert.deepEqual(await app.send('Read the note.'), COMPLETED)
    assert.deepEqual(
      app.session.ofType('assistant/message').map(({ data }) => textOf(data.message.content)),
      ['Hello.', 'Let me look.', 'Alpha.'],
    )
    const image = userMessage([{ type: 'image', attachment: await app.ctx.attachments.saveImage(PNG) }])
    await (await app.ctx.agents.open(app.session.id)).dispose()
    const { agent, dispose } = await app.ctx.agents.open(app.session.id)
    cleanUp(dispose)
    await app.ctx.sessions.write(agent.session, () => agent.followup(image))
    await agent.whenIdle()

    const sent = app.fixture.requests.map(({ tools, messages }) =>
      [tools, ...messages].map(part => JSON.stringify(part)),
    )
    assert.equal(sent.length, 3)
    sent.slice(1).forEach((parts, at) => assert.deepEqual(parts.slice(0, sent[at].length), sent[at]))
    assert.match(sent[1].join(), /"callId":"one".*alpha/)
    assert.match(sent[2].join(), /image\/png/)
    assert.doesNotMatch(sent[2].join(), /Foreign thought/)
  },
)

hostTest(
  'models: vscode.lm gives reasoning, which goes back, and usage, reported or counted; each request can be inspected',
  async () => {
    const app = await onFixtureModel([
      ({ think, call, usage }) => [
        think('Let me '),
        think(['see.'], 'thought-1', { signature: 'signed' }),
        think('', '', { vscode_reasoning_done: true }),
        call('one', 'glob', { pattern: 'none' }),
        usage({ prompt_tokens: 100, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 60 } }),
      ],
      ({ say }) => say('Nothing.'),
      ({ say }) => say('Again.'),
    ])
    assert.deepEqual([await app.send('Look.'), await app.send('x'.repeat(1000))], [COMPLETED, COMPLETED])
    const [first, second, third] = app.session.ofType('assistant/message').map(({ data }) => data)
    assert.deepEqual(
      [first.message.content[0], first.usage],
      [
        { type: 'reasoning', text: 'Let me see.' },
        { inputTokens: 40, outputTokens: 7, cacheReadTokens: 60 },
      ],
    )
    // The fixture counts a token for each character.
    assert.deepEqual(
      [second.usage.inputTokens > 5000, second.usage.outputTokens, third.usage.inputTokens - second.usage.inputTokens],
      [true, 8, 1009],
    )
    const { tools, messages } = JSON.parse(JSON.stringify(app.fixture.requests[1]))
    assert.deepEqual(messages.at(-2).content[0], {
      value: 'Let me see.',
      id: 'thought-1',
      metadata: { signature: 'signed' },
    })
    assert.deepEqual((await app.ctx.llm.resolveModelInfo('vscode', 'fixture/blind')).inputs, ['text'])

    await vscode.commands.executeCommand('reins.inspectRequest', app.session.id, 1, 2)
    cleanUp(() => vscode.commands.executeCommand('workbench.action.closeAllEditors'))
    const shown = vscode.workspace.textDocuments
      .find(({ uri }) => uri.scheme === 'reins-request' && uri.query.includes(app.session.id))
      .getText()
    assert.deepEqual(JSON.parse(shown.replace(/^\/\/.*/gm, '')), { tools, messages })
  },
)

hostTest('models: errors of vscode.lm are named, and Stop ends the turn while the model is silent', async () => {
  const app = await onFixtureModel([
    () => {
      throw new Error('The upstream server is busy')
    },
    () => {
      throw vscode.LanguageModelError.Blocked('Monthly limit reached.')
    },
    ({ say }) => new Promise(() => say('Thinking')),
  ])
  assert.equal((await app.send('Go.')).error.code, 'QUOTA')
  assert.deepEqual(
    app.session.ofType('llm/retry').map(({ data }) => data.failure.code),
    ['SERVER'],
  )
  const sent = app.send('Again.')
  await until(() => app.fixture.requests.length === 3)
  app.agent.cancel({ kind: 'user' })
  assert.equal((await sent).kind, 'aborted')
  await app.ctx.agentDefaultModel.select({ provider: 'vscode', model: 'fixture/none' }, app.session)
  assert.match((await app.send('Go.')).error.message, /does not offer the model fixture\/none/)
})

hostTest('models: Copilot is asked for no title, and not again once its quota is used up', async () => {
  const overQuota = () => {
    throw Object.assign(new Error('You have used all your premium requests.'), { name: 'ChatQuotaExceeded' })
  }
  const app = await onFixtureModel([({ say }) => say('Hello.'), overQuota], [], 'copilot/small')
  assert.deepEqual(await app.send('Go.'), COMPLETED)
  assert.equal((await app.send('Again.')).error.code, 'QUOTA')
  assert.deepEqual([app.fixture.requests.length, app.fixture.titles], [2, 0])
})

hostTest('models: a key in SecretStorage wins over the environment, and is in no file of the home', async () => {
  const { ctx, model, send } = await startSession([says('One.'), says('Two.')])
  cleanUp(() => ctx.credentials.unset('DEEPSEEK_API_KEY'))
  await ctx.credentials.set('DEEPSEEK_API_KEY', 'typed-key')
  await send('Go.')
  assert.equal(model.keys.at(-1), 'Bearer typed-key')
  assert.equal(await ctx.editor.extension.secrets.get('DEEPSEEK_API_KEY'), 'typed-key')
  assert.equal(existsSync(join(ctx.app.home, '.credentials.yaml')), false)
  await ctx.credentials.unset('DEEPSEEK_API_KEY')
  await send('Go.')
  assert.equal(model.keys.at(-1), 'Bearer test-key')
})

hostTest("models: requests go through the proxy in the editor's settings", async () => {
  const { ctx, model } = await startSession([])
  const proxied: string[] = []
  const proxy = createServer((incoming, response) => {
    if (!incoming.url.endsWith('/v1/models')) return void response.writeHead(502).end()
    proxied.push(incoming.url)
    request(`${model.url}/models`, answer => answer.pipe(response)).end()
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  const http = vscode.workspace.getConfiguration('http')
  cleanUp(async () => {
    await http.update('proxy', undefined, true)
    proxy.close()
  })
  await http.update('proxy', `http://127.0.0.1:${proxy.address().port}`, true)
  // 0.0.0.0 is this machine too, but is not one of the names that skip the proxy.
  const baseUrl = model.url.replace('127.0.0.1', '0.0.0.0')
  await until(
    async () => (await ctx.llm.listModels('deepseek-official', undefined, { baseUrl })).length && proxied.length,
    5000,
  )
  assert.equal(proxied[0], `${baseUrl}/models`)
})

hostTest('models: the steps of a turn share one connection', async () => {
  const app = await startSession([says('First.')])
  await app.send('Have the title made.')
  await until(() => app.session.last('session/title')?.data.source.kind === 'provider')
  app.model.play([
    ...Array.from({ length: 8 }, (_, at) => calls('read', { file_path: `missing-${at}` })),
    says('Done.'),
  ])
  let connections = 0
  const count = () => {
    connections++
  }
  subscribe('net.server.socket', count)
  cleanUp(() => unsubscribe('net.server.socket', count))
  assert.deepEqual(await app.send('Go.'), COMPLETED)
  assert.ok(connections <= 1, `${connections} connections`)
})
