/** Requests that turn what was pasted, dropped or picked into chips. */
import { basename } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../../context/attachments/service.ts'
import type { Chip } from '../../../view/requests.ts'
import type { Handlers } from './handlers.ts'

const IMAGE_NAME = /\.(?:png|jpe?g|webp|gif)$/i
const MAX_TEXT_BYTES = 1 << 20

async function chipOfBytes(ctx: Context, name: string, bytes: Uint8Array, isImage: boolean): Promise<Chip> {
  const attachments = ctx.get('attachments')
  if (isImage && attachments) return { kind: 'image', label: name, image: await attachments.saveImage(bytes, name) }
  if (bytes.length > MAX_TEXT_BYTES)
    throw new Error(vscode.l10n.t('{0} is over 1 MB. Put it in the workspace and name it in your message.', name))
  const text = await vscode.workspace.decode(bytes).then(undefined, () => {
    throw new Error(vscode.l10n.t('{0} is neither text nor a PNG, JPEG, WebP or GIF image.', name))
  })
  return { kind: 'text', label: name, text }
}

async function chipOfUri(ctx: Context, uri: vscode.Uri): Promise<Chip> {
  const label = vscode.workspace.asRelativePath(uri, false)
  if ((await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory)
    return { kind: 'folder', label: `${label}/`, path: uri.fsPath }
  return IMAGE_NAME.test(uri.path)
    ? chipOfBytes(ctx, basename(uri.path), await vscode.workspace.fs.readFile(uri), true)
    : { kind: 'file', label, path: uri.fsPath }
}

export function chipsOfUris(ctx: Context, uris: readonly vscode.Uri[]): Promise<Chip[]> {
  return Promise.all(uris.map(uri => chipOfUri(ctx, uri)))
}

export const attachingHandlers = {
  attachBytes: ({ ctx }, { name, mediaType, base64 }) =>
    chipOfBytes(ctx, name, Buffer.from(base64, 'base64'), /^image\/(?!svg)/.test(mediaType)),
  // The workbench names the files of a remote window by its own scheme.
  attachUris: ({ ctx }, { uris }) =>
    chipsOfUris(
      ctx,
      uris
        .map(text => vscode.Uri.parse(text))
        .flatMap(uri =>
          uri.scheme === 'file' ? uri : uri.scheme === 'vscode-remote' ? vscode.Uri.file(uri.path) : [],
        ),
    ),
} satisfies Partial<Handlers>
