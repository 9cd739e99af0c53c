/** What one command may see and change, in terms that every runner can enforce. All paths are real. */
import { dirname } from 'node:path/posix'
import { contains } from '../../capabilities/fs/service.ts'

/** A `masked` file cannot be opened, and a masked folder is empty. */
export type Rights = 'read' | 'write' | 'masked'

export interface Mount {
  readonly path: string
  readonly rights: Rights
  /** What is shown there in place of the path itself. Every masked file has one. */
  readonly source?: string
}

/** Nothing is there unless a mount holds it, and the innermost mount decides. */
export class Layout {
  readonly mounts = new Map<string, Mount>()
  /** The links by which visible paths are reached, and where each leads. */
  readonly links = new Map<string, string>()

  add(mount: Mount): void {
    this.mounts.set(mount.path, mount)
  }

  mountOf(path: string): Mount | undefined {
    const mount = this.mounts.get(path)
    return mount || path === '/' ? mount : this.mountOf(dirname(path))
  }

  /** Whether the machine's own file at this path can be read, or a layer over it. */
  shows(path: string): boolean {
    const mount = this.mountOf(path)
    return mount !== undefined && mount.rights !== 'masked' && !TEMP_FOLDERS.includes(mount.path)
  }

  /** Whether a write to this path reaches the machine's own file. */
  writes(path: string): boolean {
    const mount = this.mountOf(path)
    return mount?.rights === 'write' && mount.source === undefined
  }

  /** Outer folders first. */
  inOrder(): Mount[] {
    return [...this.mounts.values()].sort((a, b) => a.path.length - b.path.length)
  }

  /** The folders that must not be renamed, deepest first: moving one would carry a file out from under its mount. */
  pinnedFolders(): string[] {
    const pinned = new Set<string>()
    for (const { path, rights } of this.mounts.values()) {
      if (rights === 'write') continue
      for (let folder = dirname(path); this.writes(folder) && !this.mounts.has(folder); folder = dirname(folder))
        pinned.add(folder)
    }
    return [...pinned].sort((a, b) => b.length - a.length)
  }

  /** Whether a folder that is not shown itself holds something that is. */
  showsPartOf(folder: string): boolean {
    return [...this.mounts.keys(), ...this.links.keys()].some(path => contains(folder, path))
  }
}

/** On Linux, commands get the session's own folder for each. */
export const TEMP_FOLDERS: readonly string[] = ['/tmp', '/var/tmp']

/** The entry of the machine's own /tmp that holds a path. */
export function tempEntry(path: string): string | undefined {
  return /^(?:\/var)?\/tmp\/[^/]+/.exec(path)?.[0]
}

export interface Launch {
  readonly layout: Layout
  readonly cwd: string
  readonly home: string
  readonly temp: string
  /** The machine's own network, in place of the session's. */
  readonly network: boolean
  /** The process whose namespaces the command joins. */
  readonly keeperPid: number | undefined
}

export interface Runner {
  readonly name: 'bubblewrap' | 'seatbelt'
  /** Goes before a session's keeper, where there are namespaces to keep. `peer` is a keeper whose mounts it is to share. */
  keeperArgv?(peer?: number): string[]
  /** Goes before a command. */
  argv(launch: Launch): string[]
}
