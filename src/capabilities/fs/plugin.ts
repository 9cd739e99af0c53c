/** Provides `ctx.fs` over whichever disk is mounted. Its text logic loads on first use. */
import type { Context } from '@deepseek-ai/cordis'
import { once } from '../../base/lazy.ts'
import { KeyedQueue } from '../../base/queue.ts'
import type {} from '../../policy/redaction/service.ts'
import type { FileEdit, FileSystem } from './service.ts'

export const name = 'fs'
export const inject = ['disk']

export function apply(ctx: Context): void {
  const { disk } = ctx
  const changing = new KeyedQueue()
  const texts = once(async () => new (await import('./text-files.ts')).TextFiles(disk))
  const keepSecrets = (edit: FileEdit): FileEdit => ctx.get('redaction')?.keepSecrets(edit) ?? edit
  const fs: FileSystem = {
    resolve: (path, cwd) => disk.resolve(path, cwd),
    locate(given, session) {
      const path = disk.resolve(given, session.header.cwd)
      const isTemporary = /^(?:\/var)?\/tmp\//.test(given)
      return (isTemporary ? ctx.bail('fs/locate', path, session) : undefined) ?? path
    },
    realPath: path => disk.realPath(path),
    stat: path => disk.stat(path),
    listDir: path => disk.listDir(path),
    readBytes: path => disk.readBytes(path),
    writeBytes: (path, bytes, mode) => disk.writeBytes(path, bytes, mode),
    remove: path => disk.remove(path),
    unsavedPaths: () => disk.buffers?.unsaved().map(({ path }) => path) ?? [],
    readText: async (path, encoding) => (await texts()).read(path, encoding),
    writeText: async (path, text, intent) => (await texts()).update(path, () => text, intent),
    editText: async (path, edit, intent) => (await texts()).edit(path, edit, intent),
    decode: async (path, bytes) => (await texts()).decode(path, bytes),
    encode: async (path, text, like) => (await texts()).encode(path, text, like),
    listFiles: async (folder, options) =>
      (await import('./ripgrep.ts')).listFiles(ctx.get('subprocess'), folder, options),
    preview: async edit => (await import('./change.ts')).preview(fs, keepSecrets(edit)),
    change: async (exec, edits) =>
      (await import('./change.ts')).changeFiles(fs, changing, exec, edits.map(keepSecrets)),
  }
  ctx.provide('fs', fs)
}
