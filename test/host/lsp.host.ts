import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import * as vscode from 'vscode'
import { writeFiles, type Files } from '../support/scratch.ts'
import { inFolder, tabLabels } from './files-support.ts'
import { cleanUp, hostTest, until } from './harness.ts'
import { serveToyLanguage } from './toy-server.ts'

const SHAPES = `export interface Shape { area(): number }
export class Square implements Shape {
  area() { return double(2) }
}
/** Twice the value. */
export function double(value: number) { return value * 2 }
`
const MAIN = "// double it\r\nimport { double } from './shapes'\r\nexport function main() { return double(1) }\r\n"
const TSCONFIG = '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }'

async function withServers(files: Files) {
  const app = await inFolder(files)
  for (const name of Object.keys(files)) await app.read(app.at(name))
  return {
    ...app,
    lsp: async (operation: string, name: string | undefined, more = {}) =>
      app.local(await app.call('lsp', { operation, file_path: name && app.at(name), ...more })),
    change: async (name: string, oldText: string, newText: string) =>
      app.local(await app.edit(app.at(name), oldText, newText)),
  }
}

hostTest(
  'lsp: TypeScript follows an import in a folder with no tsconfig.json, from the first question on',
  async () => {
    const { lsp } = await withServers({ 'shapes.ts': SHAPES, 'main.ts': MAIN })
    assert.match(
      await lsp('goToDefinition', 'main.ts', { line: 3, character: 34 }),
      /^shapes\.ts:6:17 export function double/,
    )
  },
)

hostTest('lsp: TypeScript answers every question, by name or by position', async () => {
  const { lsp } = await withServers({
    'tsconfig.json': TSCONFIG,
    'shapes.ts': SHAPES.replaceAll('Square', 'Oblong'),
    'main.ts': MAIN,
  })
  const places = (text: string) => text.split('\n').map(line => line.split(' ')[0])
  assert.deepEqual(places(await lsp('goToDefinition', 'main.ts', { symbol: 'double' })), ['shapes.ts:6:17'])
  assert.deepEqual(places(await lsp('findReferences', 'shapes.ts', { symbol: 'double' })), [
    'main.ts:2:10',
    'main.ts:3:33',
    'shapes.ts:3:19',
    'shapes.ts:6:17',
  ])
  assert.deepEqual(places(await lsp('goToImplementation', 'shapes.ts', { symbol: 'Shape.area' })), ['shapes.ts:3:3'])
  assert.match(
    await lsp('hover', 'main.ts', { symbol: 'double', line: 3 }),
    /double\(value: number\): number.*Twice the value/s,
  )
  assert.match(await lsp('hover', undefined, { symbol: 'Oblong' }), /class Oblong/)
  assert.match(
    await lsp('documentSymbols', 'shapes.ts'),
    /^shapes\.ts:1:18 interface Shape\n.*\nshapes\.ts:3:3 method Oblong\.area\n/s,
  )
  assert.match(await lsp('workspaceSymbols', 'main.ts', { symbol: 'Oblong' }), /^shapes\.ts:2:1 class Oblong$/m)
  assert.deepEqual(places(await lsp('incomingCalls', 'shapes.ts', { symbol: 'double' })).sort(), [
    'main.ts:3:33',
    'shapes.ts:3:19',
  ])
  assert.equal(await lsp('outgoingCalls', 'main.ts', { symbol: 'main' }), 'shapes.ts:6:17 function double')
  assert.equal(await lsp('diagnostics', 'main.ts'), 'No errors or warnings.')
  assert.match(
    await lsp('hover', 'shapes.ts', { symbol: 'area' }),
    /More than one.*\nshapes\.ts:1:26.*\nshapes\.ts:3:3/,
  )
  assert.match(
    await lsp('hover', 'shapes.ts', { symbol: 'double', line: 1 }),
    /not on that line, which is:\n1\texport interface/,
  )
  assert.match(await lsp('hover', 'shapes.ts'), /needs symbol, or line and character/)
})

