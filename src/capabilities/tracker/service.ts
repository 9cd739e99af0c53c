/**
 * `ctx.tracker`: follows folders of this machine as they change, for the sandbox and for rewind.
 *
 * An answer holds all that was written before the call. After the first call for a root, the cost follows what changed
 * since the last; folders that cannot be watched are scanned instead. Ignored files and nested repositories count. A
 * `.git` or a folder of dependencies is an entry, but nothing in it is, and no link is followed. A missing or unreadable
 * folder is empty. Calls may overlap, and throw only `TRACKER_TOO_LARGE`, for a root with millions of entries.
 */

export const NOT_ENTERED = new Set(['.git', 'node_modules', '.venv', 'site-packages', '__pycache__', '.tox'])

/** Whether an entry is wanted, by its name alone. Pass the same function each time, since results are kept by it. */
export type NameTest = (name: string) => boolean

/** Names are relative to the root, with `/`. A folder's ends in one, and the root's is empty. What is not entered is a file. */
export interface TreeChanges {
  /** The files that may be new or changed. One may be named twice. */
  readonly present: string[]
  readonly gone: string[]
  /** The folders that may be new or changed, with their modes. */
  readonly folders: ReadonlyMap<string, number>
}

export interface ChangeFeed {
  /**
   * What has changed since the last call; at first, everything. A write through a memory map, or through a hard link
   * with another name, is not reported.
   */
  next(): Promise<TreeChanges>
  /** Makes the next call give all files below a folder again. */
  repeat(folder: string): void
  close(): void
}

export interface Tracker {
  /** The absolute paths of the files, links and folders below `root` whose names pass. */
  find(root: string, test: NameTest): Promise<string[]>
  follow(root: string): Promise<ChangeFeed>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    tracker: Tracker
  }
}
