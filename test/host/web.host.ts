import assert from 'node:assert/strict'
import { once } from 'node:events'
import { rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { calls, says } from '../support/model.ts'
import { cleanUp, hostTest, product, startSession, until } from './harness.ts'

hostTest("web: a page is fetched through the editor's own HTTP client, once its address is allowed", async () => {
  const server = createServer((_, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Hello</h1>'),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  cleanUp(() => server.close())
  const url = `http://localhost:${(server.address() as AddressInfo).port}/`
  const ctx = await product()
  const outcome = async () =>
    ctx
      .get('web')
      ?.fetch(url, { signal: new AbortController().signal, authorize: async () => {} })
      .then(
        ({ status }) => status,
        ({ code }) => code,
      )
  const settled = (expected: unknown) => until(async () => (await outcome()) === expected && ctx.tools.get('web_fetch'))
  await settled('WEB_PRIVATE_ADDRESS')
  const patch = join(ctx.app.home, 'cordis.patch.yml')
  writeFileSync(patch, '- {id: web, config: {allowPrivate: [127.0.0.1]}}\n')
  cleanUp(() => {
    rmSync(patch)
    return settled('WEB_PRIVATE_ADDRESS')
  })
  await settled(200)
  const app = await startSession([calls('web_fetch', { url }), says('Read.')])
  await app.send('Read it.')
  assert.match(app.results()[0], /# Hello$/)
})
