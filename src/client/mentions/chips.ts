/** Turns what the user pasted, dropped, picked or selected into chips, and names files to the model. */
import { basename, isAbsolute, relative, resolve, sep } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { ReinsError } from '../../base/errors.ts'
import { phrase } from '../../base/phrase.ts'
import { contains } from '../../capabilities/fs/service.ts'
import type {} from '../../context/attachments/service.ts'
import { pathPolicyOf } from '../../policy/path-policy.ts'
import type { Session } from '../../session/session.ts'
import type { Chip } from '../../view/requests.ts'
import type { Host, Problem, Selection } from '../host.ts'

export const IMAGE_NAME = /\.(?:png|jpe?g|webp|gif)$/i
const MAX_TEXT_BYTES = 1 << 20

/** Where a message is being written. It has no session if it will start one. */
export interface MentionContext {
  readonly ctx: Context
  readonly host: Host
  readonly cwd: string | undefined
  readonly session: Session | undefined
}

/** Tools read a relative path in the session's folder, so a file in any other has its whole path. */
export function nameIn(cwd: string | undefined, path: string): string {
  if (cwd === undefined || !isAbsolute(path) || !contains(cwd, path)) return path
  return relative(cwd, path).replaceAll(sep, '/') || path
}

/** A file's name in the workspace folder that holds it. */
export function workspaceName({ app }: Context, path: string): string {
  const root = app.roots().find(folder => contains(folder, path))
  return nameIn(root, path)
}

/** Gives a test of whether a file may hold secrets. Such a file is attached only if the user picks it. */
export async function secretTest({ ctx, session }: MentionContext): Promise<(path: string) => boolean> {
  const policy = await pathPolicyOf(session, ctx.app, ctx.fs)
  return path => policy.isSecret(path)
}

export async function chipOfBytes(ctx: Context, name: string, bytes: Uint8Array, isImage: boolean): Promise<Chip> {
  const attachments = ctx.get('attachments')
  if (isImage && attachments) return { kind: 'image', label: name, image: await attachments.saveImage(bytes, name) }
  if (bytes.length > MAX_TEXT_BYTES)
    throw new ReinsError(
      'ATTACH_FAILED',
      phrase('{0} is over 1 MB. Put it in the workspace and name it in your message.', name),
    )
  const { text } = await ctx.fs.decode(resolve(name), bytes).catch(() => {
    throw new ReinsError('ATTACH_FAILED', phrase('{0} is neither text nor a PNG, JPEG, WebP or GIF image.', name))
  })
  return { kind: 'text', label: name, text }
}

export async function chipOfPath(ctx: Context, path: string): Promise<Chip> {
  const label = workspaceName(ctx, path)
  const stat = await ctx.fs.stat(path)
  if (!stat) throw new ReinsError('ATTACH_FAILED', phrase('{0} was not found.', label))
  if (stat.kind === 'directory') return { kind: 'folder', label: `${label}/`, path }
  if (IMAGE_NAME.test(path)) return chipOfBytes(ctx, basename(path), await ctx.fs.readBytes(path), true)
  return { kind: 'file', label, path }
}

export function linesLabel({ line, endLine }: Selection): string {
  return line === endLine ? `${line}` : `${line}-${endLine}`
}

export function chipOfSelection(cwd: string | undefined, selection: Selection): Extract<Chip, { kind: 'text' }> {
  return { kind: 'text', label: `${nameIn(cwd, selection.path)}:${linesLabel(selection)}`, text: selection.text() }
}

/** What goes with a prompt unless the user removes it, so never a part of a file that may hold secrets. */
export async function currentSelection(context: MentionContext): Promise<Selection | undefined> {
  const selection = context.host.editor?.selection()
  if (!selection) return undefined
  const { path } = selection
  if (!isAbsolute(path)) return selection
  const [isSecret, real] = await Promise.all([secretTest(context), context.ctx.fs.realPath(path).catch(() => path)])
  return isSecret(path) || isSecret(real) ? undefined : selection
}

export function describeProblems(cwd: string | undefined, problems: readonly Problem[]): string {
  const lines = problems.map(({ path, line, column, severity, source, message }) => {
    const kind = source ? `${severity} (${source})` : severity
    return `${nameIn(cwd, path)}:${line}:${column} ${kind}: ${message}`
  })
  return lines.join('\n')
}
