/** Guards of the editor's side that a running editor does not let a test see. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { ROOT } from '../../scripts/paths.mts'
import { askTrust } from '../../src/editor/permissions/trust.ts'

const showErrorMessage = vi.hoisted(() => vi.fn())
vi.mock('vscode', () => ({
  l10n: { t: (text: string, ...values: string[]) => text.replace(/\{(\d)\}/g, (_, at) => values[at]) },
  Uri: { from: (uri: object) => uri },
  workspace: {
    asRelativePath: (path: string) => path,
    registerTextDocumentContentProvider: () => ({ dispose: vi.fn() }),
  },
  window: { showErrorMessage, showTextDocument: vi.fn(), tabGroups: { all: [], close: vi.fn() } },
}))

test('the name of a declaring file makes no link in the question, and closing the question accepts nothing', async () => {
  expect(await askTrust({ kind: 'hooks', source: '/w/[Details](command:x)/hooks.json', content: '{}' })).toBe(false)
  expect(showErrorMessage.mock.calls[0][0]).toContain('[Details] (command:x)')
})

test('a workspace cannot set permissions', () => {
  const manifest = readFileSync(join(ROOT, 'src/editor/permissions/manifest.json'), 'utf8')
  expect(manifest.match(/"scope": "machine"/g)).toHaveLength(manifest.match(/"reins\.permissions\.\w+": \{/g)!.length)
})
