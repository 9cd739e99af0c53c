/** The provider of `ctx.disk` in the editor: `workspace.fs` under an overlay of unsaved buffers. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { editorBuffers } from './buffers.ts'
import { workspaceDisk } from './disk.ts'
import { MergedWrites } from './merged-writes.ts'
import { mendEncodingOnSave } from './reload.ts'

export const name = 'disk-vscode'

export function apply(ctx: Context): void {
  ctx.provide('disk', { ...workspaceDisk, buffers: editorBuffers })
  const merged = new MergedWrites()
  ctx.on('fs/merged', (path, mtimeMs) => merged.note(path, mtimeMs))
  ctx.effect(() => {
    const listeners = vscode.Disposable.from(
      mendEncodingOnSave(),
      merged.follow(),
      vscode.workspace.onDidSaveTextDocument(({ fileName }) => ctx.parallel('fs/saved', fileName)),
    )
    return () => void listeners.dispose()
  })
}
