import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { keepLogRootsKnown } from '../../src/editor/tree/log-roots.ts'
import { bootApp } from '../storage/support.ts'
import { says } from '../support/app.ts'
import { makeScratch } from '../support/scratch.ts'

test("a window lists the sessions of its editor's other workspaces while the registry is damaged, and records them again when it is lost", async () => {
  const scratch = makeScratch()
  onTestFinished(scratch.remove)
  const windowOn = (name: string) =>
    bootApp({
      scratch,
      model: [says('Done.')],
      app: { storageDir: join(scratch.dir, 'workspaceStorage', name, 'reins') },
    })
  const idsIn = async ({ ctx }) => (await ctx.sessionPersistence.list()).map(({ id }) => id)
  const first = await windowOn('folder')
  await first.send('Hello.')
  await first.ctx.workspaceRegistry.create(scratch.workspace)
  await first.dispose()
  const registry = join(scratch.home, 'storages', 'workspace.json')

  const second = await windowOn('saved-workspace')
  keepLogRootsKnown(second.ctx, second.ctx.app.storageDir)
  await second.ctx.workspaceRegistry.watch()
  writeFileSync(registry, '{"unit":')
  expect(await idsIn(second)).toEqual([first.session.id])
  expect(readFileSync(registry, 'utf8')).toBe('{"unit":')

  rmSync(registry)
  const terminal = await bootApp({ scratch })
  await expect.poll(() => idsIn(terminal)).toEqual([first.session.id])
})