hostTest('lsp: a rename works when the files that it opens push its own out of the editor', async () => {
  const numbered = (count: number, name: (at: number) => string, text: string) =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => [name(at), text]))
  const others = numbered(48, at => `other${at}.txt`, '')
  const app = await inFolder({
    'tsconfig.json': TSCONFIG,
    'shapes.ts': SHAPES,
    ...others,
    ...numbered(25, at => `main${at}.ts`, MAIN),
  })
  const lsp = async (operation: string) =>
    (await app.call('lsp', { operation, file_path: app.at('shapes.ts'), symbol: 'double', new_name: 'twice' })).text
  await lsp('hover')
  await Promise.all(Object.keys(others).map(name => vscode.workspace.openTextDocument(app.at(name))))
  writeFiles(
    app.dir,
    numbered(25, at => `main${at}.ts`, MAIN),
  )
  assert.match(await lsp('rename'), /^Renamed double to twice/)
  assert.equal(app.disk('main24.ts'), MAIN.replace('{ double }', '{ twice }').replace('double(', 'twice('))
})

hostTest(
  'lsp: an edit reports the TypeScript errors it brought, here and in open dependents, and not those that moved',
  async () => {
    const app = await withServers({
      'tsconfig.json': TSCONFIG,
      'shapes.ts': `${SHAPES}export const old: string = 1\n`,
      'main.ts': MAIN,
    })
    const tabs = tabLabels()
    assert.equal(
      await app.change('shapes.ts', 'export interface', '\n\nexport interface'),
      'Edited shapes.ts.\nNo new errors in shapes.ts.',
    )
    assert.match(
      await app.change('shapes.ts', '\n\nexport interface', 'const young: string = 1\nexport interface'),
      /^Edited shapes\.ts\.\nNew errors:\nshapes\.ts:1:7 error TS2322: [^\n]*$/,
    )
    await app.lsp('diagnostics', 'main.ts')
    assert.match(
      await app.change('shapes.ts', 'export function double', 'function double'),
      /New errors:\nmain\.ts:2:10 error TS2459/,
    )
    assert.match(
      app.local(await app.write(app.at('new.ts'), 'export const x = (\n')),
      /New errors:\nnew\.ts:1:19 error TS1109/,
    )
    assert.deepEqual(tabLabels(), tabs)
  },
)

