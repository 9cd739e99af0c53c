/** What one command may see and change, in terms that every runner can enforce. All paths are real. */
import { dirname } from 'node:path/posix'
import { contains } from '../../capabilities/fs/service.ts'

/** On Linux, commands get the session's own folder for each. */
export const TEMP_FOLDERS: readonly string[] = ['/tmp', '/var/tmp']

export interface Link {
  readonly path: string
  readonly to: string
}

export interface Layout {
  readonly cwd: string
  readonly home: string
  readonly temp: string
  readonly network: boolean
  /** All that is readable besides what is writable, even where it lies in a masked folder. */
  readonly visible: readonly string[]
  readonly links: readonly Link[]
  readonly writable: readonly string[]
  /** Read-only although they lie in a writable folder. */
  readonly guarded: readonly string[]
  readonly masked: readonly { readonly path: string; readonly folder: boolean }[]
  /** What is shown in place of some of the masked files, where the runner can do that. */
  readonly copies: ReadonlyMap<string, string>
}

export interface Runner {
  readonly name: 'bubblewrap' | 'seatbelt'
  /** Goes before the process that keeps a session's loopback alive. */
  readonly keeperArgv: readonly string[]
  /** Goes before a command. */
  argv(layout: Layout, keeperPid: string): string[]
}

export function under(folders: readonly string[], path: string): boolean {
  return folders.some(folder => contains(folder, path))
}

/** The entry of the machine's own /tmp that holds a path. */
export function tempEntry(path: string): string | undefined {
  return /^(?:\/var)?\/tmp\/[^/]+/.exec(path)?.[0]
}

/** The folders that must not be renamed, deepest first: moving one would carry a secret or a hook out from under its protection. */
export function pinnedFolders({ writable, guarded, masked }: Layout): string[] {
  const pinned = new Set<string>()
  for (const path of [...guarded, ...masked.map(mask => mask.path)]) {
    const top = writable.find(folder => contains(folder, path)) ?? path
    for (let folder = dirname(path); folder.length > top.length; folder = dirname(folder)) pinned.add(folder)
  }
  // These are held in place already.
  for (const path of [...writable, ...guarded]) pinned.delete(path)
  return [...pinned].sort((a, b) => b.length - a.length)
}
