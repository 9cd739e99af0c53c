/** The Linux runner. A session's commands each get their own mounts and processes, and all join the network namespace of its keeper. */
import { dirname } from 'node:path/posix'
import { contains } from '../../capabilities/fs/service.ts'
import { pinnedFolders, TEMP_FOLDERS, tempEntry, under, type Layout, type Runner } from './layout.ts'

export function bubblewrap(bwrap: string, nsenter: string): Runner {
  return {
    name: 'bubblewrap',
    keeperArgv: [bwrap, '--unshare-user', '--unshare-net', '--dev-bind', '/', '/', '--'],
    argv: (layout, keeperPid) => [
      ...(layout.network ? [] : [nsenter, '--target', keeperPid, '--user', '--net', '--preserve-credentials']),
      // No --new-session: the process has no terminal to take over, and must stay in the group by which it is killed.
      bwrap,
      '--unshare-user',
      '--unshare-pid',
      '--unshare-ipc',
      '--cap-drop',
      'ALL',
      ...pins(layout),
      ...mounts(layout),
      '--chdir',
      layout.cwd,
      '--',
    ],
  }
}

/** A mount point cannot be renamed, even once a later mount has covered it. So these pin folders and leave no seam in the workspace. */
function pins(layout: Layout): string[] {
  const pinned = pinnedFolders(layout)
  const holders = layout.writable.filter(folder => pinned.some(path => contains(folder, path)))
  return [...holders.flatMap(folder => ['--bind', folder, folder]), ...pinned.flatMap(folder => ['--tmpfs', folder])]
}

/** The root starts empty. */
function mounts({ cwd, home, temp, visible, links, writable, guarded, masked, copies }: Layout): string[] {
  const real = [temp, ...visible, ...writable]
  // Without these, the folders on the way to a workspace in /tmp would be the session's own, and writable.
  const entries = [...real, home, ...links.map(({ path }) => dirname(path))]
    .flatMap(path => tempEntry(path) ?? [])
    .filter(entry => !real.includes(entry))
  const empty = [
    ...new Set([
      ...entries,
      ...(real.includes('/') ? ['/run'] : []),
      ...masked.flatMap(({ path, folder }) => (folder ? [path] : [])),
    ]),
  ]
  const covers = [...TEMP_FOLDERS, ...empty]
  const isThere = (path: string, among = real): boolean =>
    among.some(
      folder => contains(folder, path) && !covers.some(cover => contains(folder, cover) && contains(cover, path)),
    )
  const mount = (flag: string, source?: string) => (path: string) => ({ path, args: [flag, source ?? path, path] })
  const make = (flag: string) => (path: string) => ({ path, args: [flag, path] })
  const all = [
    ...visible
      .filter(path => !isThere(path, [...writable, ...visible.filter(other => other !== path)]))
      .map(mount('--ro-bind-try')),
    ...TEMP_FOLDERS.map(mount('--bind', temp)),
    ...[temp, ...writable].map(mount('--bind')),
    ...guarded.map(mount('--ro-bind')),
    ...empty.map(make('--tmpfs')),
    ...masked.flatMap(({ path, folder }) =>
      folder ? [] : [mount('--ro-bind', copies.get(path) ?? '/dev/null')(path)],
    ),
    ...links
      .filter(({ path }) => !isThere(path) && tempEntry(path) !== path)
      .map(({ path, to }) => mount('--symlink', to)(path)),
    ...[home, cwd].filter(path => !isThere(path)).map(make('--dir')),
    make('--dev')('/dev'),
    make('--proc')('/proc'),
  ]
  // Outer folders first, so that the innermost word on a path is the one that holds.
  return [
    ...all.sort((a, b) => a.path.length - b.path.length).flatMap(({ args }) => args),
    ...[...empty, ...(under(writable, '/') ? [] : ['/'])].flatMap(path => ['--remount-ro', path]),
  ]
}
