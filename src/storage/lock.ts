/**
 * Locks that hold across processes. A claim is an empty file whose name says who made it, and it wins if no other live claim
 * is there once it exists. A dead process's claim is removed by its own name, so taking over can never unseat a live owner.
 */
import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  unlinkSync,
  utimesSync,
} from 'node:fs'
import { hostname, uptime } from 'node:os'
import { join } from 'node:path'
import { once } from '../base/lazy.ts'
import { attempt, codeOf, ignoreMissing } from '../base/errors.ts'
import { phrase } from '../base/phrase.ts'
import { namesIn, uniqueName } from './files.ts'
import type { SessionWriter } from './service.ts'

const HEARTBEAT_MS = 10_000
/** A process on another machine, or in another container, cannot be asked. It counts as dead after this much silence. */
const SILENCE_MS = 60_000
const CLAIM = /^(\w+)\.(\d+)\.(\d*)\.(\w+)\.(\w+)\.\w+$/

export type Release = () => void
interface Claim {
  readonly file: string
  readonly key: string
  readonly pid: number
  readonly started: string
  readonly machine: string
  readonly frontEnd: string
}

const thisProcess = once(() => ({
  machine: keyOf(hostname() + (attempt(() => readlinkSync('/proc/self/ns/pid')) ?? '')),
  started: startOf(process.pid) ?? '',
}))

export class Locks {
  private readonly folder: string
  private readonly frontEnd: string
  private readonly own = new Map<string, Release>()

  constructor(folder: string, profile: string) {
    this.folder = folder
    this.frontEnd = profile === 'vscode' ? 'editor' : 'terminal'
  }

  /** Resolves to the way to release the lock, or to whoever still holds it after `patienceMs`. */
  async acquire(name: string, patienceMs: number): Promise<Release | SessionWriter> {
    for (const deadline = process.uptime() * 1000 + patienceMs; ;) {
      const outcome = this.claim(keyOf(name))
      if (typeof outcome === 'function' || process.uptime() * 1000 >= deadline) return outcome
      // Two claims made together both withdraw, so each comes back at a moment of its own.
      await new Promise(resolve => setTimeout(resolve, 2 + Math.random() * 20))
    }
  }

  /** Looks once, and returns a way to ask who else holds any name. */
  holders(): (name: string) => SessionWriter | undefined {
    const live = attempt(() => this.otherClaims().filter(isAlive)) ?? []
    return name => {
      const claim = live.find(({ key }) => key === keyOf(name))
      return claim && describe(claim)
    }
  }

  /** Looks once, and returns a way to ask whether anyone, this process or a dead one too, has a claim on a name. */
  claimed(): (name: string) => boolean {
    const keys = new Set(namesIn(this.folder).map(file => CLAIM.exec(file)?.[1]))
    return name => keys.size > 0 && keys.has(keyOf(name))
  }

  releaseAll(): void {
    for (const release of this.own.values()) release()
  }

  private claim(key: string): Release | SessionWriter {
    const file = join(
      this.folder,
      [key, process.pid, thisProcess().started, thisProcess().machine, this.frontEnd, uniqueName()].join('.'),
    )
    mkdirSync(this.folder, { recursive: true, mode: 0o700 })
    closeSync(openSync(file, 'wx', 0o600))
    const heartbeat = setInterval(() => {
      attempt(() => {
        utimesSync(file, new Date(), new Date())
      })
    }, HEARTBEAT_MS).unref()
    const release = (): void => {
      clearInterval(heartbeat)
      this.own.delete(file)
      attempt(() => {
        unlinkSync(file)
      })
    }
    this.own.set(file, release)
    for (const other of this.otherClaims()) {
      if (!isAlive(other)) {
        if (other.key === key || other.machine === thisProcess().machine)
          attempt(() => {
            unlinkSync(other.file)
          })
      } else if (other.key === key) {
        release()
        return describe(other)
      }
    }
    return release
  }

  private otherClaims(): Claim[] {
    return (attempt(() => readdirSync(this.folder), ignoreMissing) ?? []).flatMap(name => {
      const [, key, pid, started = '', machine = '', frontEnd = ''] = CLAIM.exec(name) ?? []
      const file = join(this.folder, name)
      return key && !this.own.has(file) ? { file, key, pid: Number(pid), started, machine, frontEnd } : []
    })
  }
}

function describe({ pid, machine, frontEnd }: Claim): SessionWriter {
  const process = machine === thisProcess().machine ? String(pid) : phrase('{0} on another machine', String(pid))
  const description =
    frontEnd === 'editor'
      ? phrase('a VS Code window (process {0})', process)
      : phrase('a terminal (process {0})', process)
  return { pid, description }
}

function isAlive({ file, pid, started, machine }: Claim): boolean {
  const silence = Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0)
  if (machine !== thisProcess().machine) return silence < SILENCE_MS
  try {
    process.kill(pid, 0)
  } catch (error) {
    if (codeOf(error) !== 'EPERM') return false
  }
  // Process ids are used again. Where the system does not say when a process started, a claim from before the last boot is stale.
  const now = startOf(pid)
  return now && started ? now === started : silence < uptime() * 1000
}

/** Linux only. A process that has died but was not yet collected has no start that any claim could name. */
function startOf(pid: number): string | undefined {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, 'latin1'))
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ')
  return fields?.[0] === 'Z' ? 'dead' : fields?.[19]
}

/** Short and safe in a file name. Two names that collide merely share a lock. */
function keyOf(name: string): string {
  let key = 0n
  for (const byte of Buffer.from(name)) key = (key * 257n + BigInt(byte)) % 0xffffffffffffffc5n
  return key.toString(36)
}
