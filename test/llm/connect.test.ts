/** Setting up a server of one's own, as the editor and `reins login` both do it. */
import { existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { connectProvider } from '../../src/llm/selection/connect.ts'
import { bootApp } from '../support/app.ts'
import { KEY } from './servers/dialect.ts'
import { startOwnServer } from './servers/own.ts'

async function setUp() {
  const { ctx } = await bootApp()
  const provider = ctx.llm.listProviders().find(({ id }) => id === 'openai-compatible')
  const { path } = ctx.modelSettings
  return {
    connect: connection => connectProvider(ctx, provider, connection),
    address: () => ctx.llm.baseUrl(provider.id),
    key: () => ctx.credentials.resolve(provider.credential),
    file: () => existsSync(path) && readFileSync(path, 'utf8'),
  }
}

test('a server whose list is public and whose chat is not needs the right key, and nothing is saved before', async () => {
  const [reins, { origin }] = [await setUp(), await startOwnServer()]
  for (const key of [undefined, 'sk-wrong'])
    await expect(reins.connect({ baseUrl: origin, key })).rejects.toMatchObject({ code: 'AUTH' })
  expect([reins.file(), await reins.key()]).toEqual([false, undefined])
  expect(await reins.connect({ baseUrl: origin, key: KEY })).toMatchObject({ suggested: 'only' })
  expect([await reins.address(), await reins.key()]).toEqual([`${origin}/v1`, KEY])
})

test.each([
  ['without /v1', {}, origin => origin],
  ['with a slash', {}, origin => `${origin}/`],
  ['without a scheme', {}, origin => origin.replace('http://', '')],
  ['as that of the list', {}, origin => `${origin}/v1/models`],
  ['with a /v1 that the server lacks', { base: '' }, origin => `${origin}/v1`],
  ['without /api/v1', { base: '/api/v1' }, origin => origin],
  ['for a server that lists no models', { lists: false }, origin => origin],
  ['for a server with a web page at every path', { elsewhere: [200, '<html>App</html>'] }, origin => origin],
  ['for a server that answers 200 to anything', { elsewhere: [200, '{"error":"Unexpected"}'] }, origin => origin],
])('an address %s is saved as it works, and keeps the saved key', async (_, options, spell) => {
  const [reins, { origin }] = [await setUp(), await startOwnServer(options)]
  const baseUrl = origin + (options.base ?? '/v1')
  await reins.connect({ baseUrl, key: KEY })
  await reins.connect({ baseUrl: spell(origin) })
  expect([await reins.address(), await reins.key()]).toEqual([baseUrl, KEY])
})

test('an address that serves no chat changes nothing, and the saved key goes to no other server', async () => {
  const reins = await setUp()
  await reins.connect({ baseUrl: (await startOwnServer()).origin, key: KEY })
  const before = reins.file()
  const [wrong, open] = [await startOwnServer({ base: '/elsewhere' }), await startOwnServer({ key: '' })]
  await expect(reins.connect({ baseUrl: wrong.origin })).rejects.toThrow('Check the base URL')
  expect([reins.file(), await reins.key()]).toEqual([before, KEY])
  await reins.connect({ baseUrl: open.origin })
  expect([await reins.key(), new Set([...wrong.seen, ...open.seen])]).toEqual([undefined, new Set([undefined])])
})
