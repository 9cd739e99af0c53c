import { expect, test } from 'vitest'
import { pageText, searchParts } from '../../webview-ui/cards/web-result.ts'
import { bootApp } from '../support/app.ts'
import { calls, says } from '../support/model.ts'
import { startSite } from '../support/site.ts'
import { Transcript } from '../../src/view/transcript/transcript.ts'

test('the web cards have the page and the hits, and link only to the web', async () => {
  const site = await startSite(({ url }, response) =>
    url === '/moved'
      ? response.writeHead(302, { location: '/page' }).end()
      : response.writeHead(200, { 'content-type': 'text/plain' }).end('Rates.'),
  )
  const fetches = path => calls('web_fetch', { url: site.url + path })
  const app = await bootApp({
    patches: [{ id: 'web', config: { allowPrivate: [site.host] } }],
    model: [fetches('/page'), fetches('/moved'), calls('web_search', { queries: ['rates'] }), says('Done.')],
  })
  const hit = { title: 'Rates', url: 'https://shop.example/rates', snippet: '' }
  app.ctx.web.registerProvider({
    host: site.host,
    isAvailable: async () => true,
    search: async () => [hit, { title: 'Run', url: 'command:reins.stop', snippet: 'Click.' }],
  })
  app.ctx.on('approval/request', async () => ({ outcome: 'allowed-once' }))
  await app.send('Look it up.')
  const [page, moved, search] = new Transcript(app.session).items.filter(({ kind }) => kind === 'tool')
  expect([page, moved].map(({ text, args }) => pageText(text, args.url))).toEqual([
    'Rates.',
    `${site.url}/page\n\nRates.`,
  ])
  expect(searchParts(search.text)).toEqual(['## rates', hit, '- Run', '  command:reins.stop', '  Click.'])
})
