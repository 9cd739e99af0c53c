/**
 * How a running command learns what others wrote meanwhile. It keeps a file under the home, and whoever else writes in a
 * workspace, in any process, adds the path to each such file.
 */
import { randomUUID } from 'node:crypto'
import { closeSync, constants, mkdirSync, openSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { textAt } from '../../base/disk.ts'
import { attempt, ignoreMissing } from '../../base/errors.ts'
import { contains } from '../../capabilities/fs/service.ts'
import { cachePaths, isOwnerAlive } from '../paths.ts'

/** The root session that runs a command, and where. It is the first record of a journal. */
interface Runner {
  readonly sessionId: string
  readonly folders: readonly string[]
}

export interface OtherWriters {
  /** The files and folders that they say they wrote. */
  readonly paths: ReadonlySet<string>
  /** A command of another session is still running in the same folders, and so has not said what it wrote. */
  readonly stillRunning: boolean
}

const namesIn = (folder: string): string[] => attempt(() => readdirSync(folder), ignoreMissing) ?? []

export function noteWrites(home: string, paths: readonly string[]): void {
  if (!paths.length) return
  const folder = cachePaths(home).journals
  for (const name of namesIn(folder)) {
    const fd = attempt(() => openSync(join(folder, name), constants.O_WRONLY | constants.O_APPEND), ignoreMissing)
    if (fd === undefined) continue
    try {
      writeFileSync(fd, `${paths.join('\0')}\0`)
    } finally {
      closeSync(fd)
    }
  }
}

export class Journal {
  private readonly runner: Runner
  private readonly folder: string
  private readonly name = `${process.pid}-${randomUUID()}`

  constructor(home: string, runner: Runner) {
    this.runner = runner
    this.folder = cachePaths(home).journals
    mkdirSync(this.folder, { recursive: true, mode: 0o700 })
    writeFileSync(join(this.folder, this.name), `${JSON.stringify(runner)}\0`, { flag: 'a' })
  }

  otherWriters(): OtherWriters {
    // In this order, another command is either still running or has noted its writes.
    const stillRunning = namesIn(this.folder)
      .filter(name => name !== this.name && isOwnerAlive(name))
      .flatMap(name => this.recordsOf(name))
      .some(record => record.startsWith('{') && this.overlaps(JSON.parse(record) as Runner))
    return { stillRunning, paths: new Set(this.recordsOf(this.name)) }
  }

  close(): void {
    rmSync(join(this.folder, this.name), { force: true })
  }

  private recordsOf(name: string): string[] {
    return textAt(join(this.folder, name)).split('\0')
  }

  private overlaps({ sessionId, folders }: Runner): boolean {
    if (sessionId === this.runner.sessionId) return false
    return folders.some(theirs => this.runner.folders.some(ours => contains(theirs, ours) || contains(ours, theirs)))
  }
}