hostTest('lsp: a rename and a quick fix pass policy and review, and keep typing and line endings', async () => {
  const app = await withServers({
    'tsconfig.json': TSCONFIG,
    'shapes.ts': SHAPES,
    'main.ts': MAIN,
    'lone.ts': 'export const y = twice(1)\n',
  })
  const { document } = await app.type('shapes.ts', '// typed\n')
  const reviewed: string[] = []
  app.agent.ctx.on('fs/change', (_, { path }, next) => (reviewed.push(basename(path)), next()))
  const allow = app.agent.ctx.on(
    'tools/access',
    async (_, access, next) =>
      access.some(({ kind }) => kind === 'write') ? { kind: 'deny', reason: 'Not now.' } : next(),
    { prepend: true },
  )
  assert.equal(await app.lsp('rename', 'shapes.ts', { symbol: 'double', new_name: 'twice' }), 'Error: Not now.')
  assert.deepEqual([app.disk('main.ts'), reviewed], [MAIN, []])
  allow()

  assert.match(
    await app.lsp('rename', 'shapes.ts', { symbol: 'double', new_name: 'twice' }),
    /^Renamed double to twice:\n.*changed main\.ts \(\+2 -2\).*No new errors/s,
  )
  assert.deepEqual(
    [document.getText(), app.disk('shapes.ts')],
    [`// typed\n${SHAPES.replaceAll('double', 'twice')}`, SHAPES],
  )
  assert.equal(app.disk('main.ts'), MAIN.replace(/double(?! it)/g, 'twice'))
  const action = JSON.parse(/^"Add import.*"/m.exec(await app.lsp('codeActions', 'lone.ts', { line: 1 }))![0])
  assert.match(await app.lsp('codeActions', 'lone.ts', { line: 1, action }), /^Applied/)
  assert.match(app.disk('lone.ts'), /^import \{ twice \} from ['"]\.\/shapes['"]/)
  assert.deepEqual(reviewed.toSorted(), ['lone.ts', 'main.ts', 'shapes.ts'])
  await app.read(app.at('lone.ts'))
  await app.change('lone.ts', 'export', "import { main } from './main'\nexport")
  assert.match(await app.lsp('codeActions', 'lone.ts', { action: 'Organize Imports' }), /^Applied/)
  assert.doesNotMatch(app.disk('lone.ts'), /main/)
  assert.equal(vscode.window.activeTextEditor?.document, document)
})

hostTest('lsp: the JSON server checks a file that had no tab, and the focus stays', async () => {
  const app = await withServers({ 'data.json': '{\n  "a": 1,\n  "b": 2\n}\n', 'mine.txt': '' })
  const { document } = await app.type('mine.txt', 'here')
  assert.match(await app.change('data.json', '1,', '1'), /New errors:\ndata\.json:3:3 error json 514: Expected comma/)
  assert.match(await app.lsp('documentSymbols', 'data.json'), /^data\.json:2:3 number a/)
  assert.equal(await app.change('data.json', '1', '1,'), 'Edited data.json.\nNo new errors in data.json.')
  assert.equal(vscode.window.activeTextEditor?.document, document)
})

hostTest('lsp: another server can create and move files, and its silence is unknown, not clean', async () => {
  const server = serveToyLanguage()
  cleanUp(() => server.dispose())
  const app = await withServers({ 'first.lua': 'module first\nbad old\nremark\n', 'plain.txt': 'a' })
  assert.equal(
    await app.change('first.lua', 'bad old', 'bad young\nbad old'),
    'Edited first.lua.\nNew errors:\nfirst.lua:2:1 error: bad young on line 2',
  )
  assert.match(
    await app.lsp('codeActions', 'first.lua', { line: 4 }),
    /^"Move to notes" \(refactor\.move\)\n\[Actions that only run an editor command are left out/,
  )
  assert.match(await app.lsp('codeActions', 'first.lua', { line: 4, action: 'Move to notes' }), /created notes\.txt/)
  assert.match(
    await app.lsp('rename', 'first.lua', { symbol: 'first', new_name: 'second' }),
    /moved first\.lua to second\.lua \(\+1 -1\).*No new errors/s,
  )
  assert.deepEqual(
    [app.disk('second.lua'), app.disk('notes.txt'), existsSync(app.at('first.lua'))],
    ['module second\nbad young\nbad old\n', 'remark', false],
  )
  await app.read(app.at('second.lua'))
  assert.equal(
    await app.change('second.lua', 'bad young\nbad old', 'hang'),
    'Edited second.lua.\nErrors in second.lua are unknown: the language server did not answer.',
  )
  assert.equal(await app.change('plain.txt', 'a', 'b'), 'Edited plain.txt.')
  assert.match(await app.lsp('diagnostics', 'plain.txt'), /^Unknown: no language server/)
})

const LANGUAGES = {
  TypeScript: {
    extension: 'ts',
    library: 'export function tax(amount: number) {\n  return amount\n}\n',
    caller: "import { tax } from './prices'\nexport const old: string = 1\ntax(1)\n",
    comment: '// typed\n',
    signatures: ['amount: number', 'amount: number, rate: number'],
  },
  Pyright: {
    extension: 'py',
    library: 'def tax(amount: int):\n    return amount\n',
    caller: 'from prices import tax\nold: str = 1\ntax(1)\n',
    comment: '# typed\n',
    signatures: ['amount: int', 'amount: int, rate: int'],
  },
}

for (const [server, { extension, library, caller, comment, signatures }] of Object.entries(LANGUAGES))
  hostTest(`lsp: ${server} reports the callers that a new signature breaks, unsaved or never opened`, async () => {
    const [prices, visible, closed] = ['prices', 'visible', 'closed'].map(name => `${name}.${extension}`)
    const app = await inFolder({ 'tsconfig.json': TSCONFIG, [prices]: library, [visible]: caller, [closed]: caller })
    const { document } = await app.type(visible, comment)
    await until(() => vscode.languages.getDiagnostics(document.uri).length, 60_000)
    await app.read(app.at(prices))
    const change = async (from: string, to: string) => app.local(await app.edit(app.at(prices), from, to))
    assert.equal(await change('return amount', 'return amount * 2'), `Edited ${prices}.\nNo new errors in ${prices}.`)
    const report = await change(signatures[0], signatures[1])
    assert.deepEqual(
      report.split('\n').map(line => line.replace(/:\d+ error .*/, '')),
      [`Edited ${prices}.`, 'New errors:', `${visible}:4`, 'Errors at calls of what you changed:', `${closed}:3`],
      report,
    )
    assert.ok(document.isDirty)
  })

hostTest('lsp: the files of a large change that were never asked about are not called unanswered', async () => {
  const names = Array.from({ length: 12 }, (_, at) => `part${at}.ts`)
  const app = await inFolder({ 'tsconfig.json': TSCONFIG })
  const files = names.map(name => `*** Add File: ${app.at(name)}\n+export const one = 1\n`)
  const report = app.local(await app.call('apply_patch', { input: `*** Begin Patch\n${files.join('')}*** End Patch` }))
  assert.match(report, /No new errors in 10 files\.\nNot checked for errors: part10\.ts, part11\.ts\.$/)
})
