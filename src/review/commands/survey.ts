/** What a snapshot needs beside Git and the file listing: permissions, which Git does not keep, and links, which are not listed. */
import { lstatSync, readdirSync, type Stats } from 'node:fs'
import { join, posix } from 'node:path'
import { setImmediate } from 'node:timers/promises'

const USUAL_MODE = 0o644
/** Change times are compared to the second, so what changed this lately can change again unnoticed. */
const SETTLE_MS = 2000
const LOOKS_PER_TICK = 2000

interface Folder {
  readonly mode: number
  readonly links: readonly string[]
  readonly settledAt: number | undefined
}

/** The permissions at one moment. Names are relative, with `/`. */
export interface Permissions {
  /** Of the files that do not have the usual mode. */
  readonly files: ReadonlyMap<string, number>
  readonly folders: ReadonlyMap<string, Folder>
}

export const modeIn = ({ files }: Permissions, name: string): number => files.get(name) ?? USUAL_MODE

/** The mode to bring a deleted file back with. Folders that went with it come back open, so the file takes over what they kept out. */
export function modeOfDeleted(before: Permissions, name: string, exists: (folder: string) => boolean): number {
  let mode = modeIn(before, name)
  for (let folder = posix.dirname(name); folder !== '.' && !exists(folder); folder = posix.dirname(folder)) {
    const access = before.folders.get(folder)?.mode ?? 0o777
    mode &= ~((access & 0o010 ? 0 : 0o070) | (access & 0o001 ? 0 : 0o007))
  }
  return mode
}

export function namesWithOtherMode(before: Permissions, after: Permissions): string[] {
  if (before.files === after.files) return []
  return [...new Set([...before.files.keys(), ...after.files.keys()])].filter(
    name => modeIn(before, name) !== modeIn(after, name),
  )
}

/** Calls a blocking `look` for each item, and lets other work run in between. */
export async function lookAtEach<T>(items: Iterable<T>, look: (item: T) => void): Promise<void> {
  let count = 0
  for (const item of items) {
    if (++count % LOOKS_PER_TICK === 0) await setImmediate()
    look(item)
  }
}

export class Survey {
  private readonly root: string
  private folders = new Map<string, Folder>()
  private readonly modes = new Map<string, number>()
  /** A copy of `modes` that snapshots share until one changes. */
  private copy: ReadonlyMap<string, number> | undefined
  private readonly unsettled = new Set<string>()

  constructor(root: string) {
    this.root = root
  }

  /** The links in the folders that hold these files. A folder is read again only if it has changed. */
  async linksAmong(files: readonly string[]): Promise<string[]> {
    const names = new Set(['.'])
    let last = '.'
    for (const file of files) {
      // A listing gives the files of a folder together.
      if (file.lastIndexOf('/') === last.length && file.startsWith(last)) continue
      for (let name = (last = posix.dirname(file)); !names.has(name); name = posix.dirname(name)) names.add(name)
    }
    const folders = new Map<string, Folder>()
    await lookAtEach(names, name => {
      try {
        // With the slash, a root that is itself a link is followed.
        const path = join(this.root, name, '/')
        const stats = lstatSync(path)
        const known = this.folders.get(name)
        if (known?.settledAt === stats.ctimeMs) return void folders.set(name, known)
        const links = readdirSync(path, { withFileTypes: true })
          .filter(entry => entry.isSymbolicLink())
          .map(entry => posix.join(name, entry.name))
        folders.set(name, { mode: stats.mode, links, settledAt: isSettled(stats) ? stats.ctimeMs : undefined })
      } catch {
        // It has gone since the listing.
      }
    })
    this.folders = folders
    return [...folders.values()].flatMap(({ links }) => links)
  }

  /** `changed` are the files that may have another mode than when they were last looked at. */
  async permissions(changed: Iterable<string>): Promise<Permissions> {
    await lookAtEach(new Set([...changed, ...this.unsettled]), name => {
      const stats = statOf(join(this.root, name))
      const mode = stats?.isFile() ? stats.mode & 0o7777 : USUAL_MODE
      if (stats && !isSettled(stats)) this.unsettled.add(name)
      else this.unsettled.delete(name)
      if (mode === (this.modes.get(name) ?? USUAL_MODE)) return
      this.copy = undefined
      if (mode === USUAL_MODE) this.modes.delete(name)
      else this.modes.set(name, mode)
    })
    return { files: (this.copy ??= new Map(this.modes)), folders: this.folders }
  }
}

const isSettled = ({ ctimeMs }: Stats): boolean => Date.now() - ctimeMs > SETTLE_MS

/** Links are not followed. Undefined for what is missing or out of reach. */
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}
