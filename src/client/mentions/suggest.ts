/** What `@` offers. */
import { basename, dirname, join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import fuzzysort from 'fuzzysort'
import { translatable } from '../../base/phrase.ts'
import { within } from '../../base/waiting.ts'
import type {} from '../../history/feed/service.ts'
import type { Mention } from '../../view/protocol.ts'
import { workspaceName, type MentionContext } from './chips.ts'
import { chipOfWord } from './typed.ts'

const FILES = 10
const OTHERS = 4
const SESSIONS_SEARCHED = 200
const LISTING_LIFE_MS = 10_000
/** Paths do not wait for a slow language server or a long history. */
const PATIENCE_MS = 400

interface Entry {
  readonly path: string
  readonly label: string
  readonly kind: 'file' | 'folder'
}

let listing: { readonly key: string; readonly entries: Promise<Entry[]> } | undefined

export async function suggest(context: MentionContext, query: string): Promise<Mention[]> {
  const { host } = context
  const fixed: Mention[] = [
    { chip: { kind: 'diff', label: 'diff' }, detail: host.word(translatable('Uncommitted changes in Git')) },
  ]
  if (host.editor)
    fixed.unshift({
      chip: { kind: 'problems', label: 'problems' },
      detail: host.word(translatable('Errors and warnings in the workspace')),
    })
  const found = await Promise.all([
    paths(context, query),
    soon(symbols(context, query)),
    soon(sessions(context, query)),
  ])
  return [...fixed.filter(({ chip }) => chip.label.startsWith(query.toLowerCase())), ...found.flat()]
}

async function soon(finding: Promise<Mention[]>): Promise<Mention[]> {
  return (await within(PATIENCE_MS, finding).catch(() => undefined)) ?? []
}

async function paths(context: MentionContext, query: string): Promise<Mention[]> {
  const { ctx, host, cwd } = context
  const open = ctx.app.roots()
  const entries = await entriesOf(ctx, cwd && !open.includes(cwd) ? [cwd] : open)
  let best: Entry[]
  if (query) {
    best = fuzzysort.go(query.replaceAll('\\', '/'), entries, { key: 'label', limit: FILES }).map(({ obj }) => obj)
  } else {
    const openPaths = new Set(host.editor?.openPaths())
    best = [...new Set([...entries.filter(({ path }) => openPaths.has(path)), ...entries.slice(0, FILES)])]
  }
  const named = await typedInFull(context, query)
  if (named) best = [named, ...best.filter(({ path }) => path !== named.path)]
  return best.slice(0, FILES).map(chip => ({ chip, detail: '' }))
}

/** The listing lacks files that are ignored or new, and Enter must not swap such a name for the nearest that it has. */
async function typedInFull(context: MentionContext, query: string): Promise<Entry | undefined> {
  const chip = await chipOfWord(context, query).catch(() => undefined)
  return chip?.kind === 'file' || chip?.kind === 'folder' ? chip : undefined
}

/** One listing serves all the keys of a mention. */
function entriesOf(ctx: Context, roots: readonly string[]): Promise<Entry[]> {
  const key = roots.join('\n')
  if (listing?.key === key) return listing.entries
  const lists = roots.map(root => list(ctx, root, roots.length > 1 ? `${basename(root)}/` : ''))
  listing = { key, entries: Promise.all(lists).then(all => all.flat()) }
  setTimeout(() => {
    listing = undefined
    fuzzysort.cleanup()
  }, LISTING_LIFE_MS).unref()
  return listing.entries
}

async function list(ctx: Context, root: string, prefix: string): Promise<Entry[]> {
  const files = (await ctx.fs.listFiles(root)).sort()
  const folders = new Set<string>()
  for (const file of files)
    for (let folder = dirname(file); folder !== '.' && !folders.has(folder); folder = dirname(folder))
      folders.add(folder)
  return [
    ...files.map((file): Entry => ({ kind: 'file', label: prefix + file, path: join(root, file) })),
    ...[...folders].map((name): Entry => ({ kind: 'folder', label: `${prefix}${name}/`, path: join(root, name) })),
  ]
}

async function symbols({ ctx, host }: MentionContext, query: string): Promise<Mention[]> {
  if (!host.editor || query.length < 2 || query.includes('/')) return []
  const best = fuzzysort.go(query, await host.editor.findSymbols(query), { key: 'name', limit: OTHERS })
  return best.map(({ obj: { name, ...location } }) => ({
    chip: { kind: 'symbol', label: name.replace(/\(\)$/, ''), ...location },
    detail: `${workspaceName(ctx, location.path)}:${location.line}`,
  }))
}

async function sessions({ ctx, host, session }: MentionContext, query: string): Promise<Mention[]> {
  const recent = (await ctx.get('sessionFeed')?.recent({ limit: SESSIONS_SEARCHED })) ?? []
  const matching = recent.filter(
    ({ id, title }) => id !== session?.id && title.toLowerCase().includes(query.toLowerCase()),
  )
  return matching.slice(0, OTHERS).map(({ id, title }) => ({
    chip: { kind: 'session', label: title || id, sessionId: id },
    detail: host.word(translatable('Past session')),
  }))
}
