/** Turns a session's rights, one command's grants and what is to be seen into that command's layout. */
import { dirname, join } from 'node:path/posix'
import { statOf } from '../../base/disk.ts'
import { under } from '../paths.ts'
import type { Repository } from '../repository.ts'
import type { Caches } from './caches.ts'
import { Layout, TEMP_FOLDERS, type Mount } from './layout.ts'
import { realOf } from './scan.ts'
import type { View } from './visibility.ts'

export interface Arrangement {
  readonly view: View
  readonly temp: string
  /** Whether the temporary folder can take the place of /tmp. */
  readonly replacesTmp: boolean
  readonly caches: Caches
  readonly writable: readonly string[]
  /** The repositories outside the workspace that its checkout belongs to. */
  readonly repositories: readonly Repository[]
  /** Shown even where they lie in a masked folder. */
  readonly shown: readonly string[]
  /** Read-only even where they lie in a writable folder. */
  readonly readOnly: readonly string[]
  readonly secrets: readonly string[]
  /** What is shown in place of a file of settings that holds a password. */
  readonly copies: ReadonlyMap<string, string>
  /** A file that nobody can open. */
  readonly mask: string
}

const outerFirst = (paths: Iterable<string>): string[] => [...paths].sort((a, b) => a.length - b.length)
const isReal = (path: string): boolean => realOf(path) === path

export function arrange(given: Arrangement): Layout {
  const { view, temp, caches, repositories } = given
  const layout = new Layout()
  const own = repositories.map(repository => repository.own).filter(isReal)
  const common = repositories.map(repository => repository.common).filter(isReal)
  const writable = [temp, ...given.writable, ...own]
  const openAll = (mounts: readonly Mount[]): void => {
    for (const mount of mounts) if (!layout.writes(mount.path)) layout.add(mount)
  }
  const open = (paths: readonly string[]): void => openAll(outerFirst(paths).map(path => ({ path, rights: 'write' })))
  const show = (paths: Iterable<string>): void => {
    for (const path of outerFirst(paths))
      if (!layout.shows(path) && isReachable(path)) layout.add({ path, rights: 'read' })
  }

  if (given.replacesTmp) for (const path of TEMP_FOLDERS) layout.add({ path, rights: 'write', source: temp })
  // Even the whole disk comes without the folder in which other programs keep their sockets.
  if (view.paths.has('/') || writable.includes('/')) layout.add({ path: '/run', rights: 'masked' })
  open([...writable, ...common])
  openAll(caches.mounts)
  show(view.paths)
  for (const [path, to] of [...view.links, ...caches.links]) layout.links.set(path, to)

  const secrets = given.secrets.filter(
    path =>
      !under(
        given.shown.filter(shown => given.secrets.includes(shown)),
        path,
      ),
  )
  const folders = secrets.filter(path => statOf(path)?.isDirectory())
  for (const path of outerFirst(folders))
    if (layout.shows(path) && isReachable(path)) layout.add({ path, rights: 'masked' })
  for (const path of [...given.readOnly, ...repositories.flatMap(ofOtherCheckouts)])
    if (layout.writes(path) && isReal(path)) layout.add({ path, rights: 'read' })
  open(writable.filter(path => !given.readOnly.includes(path)))
  openAll(caches.mounts.filter(({ path }) => !layout.shows(path)))
  show(given.shown)
  for (const path of own.map(folder => join(folder, 'gitdir')).filter(isReal)) layout.add({ path, rights: 'read' })

  for (const path of new Set([...secrets, ...given.copies.keys()])) {
    if (folders.includes(path) || !layout.shows(path) || !statOf(path) || !isReachable(path)) continue
    const copy = given.copies.get(path)
    layout.add(copy ? { path, rights: 'read', source: copy } : { path, rights: 'masked', source: given.mask })
  }
  return layout
}

/** Root sees into other users' folders, but not from inside the sandbox, where a mount below one would fail. */
function isReachable(path: string): boolean {
  if (process.getuid?.() !== 0 || path === '/') return true
  const { uid = 0, gid = 0, mode = 0 } = statOf(dirname(path)) ?? {}
  const canEnter = uid === 0 || (mode & (gid === 0 ? 0o010 : 0o001)) !== 0
  return canEnter && isReachable(dirname(path))
}

/** A linked worktree needs the shared folder itself, since git takes a lock there to end a rebase, but not these. */
function ofOtherCheckouts({ own, common }: Repository): string[] {
  return own === common ? [] : ['HEAD', 'index', 'worktrees', 'modules'].map(name => join(common, name))
}
