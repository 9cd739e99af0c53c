/** Finds the file that a link in the transcript means. `paths` are the ways to read it, the longest first, since a name may hold spaces. */
import { isAbsolute, resolve } from 'node:path'
import * as vscode from 'vscode'
import { contains } from '../../capabilities/fs/service.ts'
import type { View } from '../../client/view.ts'

const MOST_MATCHES = 50

const rootsOf = ({ ctx, cwd }: View): string[] => [...new Set([...(cwd ? [cwd] : []), ...ctx.app.roots()])]

async function firstThatExists({ ctx }: View, files: readonly string[]): Promise<string | undefined> {
  const stats = await Promise.all(files.map(file => ctx.fs.stat(file).catch(() => undefined)))
  return files.find((_, at) => stats[at])
}

/** No click is behind this, so it looks at nothing outside the workspace. */
export async function longestPath(view: View, paths: readonly string[]): Promise<string | undefined> {
  const inside = paths
    .flatMap(path => rootsOf(view).map(root => ({ path, root, file: resolve(root, path) })))
    .filter(({ root, file }) => contains(root, file))
  const files = inside.map(({ file }) => file)
  const found = await firstThatExists(view, files)
  return inside.find(({ file }) => file === found)?.path
}

/** Undefined if the user was asked which, and chose none. */
export async function findFile(view: View, paths: readonly string[]): Promise<vscode.Uri | undefined> {
  const files = paths.flatMap(path => (isAbsolute(path) ? [path] : rootsOf(view).map(root => resolve(root, path))))
  const exact = await firstThatExists(view, files)
  if (exact) return vscode.Uri.file(exact)
  const found = await byEnding(paths.filter(path => !isAbsolute(path)).map(path => path.replaceAll('\\', '/')))
  if (!found.length) throw new Error(vscode.l10n.t('{0} was not found.', paths.at(-1) ?? ''))
  if (found.length === 1) return found[0]
  const choices = found.map(uri => ({ label: vscode.workspace.asRelativePath(uri), uri }))
  return (await vscode.window.showQuickPick(choices))?.uri
}

/** Models often give only the end of a path. */
async function byEnding(endings: readonly string[]): Promise<vscode.Uri[]> {
  if (!endings.length) return []
  const found = await vscode.workspace.findFiles(
    `{${endings.map(ending => `**/${ending.replace(/[[\]{}*,]/g, '?')}`).join(',')}}`,
    '**/node_modules/**',
    MOST_MATCHES,
  )
  return endings.map(ending => found.filter(({ path }) => path.endsWith(`/${ending}`))).find(uris => uris.length) ?? []
}
