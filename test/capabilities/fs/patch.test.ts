import { chmodSync, existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { createPatch } from 'diff'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { parsePatch } from '../../../src/capabilities/fs/patch-format.ts'
import { applyChunks } from '../../../src/capabilities/fs/patch-match.ts'
import { bootApp, calls, says } from '../../support/app.ts'
import { toolsOf } from './calls.ts'

const wrap = body => `*** Begin Patch\n${body}\n*** End Patch`
const apply = (text, body) =>
  applyChunks('a', text, parsePatch({ input: wrap(`*** Update File: a\n${body}`) })[0].chunks)

async function boot(files, options = {}) {
  const app = await bootApp({ files, ...options })
  const tools = toolsOf(app)
  const exists = path => existsSync(join(app.workspace, path))
  return { ...app, ...tools, exists, patch: body => tools.call('apply_patch', { input: wrap(body) }) }
}

test.each([
  ['keeps CRLF and a missing last newline', 'a\r\nb\r\nc', '@@\n a\n-b\n+x\n+y', 'a\r\nx\r\ny\r\nc'],
  ['follows an anchor', 'f():\n  x\ng():\n  x\n', '@@ g():\n-  x\n+  y', 'f():\n  x\ng():\n  y\n'],
  ['takes an anchor that is also context', 'f():\n  x\n', '@@ f():\n f():\n-  x\n+  y', 'f():\n  y\n'],
  ['inserts below an anchor', 'a\nb\n', '@@ a\n+x', 'a\nx\nb\n'],
  ['appends what has no context', 'a\n', '@@\n+x', 'a\nx\n'],
  ['prefers the end when told', 'a\na\n', '@@\n-a\n+b\n*** End of File', 'a\nb\n'],
  ['gives equal chunks one place each', 'a\nb\na\n', '@@\n-a\n+x\n@@\n-a\n+y', 'x\nb\ny\n'],
  ['takes chunks out of order', 'a\nb\n', '@@\n-b\n+y\n@@\n-a\n+x', 'x\ny\n'],
  ['takes chunks that share context', 'a\nb\nc\n', '@@\n-a\n+x\n b\n@@\n b\n-c\n+y', 'x\nb\ny\n'],
  [
    "keeps the file's context and indentation",
    'f {\n\t“a” \n\tb\n}\n',
    '@@\n     "a"\n-    b\n+    c',
    'f {\n\t“a” \n\tc\n}\n',
  ],
  ['takes a blank line with no space', 'a\n\nb\n', ' a\n\n-b\n+c\n', 'a\n\nc\n'],
])('a patch %s', (_name, text, body, expected) => {
  expect(apply(text, body)).toBe(expected)
})

test.each([
  ['@@\n-a\n+x', /at line 1 and at line 3/],
  ['@@\n-bb\n+x', /not in a:\nbb/],
  ['@@ nowhere\n-b\n+x', /not a line of a/],
  ['@@\n b', /no line that starts with/],
  ['@@\nb\n+x', /starts with neither/],
  ['@@\n-b\n+x\n@@\n-b\n+y', /overlap/],
])('the chunk %j is refused', (body, error) => {
  expect(() => apply('a\nb\na\n', body)).toThrow(error)
})

test("a unified diff's hunks give the text that they were made from", async () => {
  const text = fc
    .array(fc.constantFrom('a', 'b', ' a', '', '-- c', '@@'), { maxLength: 30 })
    .map(lines => lines.map(line => `${line}\n`).join(''))
  await fc.assert(
    fc.property(text, text, (before, after) => {
      fc.pre(before !== after)
      const hunks = createPatch('a', before, after).split('\n').slice(2, -1).join('\n')
      expect(apply(before, hunks)).toBe(after)
    }),
    { numRuns: 1000 },
  )
})

test('one patch adds, changes, moves and deletes unread files, and its card has them all', async () => {
  const app = await boot({ 'a': '1\n', 'run.sh': 'old\r\n', 'gone': 'x\n', 'redo': 'x\n' })
  chmodSync(join(app.workspace, 'run.sh'), 0o755)
  const { text, meta } = await app.patch(
    '*** Add File: new/b\n+b\n*** Update File: a\n-1\n+2\n*** Update File: a\n-2\n+3\n*** Delete File: gone\n' +
      '*** Update File: run.sh\n*** Move to: bin/run.sh\n@@\n-old\n+new\n*** Delete File: redo\n*** Add File: redo\n+y',
  )
  expect(text).toContain('Moved run.sh to bin/run.sh.')
  expect(['new/b', 'a', 'bin/run.sh', 'redo'].map(app.readDisk)).toEqual(['b\n', '3\n', 'new\r\n', 'y\n'])
  expect(['gone', 'run.sh'].map(app.exists)).toEqual([false, false])
  expect(statSync(join(app.workspace, 'bin/run.sh')).mode & 0o777).toBe(0o755)
  expect(meta.files).toHaveLength(5)
  expect(meta.files[0]).toMatchObject({ path: 'bin/run.sh', kind: 'moved', movedFrom: 'run.sh' })
  expect(meta.card).toMatchObject({ kind: 'edit', detail: { facts: ['6'] } })
  expect((await app.write('a', 'all')).code).toBe('FS_NOT_OBSERVED')
})

test('a patch that fails anywhere changes nothing', async () => {
  const app = await boot({ a: '1\n', b: '1\n', c: '1\n', d: '1\n' })
  const first = '*** Add File: new\n+x\n*** Update File: a\n-1\n+2\n'
  app.ctx.tools.guard(({ access }) => (access.some(({ path }) => path === 'denied') ? 'No.' : undefined))
  for (const [rest, code] of [
    ['*** Update File: b\n-9\n+2', 'FS_EDIT_NOT_FOUND'],
    ['*** Add File: b\n+2', 'FS_NOT_OBSERVED'],
    ['*** Update File: b\n*** Move to: c', 'FS_EXISTS'],
    ['*** Delete File: absent', 'FS_NOT_FOUND'],
    ['*** Add File: denied\n+x', 'TOOL_DENIED'],
  ])
    expect((await app.patch(first + rest)).code).toBe(code)
  expect((await app.call('apply_patch', { input: `*** Begin Patch\n${first}` })).text).toContain('cut short')

  chmodSync(join(app.workspace, 'c'), 0o755)
  app.ctx.on('fs/change', async (_exec, { path }, next) => {
    if (path.endsWith('/d')) throw new Error('The disk is full.')
    return next()
  })
  expect((await app.patch(`${first}*** Delete File: c\n*** Delete File: d`)).text).toContain('No file was changed.')
  expect(['a', 'b', 'c', 'd'].map(app.readDisk)).toEqual(['1\n', '1\n', '1\n', '1\n'])
  expect(statSync(join(app.workspace, 'c')).mode & 0o777).toBe(0o755)
  expect(app.exists('new')).toBe(false)
})

test('several edits apply in order, or not at all', async () => {
  const app = await boot({ a: 'one two two\n' })
  const edits = (...pairs) =>
    app.call('edit', { file_path: 'a', edits: pairs.map(([old_string, new_string]) => ({ old_string, new_string })) })
  expect((await edits(['one', '1'], ['six', '6'])).text).toContain('Edit 2 of 2 failed')
  expect(app.readDisk('a')).toBe('one two two\n')
  await edits(['one', '1'], ['1 two', '1 2'])
  expect(app.readDisk('a')).toBe('1 2 two\n')
  expect((await app.edit('a', '', 'all')).code).toBe('FS_EDIT_NOT_FOUND')
  expect((await app.edit('a', ' ', '-', { replace_all: true })).code).toBe('FS_NOT_OBSERVED')
  expect((await app.edit('a', ' ', '-', { expected_replacements: 3 })).text).toContain('occurs 2 times, and not 3')
  expect((await app.edit('b', '', 'new')).text).toBe('Created b.')
})

test('a patch keeps the secrets that the model saw as placeholders, also in a move', async () => {
  const line = `const token = 'ghp_${'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6'}'`
  const app = await boot({ 'a.js': `${line}\nold\n` })
  const [shown] = /const.*/.exec((await app.read('a.js')).text)
  expect(shown).toContain('[redacted:')
  await app.patch(`*** Update File: a.js\n*** Move to: b.js\n-${shown}\n+export ${shown}\n old`)
  expect(app.readDisk('b.js')).toBe(`export ${line}\nold\n`)
})

test('whoever is asked sees each file of a heredoc', async () => {
  const command = `apply_patch <<'EOF'\n${wrap('*** Update File: a\n-1\n+2\n*** Add File: b\n+b')}\nEOF`
  const app = await boot({ a: '1\n' }, { model: [calls('bash', { command }), says('Done.')] })
  const previews = []
  app.ctx.on('tools/access', async () => ({ kind: 'ask' }), { prepend: true })
  app.ctx.on(
    'approval/request',
    async ({ access }) => {
      for (const item of access) previews.push(await item.preview())
      return { outcome: 'allowed-once' }
    },
    { prepend: true },
  )
  await app.send('Go.')
  expect(previews).toEqual([
    { before: '1\n', after: '2\n' },
    { before: '', after: 'b\n' },
  ])
  expect(app.readDisk('a')).toBe('2\n')
})

test('each family is offered its own edit tool, and a filter on edit covers both', async () => {
  const app = await boot({})
  const offeredTo = model => {
    app.ctx.agentDefaultModel.selectionFor = () => ({ provider: 'any', model })
    return app.ctx.tools
      .schemas(app.agent)
      .map(({ name }) => name)
      .filter(name => /edit|patch/.test(name))
  }
  expect(['deepseek-flash', 'claude-opus-5', 'gpt-5.5', 'openai/o3'].map(offeredTo)).toEqual([
    ['edit'],
    ['edit'],
    ['apply_patch'],
    ['apply_patch'],
  ])
  app.ctx.tools.restrict({ deny: ['edit'] })
  expect((await app.patch('*** Add File: a\n+x')).code).toBe('UNKNOWN_TOOL')
})
