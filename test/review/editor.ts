/** A window without a browser: real files, unsaved text in memory, and the calls that the editor makes when the user acts. */
import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { localDisk } from '../../src/capabilities/fs/local-disk.ts'
import type { Buffers } from '../../src/capabilities/fs/service.ts'
import { noteRenames } from '../../src/review/renames.ts'
import type { AppOptions } from '../support/app.ts'
import { bootReview } from './support.ts'

/** `unsaved` is the text of each buffer by its path. Pass an earlier window's to reload it. */
export async function openWindow({
  unsaved = new Map(),
  ...options
}: AppOptions & { unsaved?: Map<string, string> } = {}) {
  const buffers: Buffers = {
    visible: () => [],
    encodingOf: () => undefined,
    unsaved: () =>
      [...unsaved.keys()].map(path => ({
        path,
        encoding: 'utf8',
        bom: false,
        text: () => unsaved.get(path),
        async replace(before, after) {
          if (unsaved.get(path) !== before) return false
          unsaved.set(path, after)
          return true
        },
      })),
  }
  const app = await bootReview({
    ...options,
    patches: ['disk', 'session-title-llm'].map(id => ({ id, disabled: true })),
    services: { disk: { ...localDisk, buffers } },
  })
  const { path, review } = app
  const onDisk = (name: string) => app.bytes(name)?.toString()
  return {
    ...app,
    unsaved,
    onDisk,
    inBuffer: (name: string) => unsaved.get(path(name)),
    shown: (name: string) => unsaved.get(path(name)) ?? onDisk(name),
    async type(name: string, change: (text: string) => string) {
      unsaved.set(path(name), change(unsaved.get(path(name)) ?? readFileSync(path(name), 'utf8')))
      await review.refresh(path(name))
    },
    async saveBuffer(name: string) {
      writeFileSync(path(name), unsaved.get(path(name)))
      unsaved.delete(path(name))
      await review.refresh(path(name))
    },
    async revert(name: string) {
      unsaved.delete(path(name))
      await review.refresh(path(name))
    },
    async rename(name: string, newName: string) {
      const [from, to] = [path(name), path(newName)]
      renameSync(from, to)
      if (unsaved.has(from)) unsaved.set(to, unsaved.get(from))
      unsaved.delete(from)
      noteRenames(app.scratch.home, [{ from, to }])
      await review.moved(from, to)
    },
  }
}
export type Window = Awaited<ReturnType<typeof openWindow>>
