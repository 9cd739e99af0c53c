/** What Linux tells of a running command's processes. Elsewhere, nothing is known. */
import { readlinkSync, statfsSync } from 'node:fs'
import { dirname } from 'node:path/posix'
import { textAt } from '../../base/disk.ts'
import { attempt } from '../../base/errors.ts'
import type { Change } from './guard.ts'
import { entriesOf } from './scan.ts'

/** All that a command's processes, and those that they have waited for, had written at one time. */
export interface Activity {
  readonly time: number
  /** To any file, pipe or socket. */
  readonly bytes: number
  /** To pages that are bound for a disk, and were not yet. */
  readonly diskBytes: number
}

const TMPFS = 0x01021994
const CLOCK_TICK_MS = 20

const pidsIn = (proc: string): string[] => entriesOf(proc).flatMap(({ name }) => (/^\d+$/.test(name) ? name : []))

export class ProcessGroup {
  private readonly leader: number
  /** The sandbox's own /proc, which lists its detached processes too. */
  private proc: string | undefined

  constructor(leader: number) {
    this.leader = leader
  }

  signal(name: 'SIGSTOP' | 'SIGCONT'): void {
    attempt(() => process.kill(-this.leader, name))
  }

  /** Only for a command in the sandbox. */
  activity(): Activity | undefined {
    const time = Date.now()
    this.proc ??= this.members()
      .map(pid => `/proc/${pid}/root/proc`)
      .find(proc => textAt(`${proc}/1/comm`).startsWith('bwrap') && !textAt(`${proc}/self/comm`))
    const { proc } = this
    const counters = proc ? pidsIn(proc).map(pid => textAt(`${proc}/${pid}/io`)) : []
    if (!counters.length || counters.includes('')) return undefined
    const sum = (name: RegExp): number => counters.reduce((total, text) => total + Number(name.exec(text)?.[1]), 0)
    return { time, bytes: sum(/^wchar: (\d+)/m), diskBytes: sum(/^write_bytes: (\d+)/m) }
  }

  socketInodes(): string[] {
    const links = this.members().flatMap(pid =>
      entriesOf(`/proc/${pid}/fd`).map(({ name }) => attempt(() => readlinkSync(`/proc/${pid}/fd/${name}`)) ?? ''),
    )
    return links.flatMap(link => /^socket:\[(\d+)\]$/.exec(link)?.[1] ?? [])
  }

  private members(): string[] {
    const groupOf = (pid: string): string | undefined =>
      /\) \S+ \d+ (\d+) [^)]*$/.exec(textAt(`/proc/${pid}/stat`))?.[1]
    return pidsIn('/proc').filter(pid => groupOf(pid) === String(this.leader))
  }
}

/** False only if the processes wrote too little, between the two times, to have made the change. */
export function mayHaveMade(
  { path, before, after }: Change,
  start: Activity | undefined,
  end: Activity | undefined,
): boolean {
  if (!start || !end || end.diskBytes !== start.diskBytes) return true
  if (!after) return end.bytes !== start.bytes
  const { stats, bytes = '' } = after
  const isNew = stats.birthtimeMs >= start.time - CLOCK_TICK_MS
  const isWritten = isNew || (stats.ino === before?.stats.ino && stats.mode === before.stats.mode)
  // A link, a rename or a change of mode takes no writing.
  if (!stats.isFile() || !isWritten) return true
  if (isNew && attempt(() => statfsSync(dirname(path)).type) !== TMPFS) return false
  const oldLines = new Set(before?.bytes?.toString().split('\n'))
  const added = bytes
    .toString()
    .split('\n')
    .filter(line => !oldLines.has(line))
  return end.bytes - start.bytes >= Math.max(1, added.join('').length)
}
