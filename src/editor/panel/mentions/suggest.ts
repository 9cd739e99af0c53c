/** What `@` offers. */
import { basename, dirname, join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import fuzzysort from 'fuzzysort'
import * as vscode from 'vscode'
import type {} from '../../../capabilities/fs/service.ts'
import type {} from '../../../history/feed/service.ts'
import { within } from '../../../base/waiting.ts'
import type { Mention } from '../../../view/protocol.ts'

const FILES = 10
const OTHERS = 4
const LISTING_LIFE_MS = 10_000
/** Paths and sessions do not wait for a slow language server or a long history. */
const PATIENCE_MS = 400

interface Entry {
  readonly path: string
  readonly label: string
  readonly kind: 'file' | 'folder'
}

let listing: { readonly key: string; readonly entries: Promise<Entry[]> } | undefined

export async function suggest(
  ctx: Context,
  query: string,
  cwd: string | undefined,
  sessionId: string | undefined,
): Promise<Mention[]> {
  const soon = (found: Promise<Mention[]>): Promise<Mention[]> =>
    within(PATIENCE_MS, found).then(
      mentions => mentions ?? [],
      () => [],
    )
  const fixed: Mention[] = [
    { chip: { kind: 'problems', label: 'problems' }, detail: vscode.l10n.t('Errors and warnings in the workspace') },
    { chip: { kind: 'diff', label: 'diff' }, detail: vscode.l10n.t('Uncommitted changes in Git') },
  ]
  const found = await Promise.all([paths(ctx, query, cwd), soon(symbols(query)), soon(sessions(ctx, query, sessionId))])
  return [...fixed.filter(({ chip }) => chip.label.startsWith(query.toLowerCase())), ...found.flat()]
}

async function paths(ctx: Context, query: string, cwd: string | undefined): Promise<Mention[]> {
  const open = ctx.app.roots()
  const roots = cwd && !open.includes(cwd) ? [cwd] : open
  const key = roots.join('\n')
  if (listing?.key !== key) {
    listing = {
      key,
      entries: Promise.all(roots.map(root => list(ctx, root, roots.length > 1 ? `${basename(root)}/` : ''))).then(
        lists => lists.flat(),
      ),
    }
    setTimeout(() => {
      listing = undefined
      fuzzysort.cleanup()
    }, LISTING_LIFE_MS).unref()
  }
  const entries = await listing.entries
  const tabs = new Set(
    vscode.window.tabGroups.all
      .flatMap(group => group.tabs)
      .map(({ input }) => input instanceof vscode.TabInputText && input.uri.fsPath),
  )
  const best = query
    ? fuzzysort.go(query.replaceAll('\\', '/'), entries, { key: 'label', limit: FILES }).map(({ obj }) => obj)
    : [...new Set([...entries.filter(({ path }) => tabs.has(path)), ...entries.slice(0, FILES)])].slice(0, FILES)
  return best.map(({ kind, label, path }) => ({ chip: { kind, label, path }, detail: '' }))
}

async function list(ctx: Context, root: string, prefix: string): Promise<Entry[]> {
  const files = (await ctx.fs.listFiles(root)).sort()
  const folders = new Set<string>()
  for (const file of files)
    for (let folder = dirname(file); folder !== '.' && !folders.has(folder); folder = dirname(folder))
      folders.add(folder)
  return [
    ...files.map((file): Entry => ({ kind: 'file', label: prefix + file, path: join(root, file) })),
    ...[...folders].map((folder): Entry => ({
      kind: 'folder',
      label: `${prefix}${folder}/`,
      path: join(root, folder),
    })),
  ]
}

async function symbols(query: string): Promise<Mention[]> {
  if (query.length < 2 || query.includes('/')) return []
  const found = await vscode.commands.executeCommand<vscode.SymbolInformation[]>(
    'vscode.executeWorkspaceSymbolProvider',
    query,
  )
  return fuzzysort
    .go(
      query,
      found.filter(({ location }) => location.uri.scheme === 'file'),
      { key: 'name', limit: OTHERS },
    )
    .map(
      ({
        obj: {
          name,
          location: { uri, range },
        },
      }) => ({
        chip: {
          kind: 'symbol',
          label: name.replace(/\(\)$/, ''),
          path: uri.fsPath,
          line: range.start.line + 1,
          endLine: range.end.line + 1,
        },
        detail: `${vscode.workspace.asRelativePath(uri)}:${range.start.line + 1}`,
      }),
    )
}

async function sessions(ctx: Context, query: string, except: string | undefined): Promise<Mention[]> {
  const all = ((await ctx.get('sessionFeed')?.recent({ limit: 200 })) ?? []).filter(
    ({ id, title }) => id !== except && title.toLowerCase().includes(query.toLowerCase()),
  )
  return all.slice(0, OTHERS).map(({ id, title }) => ({
    chip: { kind: 'session', label: title || id, sessionId: id },
    detail: vscode.l10n.t('Past session'),
  }))
}
