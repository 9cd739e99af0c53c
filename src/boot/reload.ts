/** Live reload: brings the running tree in line with the configuration files, or leaves it as it was. */
import { unwatchFile, watchFile } from 'node:fs'
import { isAbsolute } from 'node:path'
import type { Fiber } from '@deepseek-ai/cordis'
import type { Agent } from '../agent/service.ts'
import { catalogueOf, closeSessions, compose, type Booted, type BootOptions } from './boot.ts'
import { manifestOf, userPatchFiles } from './profile.ts'
import type { ComposedRow } from './rows.ts'
import { loadRows, type LoadedRow } from './tree.ts'

const POLL_MS = 500

export interface ReloadListener {
  /** With the ids of the rows that were added, removed or restarted. */
  reloaded(ids: readonly string[]): void
  failed(error: unknown): void
}

/** Watches the files behind the tree until it is disposed. `readOptions` reads the profile afresh. */
export function watchConfiguration(
  booted: Booted,
  options: BootOptions,
  readOptions: () => Promise<BootOptions>,
  listener: ReloadListener,
): void {
  const watched = new Set<string>()
  let queue = Promise.resolve()

  // Polling sees files that do not exist yet, and those that an editor replaces rather than rewrites.
  const watch = (paths: Iterable<string>): void => {
    for (const path of paths) {
      if (booted.isStopping() || watched.has(path)) continue
      watched.add(path)
      watchFile(path, { interval: POLL_MS, persistent: false }, onChange)
    }
  }
  const watchSources = ({ app, bundles, patchFiles = [] }: BootOptions): void => {
    watch([
      manifestOf(app),
      ...userPatchFiles(app),
      ...patchFiles,
      ...bundles.flatMap(({ layer }) => layer.file?.path ?? []),
    ])
  }

  async function reload(): Promise<void> {
    const next = await readOptions()
    watchSources(next)
    listener.reloaded(await reloadTree(booted, next, watch))
  }
  function onChange(now: { mtimeMs: number }, before: { mtimeMs: number }): void {
    if (now.mtimeMs || before.mtimeMs)
      queue = queue.then(reload).catch((error: unknown) => {
        if (!booted.isStopping()) listener.failed(error)
      })
  }

  watchSources(options)
  watch(filesOf([...booted.tree.fibers.keys()]))
  booted.ctx.on('app/shutdown', () => {
    for (const path of watched) unwatchFile(path, onChange)
  })
}

/** Resolves to the ids of the rows that changed. `onFiles` hears of the plugins' files, also when the reload then fails. */
export async function reloadTree(
  booted: Booted,
  options: BootOptions,
  onFiles?: (paths: string[]) => void,
): Promise<string[]> {
  const composed = await compose(options)
  onFiles?.(composed.flatMap(({ row: { name } }) => (name && isAbsolute(name) ? name : [])))
  const rows = await loadRows(composed, catalogueOf(options))
  onFiles?.(filesOf(rows))
  // No turn has its plugins changed under it.
  const findBusy = (): Agent | undefined =>
    booted.ctx
      .get('agents')
      ?.list()
      .find(({ status }) => status === 'running')
  for (let busy = findBusy(); busy; busy = findBusy()) await busy.whenIdle()
  return booted.isStopping() ? [] : swap(booted, rows, composed)
}

function filesOf(rows: readonly LoadedRow[]): string[] {
  return rows.flatMap(({ files }) => [...(files?.keys() ?? [])])
}

async function swap(
  { ctx, tree }: Booted,
  rows: readonly LoadedRow[],
  composition: readonly ComposedRow[],
): Promise<string[]> {
  const without = (all: readonly LoadedRow[], others: readonly LoadedRow[]): LoadedRow[] => {
    const known = new Set(others.map(signature))
    return all.filter(loaded => !known.has(signature(loaded)))
  }
  const running = [...tree.fibers.keys()]
  const [gone, added] = [without(running, rows), without(rows, running)]
  // Whatever uses a service restarts with it, and would forget the live sessions. They are saved, and reopen on their next use.
  if (gone.some(loaded => providesService(tree.fibers.get(loaded)))) await closeSessions(ctx)
  await tree.unmount(gone)
  try {
    await tree.mount(added, composition)
  } catch (error) {
    await tree.unmount(added)
    await tree.mount(gone)
    throw error
  }
  return [...new Set([...gone, ...added].map(({ row }) => row.id))]
}

function signature({ row: { id, name, config }, inject, realms, files = new Map() }: LoadedRow): string {
  return JSON.stringify([id, name, config, inject, realms, [...files]])
}

function providesService(fiber: Fiber | undefined): boolean {
  return Object.values(fiber?.store ?? {}).some(service => service.fiber.uid === fiber?.uid)
}
