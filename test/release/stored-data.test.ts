/**
 * Each folder here is a Reins home and an editor's workspace storage as a release wrote them, with what that release read from them.
 * Every later release must open them whole. Add a folder for a new format; never change one.
 */
import { cpSync, globSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { Contents } from '../../src/review/contents.ts'
import { ReviewStore } from '../../src/review/pending/store.ts'
import { bootApp, says } from '../support/app.ts'
import { expectEveryCallShown } from '../support/cards.ts'
import { makeScratch } from '../support/scratch.ts'

describe.each(
  globSync(join(import.meta.dirname, '*', 'expected.json')).map(path => [basename(dirname(path)), dirname(path)]),
)('data written by %s', (_release, folder) => {
  const expected = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'))

  async function open(app = {}) {
    const scratch = makeScratch()
    onTestFinished(scratch.remove)
    const storageDir = join(scratch.dir, 'workspace-storage')
    cpSync(join(folder, 'home'), scratch.home, { recursive: true })
    cpSync(join(folder, 'workspace-storage'), storageDir, { recursive: true })
    return bootApp({ scratch, app: { storageDir, ...app }, model: () => says('Going on.') })
  }

  test('every log opens with all its messages, images and file versions', async () => {
    const { ctx } = await open()
    expect((await ctx.sessionPersistence.list()).map(({ id }) => id).sort()).toEqual(
      Object.keys(expected.sessions).sort(),
    )
    const found = { images: [], versions: [] }
    for (const [id, whole] of Object.entries(expected.sessions)) {
      const { meta, session, damage } = await ctx.sessionPersistence.inspect(id)
      expect({ header: meta, eventCount: session.length, messages: session.deriveMessages(), damage }).toEqual(whole)
      for (const block of session.ofType('tool/result').flatMap(({ data }) => data.message.content[0].content)) {
        if (block.type === 'image')
          found.images.push((await ctx.attachments.readImage(block.attachment))?.length === block.attachment.bytes)
      }
      for (const { after } of session.ofType('reins/files-changed').flatMap(({ data }) => data.changes))
        found.versions.push(String(await ctx.blobs.get(after.blob)))
    }
    expect([found.images, found.versions.length, found.versions.at(-1)]).toEqual([[true], 2, expected.notes])
  })

  test('every call is shown with its result', async () => {
    const { ctx } = await open()
    let shown = 0
    for (const id of Object.keys(expected.sessions))
      shown += expectEveryCallShown(ctx, (await ctx.sessionPersistence.inspect(id)).session)
    expect(shown).toBeGreaterThan(0)
  })

  test('titles, the archive and the allow rules are as they were', async () => {
    const { ctx } = await open()
    expect((await ctx.sessionFeed.recent({ limit: 100 })).map(({ id, title }) => ({ id, title }))).toEqual(
      expected.listed,
    )
    expect((await ctx.workspaceRegistry.list()).archivedSessionIds).toEqual(expected.archived.map(({ id }) => id))
    expect(await ctx.allowRules.list()).toMatchObject([{ workspace: expected.cwd, rule: { words: ['npm', 'test'] } }])
  })

  test('what was pending review is found again, hunk by hunk', async () => {
    const { ctx } = await open({ roots: () => [expected.cwd] })
    // From the store, since the file that review would compare it with is not here.
    const store = new ReviewStore(ctx, new Contents(ctx))
    await store.open()
    const [{ disk: entry }, ...others] = (await store.load()).values()
    expect([entry.path, entry.diff.lines.join(''), entry.diff.hunks.length, others]).toEqual([
      `${expected.cwd}/notes.txt`,
      expected.notes,
      1,
      [],
    ])
  })

  test('every top-level session continues', async () => {
    const app = await open()
    for (const { id } of [...expected.listed, ...expected.archived]) {
      const { agent } = await app.ctx.agents.open(id)
      expect(await app.send('Go on.', agent)).toEqual({ kind: 'completed' })
    }
  })
})
