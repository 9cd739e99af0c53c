/**
 * Watching folders on Linux, where the kernel queues an event before the write that causes it returns. The watchers of
 * other systems lag, so they cannot show that nothing has changed. A process has one queue, so this state is shared.
 */
import { readFileSync, statfsSync, watch, type FSWatcher } from 'node:fs'
import { setImmediate as nextTurn } from 'node:timers/promises'

/** By the magic number of `statfs`. Network and FUSE file systems do not report what another machine writes. */
const LOCAL_FILE_SYSTEMS = new Set(
  Object.values({
    bcachefs: 0xca451a4e,
    btrfs: 0x9123683e,
    ecryptfs: 0xf15f,
    ext4: 0xef53,
    f2fs: 0xf2f52010,
    overlay: 0x794c7630,
    tmpfs: 0x01021994,
    xfs: 0x58465342,
    zfs: 0x2fc12fc1,
  }),
)

/** Half of each limit is left to others: the user's programs need watches, and other extensions share the queue. */
const MAX_WATCHES = limitOf('max_user_watches') / 2
const MAX_BURST = limitOf('max_queued_events') / 2

let watches = 0
let burst = 0
let overflows = 0

function limitOf(name: string): number {
  try {
    return Number(readFileSync(`/proc/sys/fs/inotify/${name}`, 'utf8'))
  } catch {
    return 0
  }
}

/** Node does not report an overflow. It empties the queue in one turn of the event loop, so a long burst stands for one. */
function countEvent(): void {
  if (burst === 0) {
    setImmediate(() => {
      burst = 0
    })
  }
  burst++
  if (burst >= MAX_BURST) overflows++
}

/** Delivers every event that is queued. Gives a number that grows whenever events may have been lost. */
export async function drainEvents(): Promise<number> {
  // The first turn may end without polling again.
  await nextTurn()
  await nextTurn()
  return overflows
}

export function isWatchable(folder: string): boolean {
  try {
    return MAX_WATCHES > 0 && LOCAL_FILE_SYSTEMS.has(statfsSync(folder).type >>> 0)
  } catch {
    return false
  }
}

/** Undefined if the folder cannot be watched. `old` is closed last, so that the kernel keeps a watch that both share. */
export function watchFolder(
  folder: string,
  old: FSWatcher | undefined,
  onEvent: (name: string) => void,
): FSWatcher | undefined {
  try {
    if (!old && watches >= MAX_WATCHES) return undefined
    const watcher = watch(folder, { persistent: false }, (_kind, name) => {
      countEvent()
      if (name !== null) onEvent(name)
    })
    watches++
    return watcher.on('error', () => overflows++)
  } catch {
    return undefined
  } finally {
    unwatch(old)
  }
}

export function unwatch(watcher: FSWatcher | undefined): void {
  if (!watcher) return
  watcher.close()
  watches--
  // The kernel confirms with an event, which takes room in the queue and reaches no listener.
  countEvent()
}
