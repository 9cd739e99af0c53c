/**
 * `ctx.fs`: the files that the agent works on, as text. It is written once, over `ctx.disk`, which is all that a provider supplies.
 * Both must describe the same machine as `ctx.subprocess`.
 *
 * A write changes only the bytes that it means to, and happens whole or not at all. Failures are `ToolError`s with `FS_` codes, or the
 * disk's own errors. Any calls may overlap: writes to one file wait for each other, under its real path.
 */
import type { Agent } from '../../agent/service.ts'
import type { ToolExecution } from '../../agent/tools/service.ts'
import type { Session } from '../../session/session.ts'

export interface FileStat {
  readonly kind: 'file' | 'directory' | 'other'
  readonly size: number
  readonly mtimeMs: number
  /** Permission bits, where the provider knows them. */
  readonly mode?: number
}
export interface DirEntry {
  readonly name: string
  readonly kind: FileStat['kind']
}

/** Paths are absolute, except in `resolve`. */
export interface FileBytes {
  /** An absolute path, with `~` expanded and links left alone. Throws `FS_NO_WORKSPACE` for a relative path with no `cwd`. */
  resolve(path: string, cwd: string | undefined): string
  /** With every link followed, also for a path that does not exist yet. */
  realPath(path: string): Promise<string>
  /** Follows links. Undefined if there is nothing at the path. */
  stat(path: string): Promise<FileStat | undefined>
  listDir(path: string): Promise<DirEntry[]>
  /** What is on disk, whatever an editor holds. */
  readBytes(path: string): Promise<Uint8Array>
  /** Replaces a file atomically. Creates missing folders, keeps the file's mode, and writes through a link. `mode` is for a new file. */
  writeBytes(path: string, bytes: Uint8Array, mode?: number): Promise<void>
  /** Removes one file, if it is there. */
  remove(path: string): Promise<void>
}

/** `ctx.disk`: what a provider supplies. To bring another, disable the row `disk` and provide this. */
export interface Disk extends FileBytes {
  /** Does the work of `stat` and `readBytes` at less cost. `bytes` is left out unless this is a file of at most `maxBytes`. */
  load?(path: string, maxBytes: number): Promise<{ readonly stat: FileStat; readonly bytes?: Uint8Array } | undefined>
  readonly buffers?: Buffers
}

/** What an editor holds of the files on a disk. */
export interface Buffers {
  unsaved(): readonly UnsavedBuffer[]
  /** The buffers on screen, in which the user may start to type at any moment. */
  visible(): readonly VisibleBuffer[]
  /** The encoding that the user has chosen for the file, if any. */
  encodingOf(path: string): string | undefined
}

export interface UnsavedBuffer {
  readonly path: string
  readonly encoding: string
  readonly bom: boolean
  text(): string
  /** Changes the buffer without saving it. False, with nothing changed, if its text is no longer `before`. */
  replace(before: string, after: string): Promise<boolean>
}

export interface VisibleBuffer {
  readonly path: string
  /** Runs a write that takes the saved file from `before` to `after`, and has the buffer load it. False if the user typed in the old text first. */
  follow(before: string, after: string, write: () => Promise<void>): Promise<boolean>
}

export interface TextFile {
  /** With its own line endings, and without a BOM. */
  readonly text: string
  /** A digest of the text. */
  readonly version: string
  readonly encoding: string
  readonly bom: boolean
  /** The text is from an editor's buffer, and the disk is behind it. */
  readonly unsaved: boolean
  /** The exact bytes that the text stands for. Absent for unsaved text. */
  readonly bytes?: Uint8Array
  /** The bytes fit another encoding about as well. */
  readonly doubtful?: boolean
}

/** The condition under which a write may happen. `seen` is the text at `version`, if it is still at hand. */
export type WriteIntent =
  | { readonly kind: 'create' }
  | { readonly kind: 'replace'; readonly version: string; readonly seen?: string }
  | { readonly kind: 'any' }

export interface FileSystem extends FileBytes {
  /** Resolves a path that the model gave. Where commands have a /tmp of their own, a name in it means their file. */
  locate(path: string, session: Session): string
  /** What the user sees: unsaved text where there is some. Undefined if there is no such file. `encoding` replaces the guess for this file from now on. */
  readText(path: string, encoding?: string): Promise<TextFile | undefined>
  /** Keeps the file's encoding. A file with unsaved text is changed in its buffer and not saved. Writes to one file run one at a time. */
  writeText(path: string, text: string, intent: WriteIntent): Promise<TextFile>
  /** `edit` gets the current text. */
  editText(path: string, edit: (text: string) => string, intent: WriteIntent): Promise<TextFile>
  /** The text that these bytes would be at this path. Throws `FS_NOT_TEXT` for binary data. */
  decode(path: string, bytes: Uint8Array): Promise<TextFile>
  /** The bytes of `text` in the encoding of `like`. Throws `FS_ENCODING` if that would lose or alter anything else. */
  encode(path: string, text: string, like: TextFile | undefined): Promise<Uint8Array>
  /** The files whose copy on disk is behind an editor's buffer. It costs no I/O. */
  unsavedPaths(): string[]
  /** The files under a folder that no ignore file excludes: relative, with `/`, in no order, and at most `limit` (500,000). */
  listFiles(folder: string, options?: { readonly signal?: AbortSignal; readonly limit?: number }): Promise<string[]>
  /** The one way for a tool to change files: policy, a lock on each file, then `fs/changes` and `fs/change`. All or nothing. */
  change(exec: ToolExecution, edits: readonly FileEdit[]): Promise<ChangeReport>
  /** What an edit would do, for whoever is asked to allow it. */
  preview(edit: FileEdit): Promise<{ before: string; after: string }>
}

