/** A fork shows the calls of its parent as its own, so it becomes an author of what they left pending. */
import type { Session } from '../../session/session.ts'
import type { Author } from '../events.ts'
import type { Entry } from './entry.ts'
import type { Updates } from './store.ts'
import { listOf, mapEntries, type TrackedFile } from './tracked-file.ts'

export function sharedWithFork(files: ReadonlyMap<string, TrackedFile>, fork: Session): Updates {
  const inherited = new Set(fork.ofType('reins/files-changed').map(({ data }) => data.callId))
  const isInherited = ({ sessionId, callId }: Author): boolean =>
    sessionId === fork.header.parentSession && inherited.has(callId)
  function withFork<T extends { readonly authors: readonly Author[] }>(part: T): T {
    const added = part.authors.filter(isInherited).map(author => ({ ...author, sessionId: fork.id }))
    return { ...part, authors: [...part.authors, ...added] }
  }
  function shared(entry: Entry): Entry {
    const diff = entry.diff && { ...entry.diff, hunks: entry.diff.hunks.map(withFork) }
    return { ...withFork(entry), diff }
  }

  const updates: Updates = new Map()
  for (const [path, file] of files) {
    if (listOf(file).some(({ authors }) => authors.some(isInherited))) updates.set(path, mapEntries(file, shared))
  }
  return updates
}
