/** What still stands of a session's changes: what rewinding them all would take back. It is read from the files, so it holds however a change was undone. */
import type { FileSystem } from '../../capabilities/fs/service.ts'
import { sessionFold } from '../../session/fold.ts'
import type { Session } from '../../session/session.ts'
import { countsOf, mapInBatches, statusOf, type Contents } from '../contents.ts'
import type { LoggedChange } from '../events.ts'
import { planReversal } from '../rewind/plan.ts'
import type { ChangedFile, PendingFile } from '../service.ts'

type NetChange = Omit<ChangedFile, 'pending'>
/** `net` was worked out when the file was as `stamp` describes. */
interface FileHistory {
  readonly changes: LoggedChange[]
  stamp?: string
  net?: NetChange | undefined
}

const historyOf = sessionFold(
  () => new Map<string, FileHistory>(),
  (history, event) => {
    if (event.type !== 'reins/files-changed') return history
    for (const { shared, ...change } of event.data.changes) {
      const file = history.get(change.path) ?? { changes: [] }
      file.changes.push(change)
      history.set(change.path, file)
    }
    return history
  },
)

export async function changedFilesOf(
  session: Session,
  pending: readonly PendingFile[],
  fs: FileSystem,
  contents: Contents,
): Promise<ChangedFile[]> {
  const history = historyOf(session)
  const unsaved = new Set(fs.unsavedPaths())
  await mapInBatches([...history], async ([path, file]) => {
    const isUnsaved = unsaved.has(path)
    const stamp = isUnsaved ? '' : JSON.stringify([file.changes.length, await fs.stat(path).catch(() => undefined)])
    if (stamp && stamp === file.stamp) return
    file.net = await netChangeOf(path, file.changes, contents)
    file.stamp = stamp
  })
  const files = new Map([...history].map(([path, { net }]) => [path, net && { ...net, pending: false }]))
  // What is pending counts even if the user has since typed in it, or renamed its file.
  for (const open of pending) {
    const { path, status, added, removed } = files.get(open.path) ?? open
    files.set(path, {
      path,
      status,
      added: Math.max(added, open.added),
      removed: Math.max(removed, open.removed),
      pending: true,
    })
  }
  return [...files.values()].filter(file => file !== undefined)
}

async function netChangeOf(
  path: string,
  changes: readonly LoggedChange[],
  contents: Contents,
): Promise<NetChange | undefined> {
  const sum = (key: 'added' | 'removed'): number => changes.reduce((total, change) => total + change[key], 0)
  const [first, last] = [changes[0]?.before, changes.at(-1)?.after]
  // Lines that someone has rewritten since are theirs, but a new file stays the session's.
  const plan = await planReversal(changes, first ? 'keep' : 'overwrite', contents)
  const [reversal] = plan.changes
  // Without the saved copies, as for an imported session, the log is all there is.
  if (plan.gaps.length && (first ?? last))
    return { path, status: statusOf(first, last), added: sum('added'), removed: sum('removed') }
  if (!reversal?.differs) return undefined
  const { added, removed } = countsOf(reversal.after, reversal.before)
  return {
    path,
    status: statusOf(reversal.after, reversal.before),
    added: Math.min(added, sum('added')),
    removed: Math.min(removed, sum('removed')),
  }
}
