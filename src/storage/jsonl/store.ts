/** The log files under one root: a folder for each project, and in it a folder for each session. */
import { existsSync } from 'node:fs'
import { sep } from 'node:path'
import { attempt, ignoreMissing } from '../../base/errors.ts'
import type { ListedLog, ListOptions, LogStore, StoredLog, Survey } from '../backend.ts'
import { namesIn } from '../files.ts'
import { LogFile, newerFile } from './log-file.ts'
import { decodeId, encodeId, isProject, LOG_FILES, projectFolder } from './paths.ts'
import { survey } from './survey.ts'

export class JsonlStore implements LogStore {
  private readonly root: string

  constructor(root: string) {
    this.root = root
  }

  find(id: string): StoredLog | undefined {
    // A folder that a person named, such as "<id> copy", is listed under that name.
    const names = new Set([encodeId(id), ...(decodeId(id) === id && /^[^./\\][^/\\]*$/.test(id) ? [id] : [])])
    const projects = namesIn(this.root).filter(isProject)
    for (const name of names) {
      for (const project of projects) {
        const log = existsSync([this.root, project, name].join(sep)) ? this.logIn(project, name)?.log : undefined
        if (log) return log
      }
    }
    return undefined
  }

  *list({ cwd, presume, onUnread }: ListOptions): Generator<ListedLog> {
    const unread =
      (...names: string[]) =>
      (error: unknown): void => {
        attempt(
          () => ignoreMissing(error),
          () => onUnread?.([this.root, ...names].join(sep), error),
        )
      }
    for (const project of cwd === undefined ? namesIn(this.root, unread()).filter(isProject) : [projectFolder(cwd)]) {
      // Once a project has shown a compressed log, its other folders most likely hold one too.
      let presuming = false
      for (const name of namesIn(this.root + sep + project, unread(project))) {
        const listed: ListedLog | undefined = presuming
          ? { log: this.fileIn(project, name, LOG_FILES.zstd), revision: '', updatedAt: 0 }
          : this.logIn(project, name, unread(project, name))
        presuming ||= Boolean(presume && listed?.log.path.endsWith(LOG_FILES.zstd))
        if (listed) yield listed
      }
    }
  }

  survey(earlier: unknown): Survey {
    return survey(this.root, earlier)
  }

  private logIn(project: string, name: string, onError?: (error: unknown) => void): ListedLog | undefined {
    const listed = (file: string | undefined): ListedLog | undefined => {
      const log = file && this.fileIn(project, name, file)
      const stat = log ? log.stat() : undefined
      return log && stat ? { log, ...stat } : undefined
    }
    return attempt(
      () =>
        listed(LOG_FILES.zstd) ?? listed(LOG_FILES.none) ?? listed(newerFile(this.root + sep + project + sep + name)),
      onError,
    )
  }

  private fileIn(project: string, name: string, file: string): LogFile {
    return new LogFile(this.root + sep + project + sep + name + sep + file, { root: this.root, id: decodeId(name) })
  }
}
