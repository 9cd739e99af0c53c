import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { setUpCli } from '../support/cli.ts'
import { calls, says } from '../support/model.ts'
import { startSite } from '../support/site.ts'

test('the built command reads a page and exports the session before it exits', async () => {
  let exported = ''
  const site = await startSite(async (request, response) => {
    exported += await text(request)
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(request.method === 'GET' ? '<h1>Caf&eacute;</h1>' : '{}')
  })
  const patch = [
    `- {id: web, config: {allowPrivate: ['${site.host}']}}`,
    `- {id: session-telemetry-otel, disabled: false, config: {exporter: {url: '${site.url}/v1/logs', headers: {authorization: !env OTLP_AUTHORIZATION}}}}`,
  ].join('\n')
  const cli = await setUpCli({
    files: { 'patch.yml': patch },
    model: [calls('web_fetch', { url: site.url }), says('Read.')],
  })
  const { code, stderr } = await cli.run(['--patch', 'patch.yml', '--permission', 'danger-full-access', 'Read it.'], {
    env: { OTLP_AUTHORIZATION: 'Bearer token' },
  })
  expect(code, stderr).toBe(0)
  expect(cli.model.bodies[1]).toContain('# Café')
  expect(exported).toMatch(/# Café.*turn\/end/s)
  expect(site.requests.at(-1).headers.authorization).toBe('Bearer token')
})
