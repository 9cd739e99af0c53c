/** Where the files that declare servers and hooks are looked for. */
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { foldersUpToRepository } from '../boot/service.ts'

/** `project` is the folder that a repository's file belongs to. The user's own files have none, and need no consent. */
export interface ConfigFile {
  readonly path: string
  readonly project?: string
}

/** The files that exist: those of each folder and of its repository's root, then the user's own. */
export function findFiles(own: readonly string[], folders: readonly string[], names: readonly string[]): ConfigFile[] {
  const projects = new Set(folders.flatMap(folder => [folder, ...foldersUpToRepository(folder).slice(-1)]))
  const declared = [...projects].flatMap(project => names.map(name => ({ path: join(project, name), project })))
  return [...declared.filter(({ path }) => !own.includes(path)), ...own.map(path => ({ path }))].filter(({ path }) =>
    existsSync(path),
  )
}
