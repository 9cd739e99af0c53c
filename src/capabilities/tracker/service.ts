/** `ctx.tracker`: follows the workspace's folders as they change, for the sandbox and for rewind. */

/** Whether an entry is wanted, by its name alone. Pass the same function each time, since results are kept by it. */
export type NameTest = (name: string) => boolean

export interface Tracker {
  /**
   * The absolute paths of the files, links and folders below `root` whose names pass, as of this call. Ignored files and
   * nested repositories count. A `.git` or a folder of dependencies can be found, but nothing in it. After the first
   * call for a root, the cost follows what changed since the last.
   */
  find(root: string, test: NameTest): Promise<string[]>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    tracker: Tracker
  }
}