/** What a tool wants done to one file. */
export interface FileEdit {
  readonly path: string
  /** The new file takes this one's encoding and mode. Removing that one is an edit of its own. */
  readonly movedFrom?: string
  /** The model knows the whole result, even if it has not read the file as it was. */
  readonly informed?: boolean | ((before: TextFile | undefined) => boolean)
  /** Gives the new text, or undefined to delete the file. `source` is the file at `movedFrom`. It runs again if the user types meanwhile, and throws to refuse. */
  plan(before: TextFile | undefined, source?: TextFile): string | undefined
}

/** A change that a tool is about to make. `before` is undefined for a new file, and `after` for a deletion. A move is one of each. */
export interface FileChange {
  readonly path: string
  readonly before: TextFile | undefined
  readonly after: string | undefined
  readonly movedFrom?: string
}

/** `notes` are for the model, and `meta` is for the call's result. */
export interface ChangeReport {
  readonly notes: readonly string[]
  readonly meta: ChangeMeta
}

// The `meta` of results. Its paths are relative to the session's directory when they lie in it, else absolute. Lines count from 1.

/** The version of each file that the model has now seen, by absolute path. Read-before-write is rebuilt from it on resume. */
export type SeenMeta = { readonly seen: Readonly<Record<string, string>> }
/** Of `read`. */
export type ReadMeta = SeenMeta & { readonly path: string; readonly from: number; readonly to: number }
/** One hunk with three lines of context, and LF endings. `oldText` is null for a new file. */
export type DiffMeta = {
  readonly path: string
  readonly oldText: string | null
  readonly newText: string
  readonly oldStart: number
  readonly newStart: number
  readonly added: number
  readonly removed: number
}
export type ChangedFileMeta = {
  readonly path: string
  readonly kind: 'created' | 'changed' | 'deleted' | 'moved'
  readonly movedFrom?: string
  readonly added: number
  readonly removed: number
}
/** Of `write`, `edit`, and an `lsp` call that changed files. The counts are whole even when `diffs` is `truncated`. */
export type ChangeMeta = SeenMeta & {
  readonly diffs: readonly DiffMeta[]
  readonly files: readonly ChangedFileMeta[]
  readonly added: number
  readonly removed: number
  readonly truncated: boolean
}

export type PathTest = (path: string) => boolean

/** Whether `path` is `folder` or lies in it. Both are absolute and normalised. In a Windows path, case does not count. */
export function contains(folder: string, path: string): boolean {
  const sep = folder.startsWith('/') ? '/' : '\\'
  const outer = sep === '/' ? folder : folder.toLowerCase()
  const inner = sep === '/' ? path : path.toLowerCase()
  return (
    inner.startsWith(outer) && (inner.length === outer.length || inner[outer.length] === sep || outer.endsWith(sep))
  )
}

export function samePath(a: string, b: string): boolean {
  return a.length === b.length && contains(a, b)
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    fs: FileSystem
    disk: Disk
  }
  interface Events {
    /** Bail, for an absolute path in /tmp. A listener gives where the session's commands really have it. */
    'fs/locate'(path: string, session: Session): string | undefined
    /** The user has saved a file in the editor. */
    'fs/saved'(path: string): Promise<void>
    /** The file's unsaved text has taken in all that was written to its disk since `mtimeMs`, so a save would lose none of that. */
    'fs/merged'(path: string, mtimeMs: number): Promise<void>
    /** The agent has seen the file at this version, or seen that it is absent. */
    'fs/observed'(agent: Agent, path: string, version: string | undefined, text?: string): void
    /** Waterfall, before a whole file is written. */
    'fs/write-intent'(agent: Agent, path: string, next: () => WriteIntent): WriteIntent
    /** Waterfall, before part of a file is changed. An exact, unique match goes ahead whatever it gives, so throw to refuse. */
    'fs/edit-intent'(agent: Agent, path: string, next: () => WriteIntent): WriteIntent
    /** Waterfall around all the changes of one call. `next` makes them and gives them as made. Add to `notes` what the model should know. */
    'fs/changes'(
      exec: ToolExecution,
      paths: readonly string[],
      notes: string[],
      next: () => Promise<readonly FileChange[]>,
    ): Promise<readonly FileChange[]>
    /** Waterfall around every change that a tool makes to a file. `next` makes it, and gives the file as it then is. If it throws, nothing changed. */
    'fs/change'(
      exec: ToolExecution,
      change: FileChange,
      next: () => Promise<TextFile | undefined>,
    ): Promise<TextFile | undefined>
    /**
     * Waterfall, once for each search. It gives a fast test for the files to leave out of the results, which gets real, absolute paths.
     * A file that the call names itself was judged as its `access`, and is not tested.
     */
    'fs/hidden'(agent: Agent, next: () => Promise<PathTest>): Promise<PathTest>
  }
}
