/**
 * `ctx.app`: the facts about the running product that its front end hands to every plugin. `ctx.loader`: mounts more
 * rows. Both are there before any row starts. Whatever is wrong with a configuration is a `ConfigError`, with its file
 * and line where they are known. Several lists of rows may be mounted at once.
 */
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { ReinsError } from '../base/errors.ts'

export interface App {
  readonly version: string
  readonly profile: string
  /** The Reins home. It may not exist yet. */
  readonly home: string
  /** Where this front end keeps its session logs: the editor's workspace storage, else the home. */
  readonly storageDir: string
  /** The folder that holds `package.json`, `dist` and `media`. */
  readonly installDir: string
  /** Read this, not `process.env`. */
  readonly env: Readonly<Record<string, string | undefined>>
  /** Folders in which to look for programs that the host ships, such as ripgrep, before `PATH`. */
  readonly programDirs: readonly string[]
  /** The open folders, first the one where new sessions start. Empty in a window with no folder. A provider of another machine's files replaces it. */
  roots: () => readonly string[]
  /** False in a workspace that the user has told the editor not to trust. */
  trusted(): boolean
}

/** The user's home folder, which is not the Reins home. */
export function userHome({ env }: Pick<App, 'env'>): string {
  return env[process.platform === 'win32' ? 'USERPROFILE' : 'HOME'] ?? homedir()
}

/** Replaces a leading `~`. */
export function expandHome(path: string, home: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => home)
}

/** From `folder` up to the root of its repository, on this machine. Just `folder` if it is in none. */
export function foldersUpToRepository(folder: string): string[] {
  const folders: string[] = []
  for (let at = folder; folders.at(-1) !== at; at = dirname(at)) {
    folders.push(at)
    if (existsSync(join(at, '.git'))) return folders
  }
  return [folder]
}

export interface FileLocation {
  readonly file: string
  readonly line: number
}

/** A configuration that cannot be read or started. */
export class ConfigError extends ReinsError {
  override name = 'ConfigError'
  /** Where to mend it. */
  readonly location: FileLocation | undefined

  constructor(message: string, location?: FileLocation) {
    super('BAD_CONFIG', message)
    this.location = location
  }
}

/** The text of a file that the user wrote, without its BOM and with LF line endings. */
export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n')
  } catch {
    throw new ConfigError(`${file} is not UTF-8 text. Save it as UTF-8.`, { file, line: 1 })
  }
}

export interface Loader {
  /** Mounts a YAML list of rows on `ctx`, and resolves once all of them run. After a failure, dispose of `ctx`. */
  mountRows(ctx: Context, file: string): Promise<void>
  /** Throws what is wrong with such a file, without running any plugin. */
  checkRows(file: string): Promise<void>
}

/** What the `reins` command runs once every row is mounted. */
export interface FrontEnd {
  /** What the model is told that the user works in. */
  readonly description?: string
  /** The process ends with its one task, and background jobs end with it. */
  readonly oneShot?: boolean
  /** Resolves to the exit code. */
  run(): Promise<number>
}

/** What tells the `reins` command to stop. */
export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP']

declare module '@deepseek-ai/cordis' {
  interface Context {
    app: App
    /** The command line, less the launcher's own flags. */
    cmdlineArgs: readonly string[]
    frontEnd: FrontEnd
    loader: Loader
  }
  interface Events {
    /** Every row is mounted. */
    'app/ready'(): void
    /** Parallel, after the agents have stopped and before any row is unloaded. */
    'app/shutdown'(): Promise<void> | void
  }
}
