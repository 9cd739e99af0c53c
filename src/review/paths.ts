/** Where review keeps its caches in the home. Deleting any of them loses nothing. */
import { join } from 'node:path'

export interface CachePaths {
  readonly root: string
  /** A private Git folder for each repository that a process reads. */
  readonly stores: string
  /** A file for each running command. */
  readonly journals: string
  /** The list of the blobs that review has stored, which are the only ones that clean-up may delete. */
  readonly ownBlobs: string
}

export function cachePaths(home: string): CachePaths {
  const root = join(home, 'snapshots')
  return { root, stores: join(root, 'stores'), journals: join(root, 'running'), ownBlobs: join(root, 'blobs.txt') }
}

/** The name of a store or a journal starts with the id of its process. One that was killed leaves them behind. */
export function isOwnerAlive(name: string): boolean {
  try {
    return process.kill(Number(name.split('-', 1)[0]), 0)
  } catch {
    return false
  }
}
