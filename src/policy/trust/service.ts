/**
 * `ctx.trust`: whether the user has accepted something that a repository asks Reins to start.
 *
 * Any change to a declaration makes it a new one. Requests for the same one share one question, and with nobody to ask
 * it is not accepted. Calls throw only if the storage cannot be read or written.
 */

/** One thing that a repository declares. Any change to `content` needs a new acceptance. */
export interface Declaration {
  /** Such as `plugins`, `hooks` or `mcp`. */
  readonly kind: string
  /** The absolute path of the file that declares it. */
  readonly source: string
  /** The exact configuration, as the user is shown it. Include the text or a digest of any of the repository's code that it loads. */
  readonly content: string
}

export interface Trust {
  /** Never asks. Always false in an untrusted workspace. */
  isAccepted(declaration: Declaration): Promise<boolean>
  /**
   * True if it is accepted, or the user accepts it now. With nobody to ask, it logs how to accept it and gives false.
   * One process asks about one declaration only once. Call it once every row is mounted, so that a front end is listening.
   */
  request(declaration: Declaration): Promise<boolean>
  accept(declaration: Declaration): Promise<void>
  list(): Promise<Omit<Declaration, 'content'>[]>
  revoke(declaration: Omit<Declaration, 'content'>): Promise<void>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    trust: Trust
  }
  interface Events {
    /** Waterfall. A front end shows the declaration and answers, instead of calling `next`. Undefined means that there is nobody to ask. */
    'trust/request'(declaration: Declaration, next: () => Promise<boolean | undefined>): Promise<boolean | undefined>
    /** Parallel, for `reins trust`. Whoever calls `request` also adds here what the folder declares, starting nothing. */
    'trust/collect'(folder: string, found: Declaration[]): Promise<void> | void
  }
}
