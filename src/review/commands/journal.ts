/**
 * How a running command learns what others wrote meanwhile. It keeps a file under the home, and whoever else writes in a
 * workspace, in any process, adds the path to each such file.
 */
import { randomUUID } from 'node:crypto'
import { appendFile, constants, mkdir, readdir, readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { contains } from '../../capabilities/fs/service.ts'
import { ignoreMissing } from '../../base/errors.ts'
import { cachePaths } from '../paths.ts'

/** The root session that runs a command, and where. */
export interface Runner {
  readonly sessionId: string
  readonly folders: readonly string[]
}

export interface Journal {
  /** The files and folders that others have written so far. */
  noted(): Promise<Set<string>>
  /** Whether a command of another session is still running in the same folders, and so has not yet said what it wrote. */
  hasRival(): Promise<boolean>
  close(): Promise<void>
}

export async function noteWrites(home: string, paths: readonly string[]): Promise<void> {
  const folder = cachePaths(home).journals
  for (const name of (await readdir(folder).catch(ignoreMissing)) ?? []) {
    await appendFile(join(folder, name), `${paths.join('\0')}\0`, {
      flag: constants.O_WRONLY | constants.O_APPEND,
    }).catch(ignoreMissing)
  }
}

export async function openJournal(home: string, runner: Runner): Promise<Journal> {
  const folder = cachePaths(home).journals
  const path = join(folder, `${process.pid}-${randomUUID()}`)
  const recordsOf = async (file: string): Promise<string[]> =>
    (await readFile(file, 'utf8').catch(ignoreMissing))?.split('\0') ?? []
  await mkdir(folder, { recursive: true, mode: 0o700 })
  await appendFile(path, `${JSON.stringify(runner)}\0`)
  return {
    noted: async () => new Set(await recordsOf(path)),
    async hasRival() {
      const running = ((await readdir(folder).catch(ignoreMissing)) ?? []).filter(name =>
        isAlive(Number(name.split('-', 1)[0])),
      )
      const records = (await Promise.all(running.map(name => recordsOf(join(folder, name))))).flat()
      return records
        .filter(record => record.startsWith('{'))
        .map(record => JSON.parse(record) as Runner)
        .some(
          ({ sessionId, folders }) =>
            sessionId !== runner.sessionId &&
            folders.some(theirs => runner.folders.some(ours => contains(theirs, ours) || contains(ours, theirs))),
        )
    },
    close: () => rm(path, { force: true }),
  }
}

/** A process that was killed leaves its journal behind. */
function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}
