import { brotliCompressSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { bootApp, calls, says, type AppOptions } from '../../support/app.ts'
import { startSite } from '../../support/site.ts'

const allowing = (...allowPrivate: string[]) => ({ id: 'web', config: { allowPrivate } })
const fetches = (...urls: string[]) => [
  ...urls.map(url => calls('use_tool', { name: 'web_fetch', arguments: { url } })),
  says('Done.'),
]
const HTML = { 'content-type': 'text/html' }

async function fetchAll(urls: string[], options: AppOptions = {}) {
  const app = await bootApp({ model: fetches(...urls), approve: true, patches: [allowing('127.0.0.1')], ...options })
  await app.send('Read it.')
  return {
    ...app,
    codes: app.events('tool/result').map(({ error }) => error?.code),
    asked: app.events('approval/asked').map(({ reason }) => reason),
  }
}

test('a page arrives as Markdown, after approval of its host', async () => {
  const page =
    '<script>track()</script><nav>Menu</nav><h1>Caf&eacute;</h1><p>See <a href="../b">this</a><img alt="x" src="data:image/png;base64,AAAA"><pre><code>a &lt; b</code></pre>'
  const site = await startSite((_, response) => response.writeHead(200, HTML).end(page))
  const { results, asked } = await fetchAll([`${site.url}/docs/v1/a`])
  expect(results()[0].split('\n\n').slice(1)).toEqual(['# Café', `See [this](${site.url}/docs/b)`, '```\na < b\n```'])
  expect(asked).toEqual([`Connect to ${site.host}.`])
})

test('compression, charsets and a BOM make no difference', async () => {
  const bodies = {
    '/gzip': [{ 'content-encoding': 'gzip' }, gzipSync('café €')],
    '/br': [{ 'content-encoding': 'br' }, brotliCompressSync('café €')],
    '/header': [{ 'content-type': 'text/plain; charset="ISO-8859-1"' }, Buffer.from('caf\xe9 \x80', 'latin1')],
    '/meta': [HTML, Buffer.from('<meta charset=windows-1252><p>caf\xe9 \x80', 'latin1')],
    '/bom': [{}, Buffer.from('\ufeffcafé €', 'utf16le')],
  }
  const site = await startSite(({ url }, response) => response.writeHead(200, bodies[url][0]).end(bodies[url][1]))
  const { results } = await fetchAll(Object.keys(bodies).map(path => site.url + path))
  expect(results().map(text => text.split('\n\n')[1])).toEqual(Array(5).fill('café €'))
})

test('nothing is sent without approval, or to a private address that is not allowed, even with full access', async () => {
  const site = await startSite((_, response) => response.end('secret'))
  expect((await fetchAll([site.url], { approve: false })).codes).toEqual(['TOOL_DENIED'])
  const app = await bootApp({ model: fetches(site.url, `http://localhost:${site.port}`) })
  await app.ctx.permissionPresets.set(app.agent, 'danger-full-access')
  await app.send('Read it.')
  expect(app.events('tool/result').map(({ error }) => error?.code)).toEqual([
    'WEB_PRIVATE_ADDRESS',
    'WEB_PRIVATE_ADDRESS',
  ])
  expect(site.requests).toEqual([])
  expect((await fetchAll([`http://localhost:${site.port}`], { patches: [] })).results()[0]).toContain('secret')
})

test('a redirect to another host is approved and judged anew', async () => {
  const target = await startSite((_, response) => response.end('arrived'))
  const site = await startSite(({ url }, response) =>
    response.writeHead(302, { location: url === '/' ? '/next' : target.url }).end(),
  )
  expect((await fetchAll([site.url], { patches: [allowing(site.host)] })).codes).toEqual(['WEB_PRIVATE_ADDRESS'])

  const picky = await bootApp({ model: fetches(site.url), patches: [allowing('127.0.0.1')] })
  picky.ctx.on('approval/request', async ({ reason }) => ({
    outcome: reason === `Connect to ${site.host}.` ? 'allowed-once' : 'rejected',
  }))
  await picky.send('Read it.')
  expect(picky.events('tool/result')[0].error?.code).toBe('TOOL_DENIED')
  expect(target.requests).toEqual([])

  const { results, asked } = await fetchAll([site.url])
  expect(results()[0]).toMatch(new RegExp(`^${target.url}/\n.*arrived$`, 's'))
  expect(asked).toEqual([`Connect to ${site.host}.`, `Connect to ${target.host}.`])
})

test('what cannot be read is an error that names its cause', async () => {
  const replies = {
    '/loop': response => response.writeHead(301, { location: '/loop' }).end(),
    '/file': response => response.writeHead(302, { location: 'file:///notes.txt' }).end(),
    '/gone': response => response.writeHead(404, HTML).end('<p>No such page'),
    '/zip': response => response.end(Buffer.from([80, 75, 0, 0])),
    '/broken': response => response.writeHead(200, { 'content-encoding': 'gzip' }).end('not gzip'),
    '/cut': response => response.writeHead(200, { 'content-length': 99 }).write('half', () => response.destroy()),
  }
  const site = await startSite(({ url }, response) => replies[url](response))
  const { codes, results } = await fetchAll([...Object.keys(replies).map(path => site.url + path), 'notes.txt'])
  expect(codes).toEqual([
    'WEB_REDIRECTS',
    'WEB_BAD_URL',
    'WEB_STATUS',
    'WEB_NOT_TEXT',
    'WEB_UNREACHABLE',
    'WEB_UNREACHABLE',
    'WEB_BAD_URL',
  ])
  expect(results()[2]).toMatch(/answered 404.*No such page/s)
})

test('a page without end is cut off, and Stop ends one that stalls', async () => {
  const site = await startSite(
    ({ url }, response) =>
      url === '/big' && response.writeHead(200, { 'content-encoding': 'gzip' }).write(gzipSync('word '.repeat(2e6))),
  )
  const app = await bootApp({
    model: fetches(`${site.url}/big`, `${site.url}/stall`),
    approve: true,
    patches: [allowing(site.host)],
  })
  await app.start('Read it.')
  await expect.poll(() => site.requests.length).toBe(2)
  app.agent.cancel({ kind: 'user' })
  await app.agent.whenIdle()
  expect(app.results()[0]).toMatch(/bytes left out.*The page is cut off/s)
  await expect.poll(() => site.requests.every(({ socket }) => socket.destroyed)).toBe(true)
})

test('web_search is offered only while it has a key, which goes to the provider alone', async () => {
  const site = await startSite(({ url }, response) =>
    url.includes('limit')
      ? response.writeHead(429).end('brave-secret')
      : response.end(
          JSON.stringify(
            url.includes('nothing')
              ? {}
              : {
                  web: {
                    results: [
                      { title: 'Title', url: 'https://a.example/', description: 'It&#x27;s <strong>here</strong>' },
                    ],
                  },
                },
          ),
        ),
  )
  const app = await bootApp({
    model: [
      says('Hello.'),
      calls('web_search', { queries: ['a&count=1 é', 'nothing', 'limit'] }),
      says('Done.'),
      says('Bye.'),
    ],
    approve: true,
    patches: [{ id: 'web-search-brave', config: { url: `${site.url}/search` } }],
  })
  await app.send('Hello.')
  expect(app.model.bodies[0]).toContain('web_fetch')
  expect(app.model.bodies[0]).not.toContain('web_search')

  await app.ctx.credentials.set('BRAVE_API_KEY', 'brave-secret')
  await app.send('Search.')
  expect(app.model.bodies[1]).toContain('web_search')
  expect(app.events('approval/asked')).toMatchObject([{ reason: `Connect to ${site.host}.` }])
  expect([...new URL(site.requests[0].url, site.url).searchParams]).toEqual([
    ['q', 'a&count=1 é'],
    ['count', '8'],
  ])
  expect(site.requests[0].headers['x-subscription-token']).toBe('brave-secret')
  expect(app.results()[0]).toMatch(
    /- Title\n {2}https:\/\/a.example\/\n {2}It's here\n\n## nothing\nNo results.\n\n## limit\nThis search failed. Brave Search answered 429/,
  )
  expect(JSON.stringify(app.session.events)).not.toContain('brave-secret')

  await app.ctx.credentials.unset('BRAVE_API_KEY')
  await app.send('Bye.')
  expect(app.ctx.tools.get('web_search')).toBeUndefined()
})
