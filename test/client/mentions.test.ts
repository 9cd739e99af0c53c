import { execFileSync } from 'node:child_process'
import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT } from '../../scripts/paths.mts'
import { chipOfBytes } from '../../src/client/mentions/chips.ts'
import { suggest } from '../../src/client/mentions/suggest.ts'
import { says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { openView } from './support.ts'

const FILES = { 'src/a.ts': 'one\ntwo\nthree\n', 'test/b.ts': 'tested\n', '.env': 'MODE=hush\n' }
const labelsIn = text => Array.from(text.matchAll(/<attachment name="(.*)">/g), ([, label]) => label)

async function attaching(options = {}) {
  const ui = await openView({ files: FILES, model: () => says('Done.'), ...options })
  return {
    ...ui,
    at: name => join(ui.workspace, name),
    async ask(text, chips = []) {
      await ui.view.show(undefined)
      await ui.send(text, chips)
      await ui.idle()
      return ui.sent()
    },
  }
}

test('a typed mention attaches a file, a folder or the diff once, whatever punctuation follows', async () => {
  const { ask, at, workspace, scratch } = await attaching()
  execFileSync('git', ['init', '-q'], { cwd: workspace, env: scratch.env })
  const sent = await ask(`See @src/a.ts, @./src/a.ts and (@${at('src/a.ts')}). 看@test/ and @diff!`)
  expect(labelsIn(sent)).toEqual(['src/a.ts', 'test/', 'diff'])
  expect(sent).toMatch(/one\ntwo[^]*b\.ts[^]*\?\? src/)
  const picked = { kind: 'file', label: 'src/a.ts', path: at('src/a.ts') }
  expect(labelsIn(await ask('See @src/a.ts', [picked]))).toEqual(['src/a.ts'])
})

test('a typed mention of a secret, of what is outside or of nothing stays a word', async () => {
  const { ask, at, scratch } = await attaching()
  writeFiles(scratch.dir, { 'outside.txt': 'far\n' })
  symlinkSync(at('.env'), at('to-secret.txt'))
  symlinkSync(at('../outside.txt'), at('to-outside.txt'))
  const text = '@.env @to-secret.txt @../outside.txt @to-outside.txt @test @nothing me@src/a.ts @diff @problems'
  const sent = await ask(text)
  expect([labelsIn(sent), sent.includes(text)]).toEqual([[], true])
})

test("the host's selection, symbols and problems are attached, but for those of a secret file", async () => {
  let selected = ''
  const problem = (name, message) => ({
    path: ui.at(name),
    line: 2,
    column: 1,
    severity: 'error',
    source: 'ts',
    message,
  })
  const ui = await attaching({
    editor: {
      selection: () =>
        selected && { path: ui.at(selected), line: 1, endLine: 2, column: 1, endColumn: 4, text: () => 'chosen' },
      problems: () => [problem('src/a.ts', 'Wrong'), problem('.env', 'hush is no word')],
      findSymbols: async () => [{ name: 'second()', path: ui.at('src/a.ts'), line: 2, endLine: 2 }],
      declarationAt: async () => ({ line: 2, endLine: 3 }),
    },
  })
  selected = 'src/a.ts'
  const [{ chip: symbol }] = await suggest(ui.view, 'second')
  const selection = { kind: 'selection', label: 'selection' }
  const sent = await ui.ask('Mend @problems', [selection, symbol])
  expect(sent).toMatch(/a\.ts:1-2">\nchosen[^]*a\.ts:2-3">\ntwo\nthree\n<[^]*src\/a\.ts:2:1 error \(ts\): Wrong\n</)
  await expect.poll(() => ui.screen.state.selection?.label).toBe('a.ts:1-2')
  selected = '.env'
  expect(labelsIn(await ui.ask('And this', [selection]))).toEqual([])
})

test('a past session is offered by its title, and attaches what was said', async () => {
  const ui = await attaching()
  await ui.ask('Remember this')
  await ui.view.show(undefined)
  await expect.poll(() => suggest(ui.view, 'scripted')).toMatchObject([{ chip: { kind: 'session' } }])
  const [{ chip }] = await suggest(ui.view, 'scripted')
  expect(await ui.ask('Recall', [chip])).toMatch(/name="Scripted title">\nuser: Remember this\n\nassistant: Done\./)
})

test('what cannot be attached says why, and starts no session', async () => {
  const { ctx, view, send, at } = await attaching()
  await expect(send('Look', [{ kind: 'file', label: 'gone.ts', path: at('gone.ts') }])).rejects.toThrow(
    'gone.ts no longer',
  )
  expect(view.sessionId).toBeUndefined()
  await expect(chipOfBytes(ctx, 'a.bin', Uint8Array.of(0, 1, 2, 0), false)).rejects.toThrow('neither text nor')
  expect(await chipOfBytes(ctx, 'a.txt', Buffer.from('\uFEFFé', 'utf16le'), false)).toMatchObject({ text: 'é' })
})

test('an image is attached once, picked or typed, and any other binary file blocks nothing', async () => {
  const files = { 'logo.png': readFileSync(join(ROOT, 'media/icon.png')), 'a.bin': Buffer.from([0, 1, 2, 0]) }
  const ui = await attaching({ files })
  const picked = async name => (await suggest(ui.view, name))[0].chip
  for (const chips of [[], [await picked('logo.png')]]) {
    await ui.ask('See @logo.png', chips)
    await expect.poll(() => ui.screen.items[0]).toMatchObject({ images: [{ name: 'logo.png' }], attachments: [] })
  }
  expect(labelsIn(await ui.ask('See @a.bin', [await picked('a.bin')]))).toEqual(['a.bin'])
})

test('a path that is typed in full comes first, also if the listing ignores it', async () => {
  const ui = await attaching({ files: { '.ignore': 'out/\n', 'out/a.js': 'built', 'about/a.js': 'other' } })
  const offered = await suggest(ui.view, 'out/a.js')
  expect(offered.map(({ chip }) => chip.label)).toEqual(['out/a.js', 'about/a.js'])
})

test('a prompt says so when its image does not reach the model, until it does', async () => {
  const ui = await attaching({ files: { 'logo.png': readFileSync(join(ROOT, 'media/icon.png')) } })
  const select = model => ui.ctx.agentDefaultModel.select({ provider: 'deepseek-official', model }, ui.view.session)
  await select('deepseek-v4-pro')
  await ui.ask('See @logo.png')
  await expect.poll(() => ui.screen.items[0].imageLeftOut).toBe('this model cannot see images')
  await select('deepseek-flash')
  await ui.send('And now?')
  await expect.poll(() => ui.screen.items[0].imageLeftOut).toBeNull()
})
