import { rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { textOf } from '../../src/session/messages.ts'
import { bootApp, calls, says } from '../support/app.ts'
import { makeScratch, writeFiles } from '../support/scratch.ts'
import { useSmallModel } from '../support/window.ts'

const told = app =>
  app
    .events('user/message')
    .filter(({ source }) => source.kind === 'agent-instructions')
    .map(({ content }) => textOf(content))
const bodies = text => [...text.matchAll(/<instructions [^>]*>\n([^]*?)\n<\/instructions>/g)].map(match => match[1])

test("the home's file, then each folder from the project root down, follow the first prompt once", async () => {
  const scratch = makeScratch({
    '.git/HEAD': '',
    'AGENTS.md': 'root',
    'CLAUDE.md': 'root\n',
    'AGENTS.local.md': 'mine',
    'app/Claude.md': 'app',
    'other/AGENTS.md': 'other',
  })
  writeFiles(scratch.home, { 'AGENTS.md': 'home' })
  writeFiles(scratch.dir, { 'AGENTS.md': 'above the project' })
  const app = await bootApp({
    scratch,
    app: { roots: () => [join(scratch.workspace, 'app')] },
    model: [says('A'), says('B')],
  })
  await app.send('one')
  await app.send('two')
  expect(told(app).map(bodies)).toEqual([['home', 'root', 'mine', 'app']])
  await app.dispose()
  scratch.remove()
})

test('a nested file arrives when its folder is reached, and changes and removals are reported', async () => {
  const app = await bootApp({
    files: { 'AGENTS.md': 'root', 'lib/AGENTS.md': 'lib', 'lib/deep/a.txt': 'x' },
    model: [
      calls('read', { file_path: 'lib/deep/a.txt' }),
      calls('write', { file_path: 'lib/deep/AGENTS.md', content: 'deep' }),
      says('A'),
      says('B'),
    ],
  })
  await app.send('one')
  writeFiles(app.workspace, { 'AGENTS.md': 'new root' })
  rmSync(join(app.workspace, 'lib/AGENTS.md'))
  await app.send('two')
  expect(told(app).map(bodies)).toEqual([['root'], ['lib'], ['deep'], ['new root']])
  expect(told(app)[3]).toMatch(/lib.AGENTS\.md no longer apply/)
})

test.each([
  ['a BOM', '\uFEFFCafé: tabs.\n<!-- why -->\n'],
  ['CRLF', 'Café: tabs.\r\n<!-- why -->\r\n'],
  ['UTF-16', Buffer.from('\uFEFFCafé: tabs.\r\n<!-- why -->', 'utf16le')],
])('a file saved with %s reads like a clean one', async (_name, content) => {
  const app = await bootApp({ files: { 'AGENTS.md': content }, model: [says('A')] })
  writeFiles(app.scratch.home, { 'AGENTS.md': content })
  await app.send('one')
  expect(told(app).map(bodies)).toEqual([Array(2).fill('Café: tabs.\n<!-- why -->')])
})

test('a file in the home that cannot be read is left out, and the turn goes on', async () => {
  const app = await bootApp({ model: [says('A')] })
  writeFiles(app.scratch.home, { 'AGENTS.md/inner.txt': 'x' })
  expect(await app.send('one')).toEqual({ kind: 'completed' })
  expect(app.logged).toEqual([expect.stringMatching(/AGENTS\.md are left out/)])
})

test('long instructions leave room in a small window from the first request on', async () => {
  const app = await bootApp({ files: { 'AGENTS.md': 'Use tabs.\n'.repeat(6000) } })
  const seen = await useSmallModel(app, { window: 16_000, reply: () => ({ text: 'Done.' }) })
  expect([await app.send('one'), seen.refused]).toEqual([{ kind: 'completed' }, []])
})

test('a link to a secret or out of the project is left out, and a link to a document is followed', async () => {
  const app = await bootApp({ files: { '.env': 'KEY=1', 'docs/rules.md': 'linked' }, model: [says('A')] })
  writeFiles(app.scratch.userHome, { 'diary.md': 'private' })
  symlinkSync('.env', join(app.workspace, 'AGENTS.md'))
  symlinkSync(join(app.scratch.userHome, 'diary.md'), join(app.workspace, 'CLAUDE.md'))
  symlinkSync('docs/rules.md', join(app.workspace, 'AGENTS.local.md'))
  await app.send('one')
  expect(told(app).map(bodies)).toEqual([['linked']])
  expect(app.logged.filter(line => /left out/.test(line))).toHaveLength(2)
})

test('over the budget, the general file is cut before the specific one', async () => {
  const app = await bootApp({
    files: { 'AGENTS.md': 'é'.repeat(100), 'AGENTS.local.md': 'short' },
    model: [says('A')],
    patches: [{ id: 'agent-instructions', config: { maxBytes: 10 } }],
  })
  await app.send('one')
  expect(bodies(told(app)[0])).toEqual(['éé\n[Cut short. Read the file for the rest.]', 'short'])
})
