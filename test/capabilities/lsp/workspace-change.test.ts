import { join } from 'node:path'
import { expect, test } from 'vitest'
import type { TextEdit, WorkspaceChange } from '../../../src/capabilities/lsp/service.ts'
import { editsOf } from '../../../src/capabilities/lsp/workspace-change.ts'
import { bootApp } from '../../support/app.ts'
import { writeFiles } from '../../support/scratch.ts'

const at = (line: number, from: number, to: number, text: string): TextEdit => ({
  start: { line, character: from },
  end: { line, character: to },
  text,
})

async function setUp() {
  const {
    ctx: { fs },
    workspace,
  } = await bootApp({ files: { a: '\uFEFFold 🙂 old\r\nnext\n', b: 'other' } })
  const [a, b] = ['a', 'b'].map(name => join(workspace, name))
  const results = async (change: Partial<WorkspaceChange>, oldName?: string) =>
    Promise.all(
      (await editsOf(fs, { operations: [], files: [], ...change }, oldName)).map(async edit =>
        edit.plan(await fs.readText(edit.path)),
      ),
    )
  return { fs, workspace, a, b, results }
}

test("edits in any order land at their UTF-16 positions, with the line's own ending", async () => {
  const { a, results } = await setUp()
  const edits = [at(9, 0, 0, 'end'), at(0, 7, 99, 'x\ny'), at(1, 0, 0, '1'), at(1, 0, 0, '2'), at(0, 0, 3, 'new')]
  expect(await results({ files: [{ path: a, edits, base: undefined }] })).toEqual(['new 🙂 x\r\ny\r\n12next\nend'])
})

test('edits made for another text are refused', async () => {
  const { fs, workspace, a, results } = await setUp()
  const stale = { code: 'LSP_OUT_OF_DATE' }
  await expect(results({ files: [{ path: a, edits: [at(0, 0, 3, 'new')], base: 'old' }] })).rejects.toMatchObject(stale)
  await expect(
    results({ files: [{ path: a, edits: [at(0, 1, 4, 'new')], base: undefined }] }, 'old'),
  ).rejects.toMatchObject(stale)
  await expect(
    results({ files: [{ path: a, edits: [at(0, 0, 3, ''), at(0, 2, 4, '')], base: undefined }] }),
  ).rejects.toThrow(/overlap/)
  const [edit] = await editsOf(fs, {
    operations: [],
    files: [{ path: a, edits: [at(0, 0, 3, 'new')], base: undefined }],
  })
  writeFiles(workspace, { a: 'saved while the user was asked' })
  const now = await fs.readText(a)
  expect(() => edit.plan(now)).toThrow(/not the present one/)
})

test('no operation overwrites a file that is there', async () => {
  const { a, b, results } = await setUp()
  await expect(results({ operations: [{ from: a, to: b }] })).rejects.toMatchObject({ code: 'FS_EXISTS' })
  expect(
    await results({
      operations: [
        { from: a, to: undefined },
        { from: undefined, to: b },
      ],
    }),
  ).toEqual(['other', undefined])
})
