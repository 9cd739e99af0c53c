import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { hostTest, roots, startSession } from './harness.ts'

hostTest(
  "extension: a turn runs in the host, searches with the editor's ripgrep, and is logged in the workspace storage",
  async () => {
    writeFiles(roots()[0], { 'needle.txt': 'a needle here\n' })
    const app = await startSession([calls('grep', { pattern: 'a needle' }), says('Found.')])
    assert.deepEqual(await app.send('Find it.'), { kind: 'completed' })
    assert.match(app.results()[0], /needle\.txt:1:a needle here/)
    const { path } = app.ctx.sessionPersistence.locate(app.session.header)!
    assert.match(path, /workspaceStorage/)
    assert.ok(existsSync(path))
  },
)
