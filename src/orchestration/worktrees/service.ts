/**
 * `ctx.worktrees`: git worktrees for sessions that should not share a checkout. They lie in `<repository>.worktrees/`.
 *
 * Work that the main checkout lacks is never deleted, and the user's index and branch are never changed. Calls throw `UNTRUSTED`,
 * `GIT_MISSING`, `GIT_FAILED`, `NO_REPOSITORY`, `NO_COMMIT`, `NO_WORKTREE`, `UNSAVED` or a `WORKTREE_…` code with the reason.
 * They may overlap, except that only one `apply` may write to a checkout at a time.
 */
import type {} from '@deepseek-ai/cordis'

export interface Worktree {
  readonly name: string
  readonly path: string
  /** The main checkout. */
  readonly repository: string
}

export interface WorktreeStatus {
  /** The files of the main checkout that applying would change. */
  readonly unapplied: readonly string[]
  /** Those that both sides changed in ways that do not merge. */
  readonly conflicts: readonly string[]
  /** The files whose work was applied once, and has since been taken out of the main checkout. */
  readonly discarded: readonly string[]
  /** Ignored files and nested repositories, which are never applied. */
  readonly leftovers: readonly string[]
}

export interface NewWorktree extends Worktree {
  readonly cwd: string
  /** Why the project's set-up script did not succeed. */
  readonly setupProblem: string | undefined
}

export interface Worktrees {
  /** A new worktree that starts from the checkout as it is on disk, uncommitted work included. Gives the folder in it that matches `cwd`. */
  create(cwd: string, signal?: AbortSignal): Promise<NewWorktree>
  /** Makes a removed worktree afresh in its old place. Gives its `setupProblem`. */
  restore(worktree: Worktree, signal?: AbortSignal): Promise<string | undefined>
  /** Those of the repository that holds `cwd`. */
  list(cwd: string): Promise<Worktree[]>
  status(worktree: Worktree): Promise<WorktreeStatus>
  /**
   * Merges into the main checkout's files, leaving its index and branch alone. With conflicts it writes nothing, unless
   * `markConflicts`. With no new work it brings back what was discarded, and gives that as `unapplied`.
   */
  apply(
    worktree: Worktree,
    options?: { readonly markConflicts?: boolean },
  ): Promise<WorktreeStatus & { readonly written: boolean }>
  /**
   * Always refuses while there is unapplied work. If the main checkout no longer has all that was applied, the worktree's
   * files are first saved as a commit, and this gives the ref of that.
   */
  remove(worktree: Worktree, options?: { readonly withLeftovers?: boolean }): Promise<string | undefined>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    worktrees: Worktrees
  }
  interface Events {
    /** The main checkout now has the worktree's changes to these files, which are relative. `conflicts` got markers instead. */
    'worktree/applied'(worktree: Worktree, files: readonly string[], conflicts: readonly string[]): Promise<void>
  }
}

/** The worktree that a folder lies in, by its path alone. */
export function worktreeAt(cwd: string | undefined): Worktree | undefined {
  const [path, repository, name] = /^(.*)\.worktrees[/\\](reins-[0-9a-f]{6})(?=$|[/\\])/.exec(cwd ?? '') ?? []
  return path && repository && name ? { name, path, repository } : undefined
}

/** The folder of the main checkout that a folder in a worktree stands for. Any other folder stands for itself. */
export function mainFolderOf(cwd: string): string {
  const worktree = worktreeAt(cwd)
  return worktree ? worktree.repository + cwd.slice(worktree.path.length) : cwd
}
