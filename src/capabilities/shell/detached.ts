/**
 * Follows a command's processes out of their group, on Linux. They are marked by their limit on file locks, which the kernel no longer enforces:
 * unlike a variable or a descriptor, it outlasts `setsid`, `env -i` and all that a daemon does to itself.
 */
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'

const PRLIMIT = '/usr/bin/prlimit'
const LIMIT = /^Max file locks +(\w+) +(\w+)/m
/** What all the marks of this process begin with. */
const PREFIX = Math.floor(1e8 + Math.random() * 9e8)
const WATCH_MS = 500
const ENDING_MS = 20
const KILL_ROUNDS = 50
/** Too short a time for process ids to come full circle. */
const YOUNG_MS = 1000

/** Defines `marked SIGNAL` for a shell. It signals all that this process has marked, and fails if there is nothing. */
export const SIGNAL_MARKED = `marked() { pids=$(grep -ls '^Max file locks  *${PREFIX}' /proc/[0-9]*/limits | cut -d/ -f3); [ -n "$pids" ] && { kill -s $1 $pids; :; }; }`

let count = 0
let possible: boolean | undefined

export function newMark(): Mark | undefined {
  possible ??= existsSync(PRLIMIT) && LIMIT.exec(proc('self/limits'))?.[2] === 'unlimited'
  return possible ? new Mark() : undefined
}

/** `first` is the id of the process that was started with `argv`. */
class Mark {
  private readonly value = `${PREFIX}${++count}`
  private readonly since = performance.now()
  private readonly swept = new AbortController()
  /** Goes before the program's own. */
  readonly argv = [PRLIMIT, `--locks=${this.value}:`, '--']

  async ended(first: number): Promise<void> {
    const { signal } = this.swept
    for (let pause = 1; !signal.aborted && this.bearers(first).length; pause = Math.min(pause * 2, WATCH_MS))
      await delay(pause, undefined, { signal }).catch(() => undefined)
    this.swept.abort()
  }

  /** The grace counts from when the first process has `exited`. */
  async end(first: number, exited: Promise<unknown>, graceMs: number): Promise<void> {
    if (this.swept.signal.aborted) return
    // Those in the group get this signal from it, and a second one would cut their tidying short.
    send(
      this.bearers(first).filter(
        pid =>
          proc(`${pid}/stat`)
            .replace(/^.*\) /s, '')
            .split(' ')[2] !== String(first),
      ),
      'SIGTERM',
    )
    await exited
    const deadline = performance.now() + graceMs
    while (performance.now() < deadline && this.bearers(first).length) await delay(ENDING_MS)
    for (let round = 0; round < KILL_ROUNDS && send(this.bearers(first), 'SIGKILL'); round++) await delay(ENDING_MS)
    this.swept.abort()
  }

  private bearers(first: number): number[] {
    const lowest =
      performance.now() - this.since < YOUNG_MS && Number(proc('loadavg').split(' ')[4]) >= first ? first : 0
    return readdirSync('/proc')
      .map(Number)
      .filter(
        pid =>
          pid >= lowest && LIMIT.exec(proc(`${pid}/limits`))?.[1] === this.value && !/\) Z /.test(proc(`${pid}/stat`)),
      )
  }
}

/** False if none could be signalled. */
function send(pids: readonly number[], signal: NodeJS.Signals): boolean {
  return pids.filter(pid => signalProcess(pid, signal)).length > 0
}

/** False if it has gone, or is not the user's. */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal)
  } catch {
    return false
  }
}

function proc(name: string): string {
  try {
    return readFileSync(`/proc/${name}`, 'latin1')
  } catch {
    return ''
  }
}
