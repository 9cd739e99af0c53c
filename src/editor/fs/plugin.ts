/**
 * The provider of `ctx.disk` in the editor: the workspace's files under an overlay of unsaved buffers.
 * The extension runs beside the files, so contents go straight to the disk: `workspace.fs` cannot write atomically,
 * and each of its calls waits for the window, which may be a network away.
 */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { localDisk } from '../../capabilities/fs/local-disk.ts'
import type { Disk } from '../../capabilities/fs/service.ts'
import { codeOf } from '../../base/errors.ts'
import { editorBuffers } from './buffers.ts'
import { mendEncodingOnSave } from './reload.ts'

export const name = 'disk-vscode'

export function apply(ctx: Context): void {
  const disk: Disk = { ...localDisk, buffers: editorBuffers, remove }
  ctx.provide('disk', disk)
  ctx.effect(() => {
    const listener = mendEncodingOnSave()
    return () => {
      listener.dispose()
    }
  })
}

async function remove(path: string): Promise<void> {
  try {
    await vscode.workspace.fs.delete(vscode.Uri.file(path))
  } catch (error) {
    if (codeOf(error) !== 'FileNotFound') throw error
  }
}
