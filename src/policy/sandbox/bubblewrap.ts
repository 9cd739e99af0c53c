/** The Linux runner. Each command gets its own mounts and processes, inside the namespaces of its session's keeper. */
import { dirname } from 'node:path/posix'
import { contains } from '../../capabilities/fs/service.ts'
import { tempEntry, TEMP_FOLDERS, type Launch, type Layout, type Mount, type Runner } from './layout.ts'

export function bubblewrap(bwrap: string, nsenter: string): Runner {
  const enter = (pid: number): string[] => [
    nsenter,
    '--target',
    String(pid),
    '--user',
    '--mount',
    '--preserve-credentials',
  ]
  const identity = ['--uid', String(process.getuid?.()), '--gid', String(process.getgid?.())]
  return {
    name: 'bubblewrap',
    // The keeper is root in its own user namespace, so that it can mount layers over the caches.
    keeperArgv: peer => [
      ...(peer ? [...enter(peer), bwrap] : [bwrap, '--unshare-user', '--uid', '0', '--gid', '0']),
      ...['--unshare-net', '--cap-add', 'ALL', '--dev-bind', '/', '/', '--'],
    ],
    argv: launch => [
      ...(launch.keeperPid ? [...enter(launch.keeperPid), ...(launch.network ? [] : ['--net'])] : []),
      // No --new-session: the process has no terminal to take over, and must stay in the group by which it is killed.
      ...[bwrap, '--unshare-user', ...identity, '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL'],
      ...pins(launch.layout),
      ...mounts(launch),
      ...['--chdir', launch.cwd, '--'],
    ],
  }
}

/** A mount point cannot be renamed, even once a later mount has covered it. So these pin folders and leave no seam. */
function pins(layout: Layout): string[] {
  const pinned = layout.pinnedFolders()
  const holders = layout
    .inOrder()
    .filter(({ path }) => layout.writes(path) && pinned.some(inner => contains(path, inner)))
  return [...holders.flatMap(({ path }) => ['--bind', path, path]), ...pinned.flatMap(folder => ['--tmpfs', folder])]
}

/** The root starts empty. */
function mounts({ layout, cwd, home }: Launch): string[] {
  const isMissing = (path: string): boolean => !layout.shows(path)
  const links = [...layout.links].filter(([path]) => isMissing(path) && tempEntry(path) !== path)
  const folders = [home, cwd].filter(isMissing)
  // Without these, the folders on the way to a workspace in /tmp would be the session's own, and writable.
  const ways = [...layout.mounts.keys(), ...folders, ...links.map(([path]) => dirname(path))]
    .flatMap(path => tempEntry(path) ?? [])
    .filter(entry => TEMP_FOLDERS.includes(layout.mountOf(entry)?.path ?? ''))
  const all: Mount[] = [...layout.inOrder(), ...[...new Set(ways)].map(path => ({ path, rights: 'masked' as const }))]
  const steps = [
    ...all.map(mount => ({ path: mount.path, args: mountArgs(mount) })),
    ...links.map(([path, to]) => ({ path, args: ['--symlink', to, path] })),
    ...folders.map(path => ({ path, args: ['--dir', path] })),
    { path: '/dev', args: ['--dev', '/dev'] },
    { path: '/proc', args: ['--proc', '/proc'] },
  ]
  const empty = all.filter(({ rights, source }) => rights === 'masked' && !source).map(({ path }) => path)
  return [
    ...steps.sort((a, b) => a.path.length - b.path.length).flatMap(({ args }) => args),
    ...[...empty, ...(layout.writes('/') ? [] : ['/'])].flatMap(path => ['--remount-ro', path]),
  ]
}

function mountArgs({ path, rights, source }: Mount): string[] {
  if (rights === 'write') return ['--bind', source ?? path, path]
  if (rights === 'masked' && !source) return ['--tmpfs', path]
  return ['--ro-bind-try', source ?? path, path]
}
