/** The cards of tools that need something set up: a site, PowerShell, a model that sees. */
import { once } from 'node:events'
import { copyFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { ROOT } from '../../../../scripts/paths.mts'
import { calls, says } from '../../../support/model.ts'
import { writeFiles } from '../../../support/scratch.ts'
import type { Scene } from './stage.ts'

const PAGE =
  '<h1>Shipping rates</h1><p>Orders of 50.00 and more ship free within the country. For all others the rate depends on the weight of the parcel and on where it goes.</p><ul><li>Letter: 1.90<li>Parcel: 4.90</ul>'
const site = createServer(({ url = '' }, response) => {
  const results = ['Shipping rates', 'When is delivery free?'].map((title, at) => ({
    title,
    url: `https://shop.example/help/${at}`,
    description: 'Orders of <strong>50.00</strong> and more ship free within the country.',
  }))
  if (url.startsWith('/search')) response.end(JSON.stringify({ web: { results: url.includes('moon') ? [] : results } }))
  else
    response
      .writeHead(url.startsWith('/docs') ? 200 : 404, { 'content-type': 'text/html' })
      .end(url.startsWith('/docs') ? PAGE : '<h1>Not found</h1>')
}).unref()
const host = () => `127.0.0.1:${(site.address() as AddressInfo).port}`

export const TOOLS: Scene[] = [
  {
    name: 'web',
    window: {
      env: { BRAVE_API_KEY: 'test-key' },
      async prepare({ home }) {
        await once(site.listen(0, '127.0.0.1'), 'listening')
        writeFiles(home, {
          'cordis.patch.yml': JSON.stringify([
            { id: 'web', config: { allowPrivate: [host()] } },
            { id: 'web-search-brave', config: { url: `http://${host()}/search` } },
          ]),
        })
      },
    },
    async play({ bench, ui, shoot, unfold }) {
      const fetches = (path: string) =>
        calls('use_tool', { name: 'web_fetch', arguments: { url: `http://${host()}${path}` } })
      bench.model.play([
        calls('use_tool', {
          name: 'web_search',
          arguments: { queries: ['free shipping threshold', 'shipping to the moon'] },
        }),
        fetches('/docs/shipping/international-rates?currency=EUR&country=all'),
        fetches('/old-rates'),
        says('Shipping is free from 50.00.'),
      ])
      await bench.send('Look up the rates.')
      await ui.see('Search the web?')
      await shoot('search-approval', { height: 560 })
      await ui.button('Allow').click()
      await ui.see('Fetch this page?')
      await ui.panel.getByLabel('For how long').selectOption('session')
      await shoot('fetch-approval', { height: 600 })
      await ui.button('Allow').click()
      await ui.see('Shipping is free from 50.00.')
      await unfold(/^Search the web/, 'Fetch')
      await shoot('cards', { height: 900 })
    },
  },
  {
    name: 'powershell',
    window: {
      env: { VSCODE_CLI: '1' },
      prepare: ({ home }) => writeFiles(home, { 'cordis.patch.yml': '- {id: shell, config: {dialect: pwsh}}\n' }),
    },
    // Where `pwsh` is not on the PATH, the cards show that failure instead.
    async play({ bench, ui, shoot }) {
      bench.model.play([
        calls('pwsh', {
          command: 'Get-ChildItem -File | Select-Object Name, Length # With sizes',
          description: 'List the files',
        }),
        calls('pwsh', { command: 'Get-Content "missing.txt"' }),
        says('One is missing.'),
      ])
      await bench.send('List them.')
      await ui.see('One is missing.')
      await shoot('cards')
    },
  },
  {
    name: 'image',
    window: {
      prepare({ home, workspace }) {
        copyFileSync(join(ROOT, 'media/screenshots/trajectory.png'), join(workspace, 'checkout.png'))
        writeFiles(home, {
          'models.yaml':
            'default: {provider: deepseek-official, model: seeing}\nproviders: {deepseek-official: {models: {seeing: {images: true}}}}\n',
        })
      },
    },
    async play({ bench, ui, shoot, unfold }) {
      bench.model.play([calls('read_image', { file_path: 'checkout.png' }), says('It shows a timeline.')])
      await bench.send('What is in checkout.png?')
      await ui.see('It shows a timeline.')
      await unfold('Read')
      await ui.log.locator('img').waitFor()
      await shoot('read', { height: 560 })
    },
  },
]
