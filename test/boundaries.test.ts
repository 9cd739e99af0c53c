import { join } from 'node:path'
import { Linter } from 'eslint'
import { expect, test } from 'vitest'
import { boundaries } from '../scripts/lint/boundaries.mjs'
import { ROOT } from '../scripts/paths.mts'

const config = { files: ['**/*.ts'], plugins: { reins: { rules: { boundaries } } }, rules: { 'reins/boundaries': 2 } }

test.each([
  ['src/cli/sdk/new.ts', '../../client/conversation.ts', undefined],
  ['src/cli/sdk/new.ts', '../serving/stdio.ts', undefined],
  ['src/cli/sdk/new.ts', '../acp/server.ts', 'A front end may not import another'],
  ['src/client/new.ts', 'vscode', 'Only src/editor'],
  ['src/client/new.ts', '../editor/service.ts', 'Nothing outside editor'],
  ['src/review/new.ts', '../client/host.ts', 'Only editor and cli'],
  ['src/review/new.ts', '../agent/service.ts', undefined],
  ['src/review/new.ts', '../agent/registry.ts', 'only the definitions of agent'],
  ['src/session/new.ts', '../agent/service.ts', 'session may not import agent'],
  ['src/base/new.ts', '../session/session.ts', 'base may not import session'],
  ['webview-ui/new.ts', '../src/client/view.ts', 'webview-ui may not import client'],
  ['src/client/host.ts', './conversation.ts', 'makes a cycle'],
])('%s imports %s: %s', (file, specifier, refusal) => {
  const found = new Linter({ cwd: ROOT }).verify(`import '${specifier}'`, config, join(ROOT, file))
  expect(found.map(({ message }) => message)).toEqual(refusal ? [expect.stringContaining(refusal)] : [])
})
