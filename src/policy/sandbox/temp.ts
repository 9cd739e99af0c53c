/** The temporary folder of a session, which its commands know as /tmp. It lies in the Reins home, and outlasts the process. */
import { mkdirSync, rmdirSync, symlinkSync, unlinkSync, utimesSync } from 'node:fs'
import { basename, dirname, join } from 'node:path/posix'
import { statOf } from '../../base/disk.ts'
import { attempt } from '../../base/errors.ts'
import type { Subprocess } from '../../capabilities/shell/service.ts'
import type { SessionHeader } from '../../session/header.ts'
import { tempEntry } from './layout.ts'
import { entriesOf, nameFor, realOf } from './scan.ts'

const KEPT_MS = 30 * 24 * 60 * 60 * 1000

export class TempFolder {
  /** Real. */
  readonly path: string

  /** A fork goes on with its parent's, to whose files its history refers. `parent` is real. */
  constructor(parent: string, { id, parentSession }: SessionHeader) {
    const own = join(parent, nameFor(id))
    const inherited = parentSession === undefined ? undefined : realOf(join(parent, nameFor(parentSession)))
    if (inherited && !statOf(own)) attempt(() => symlinkSync(inherited, own))
    this.path = realOf(own) ?? own
  }

  /** Makes it, and keeps it from expiring. */
  touch(): void {
    if (statOf(this.path)?.isSymbolicLink()) unlinkSync(this.path)
    mkdirSync(this.path, { recursive: true, mode: 0o700 })
    utimesSync(this.path, new Date(), new Date())
  }

  /** Where the file is that commands know by this path. A name in /tmp is the session's, unless only the machine has it. */
  locate(path: string): string {
    const entry = tempEntry(path)
    if (!entry || (statOf(entry) && isBlank(this.counterpartOf(entry)))) return path
    return this.counterpartOf(entry) + path.slice(entry.length)
  }

  /** Removes what was only there for one of the machine's entries to be mounted on. */
  removeMountPoint(entry: string | undefined): void {
    if (!entry) return
    const path = this.counterpartOf(entry)
    if (statOf(path) && isBlank(path)) attempt(() => (statOf(path)?.isDirectory() ? rmdirSync(path) : unlinkSync(path)))
  }

  private counterpartOf(entry: string): string {
    return join(this.path, basename(entry))
  }
}

function isBlank(path: string): boolean {
  const stats = statOf(path)
  return stats?.isDirectory() ? !entriesOf(path).length : !stats?.size
}

/** Removes the temporary folders and caches below `store` that have not been used for thirty days. */
export async function removeExpired(store: string, subprocess: Subprocess): Promise<void> {
  const inside = (folder: string): string[] => entriesOf(folder).map(({ name }) => join(folder, name))
  const isOld = (path: string): boolean => Date.now() - (statOf(path)?.mtimeMs ?? Infinity) > KEPT_MS
  const unused = inside(join(store, 'workspaces'))
    .map(folder => join(folder, 'caches'))
    .filter(isOld)
  const expired = [
    ...inside(join(store, 'tmp')).filter(path => isOld(realOf(path) ?? path)),
    ...unused.flatMap(caches => [caches, join(dirname(caches), 'layers')]),
  ]
  // Go leaves its cache read-only.
  const script = 'for path; do [ -L "$path" ] || chmod -R u+rwX -- "$path"; rm -rf -- "$path"; done >/dev/null 2>&1'
  if (expired.length) await subprocess.spawn({ argv: ['/bin/sh', '-c', script, 'sh', ...expired], cwd: '/' })
}
