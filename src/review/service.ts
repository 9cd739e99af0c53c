/**
 * `ctx.review`, the changes that wait for Keep or Undo, and `ctx.rewind`, the way back to an earlier prompt.
 *
 * Paths are absolute. Neither removes what the user or another session wrote unless told to overwrite, and each logs
 * what it did. Calls may overlap: review runs them in order, and a rewind throws `AGENT_BUSY` while its session works.
 * A file with unsaved text has two versions. Both act on each, and never save or drop the unsaved one.
 * Review throws `REVIEW_FAILED`, leaving pending what it could not undo. Rewind throws `REWIND_CONFLICT` before any file
 * changes, `REWIND_INCOMPLETE` if some could not be written, and `REWIND_NOT_FOUND`, `REWIND_UNAVAILABLE` or
 * `INVALID_BOUNDARY` if there is nothing to go back to or to fork with.
 */
import type { TextFile } from '../capabilities/fs/service.ts'
import type { Session } from '../session/session.ts'
import type { Author, LineCounts, Transition } from './events.ts'

/** What a file holds. Unsaved text has no `bytes`, and a binary file no `file`. The bytes of a `link` are its target. */
export interface Content {
  readonly bytes: Uint8Array | undefined
  readonly file: TextFile | undefined
  readonly mode?: number | undefined
  readonly link?: true
}

export interface Change extends Transition<Content> {
  readonly path: string
  /** For a file with unsaved text, its second version: the disk if the change is to the buffer, and the reverse. */
  readonly other?: Transition<Content> | undefined
  readonly movedFrom?: string | undefined
  /** A command of another session may be the one that made it. */
  readonly shared?: true | undefined
}

export type ChangeCause = { readonly kind: 'tool' | 'command'; readonly author: Author } | { readonly kind: 'rewind' }

export type FileStatus = 'created' | 'modified' | 'deleted'

export interface PendingHunk {
  /** Stays the same while the user types. */
  readonly id: string
  /** The hunks that it grew from, when the agent edited them again or typing joined them. */
  readonly formerIds?: readonly string[]
  /** The line, counted from 0, where `added` starts and `removed` used to be. */
  readonly start: number
  /** Lines keep their line endings. */
  readonly added: readonly string[]
  readonly removed: readonly string[]
  /** `added` as the agent wrote it. Whatever differs is the user's. */
  readonly written: readonly string[]
  readonly authors: readonly Author[]
}

export interface PendingFile extends LineCounts {
  readonly path: string
  readonly status: FileStatus
  /** Empty for a deleted, empty or binary file, which is decided as a whole. */
  readonly hunks: readonly PendingHunk[]
  readonly authors: readonly Author[]
  /** For a created file, the deleted one that it was moved from. The two are decided together. */
  readonly movedFrom?: string
  /** Some of the change is on disk and not in the unsaved text. That part is counted, has no hunks, and is decided with the file. */
  readonly diskOnly?: true
}

/** A file that a session or its subagents changed. The counts are of what still stands. */
export interface ChangedFile extends LineCounts {
  readonly path: string
  readonly status: FileStatus
  /** Some of the change still waits for Keep or Undo. */
  readonly pending: boolean
}

/** Selects the pending changes that fit every given field. `{}` is all of them. */
export interface ReviewTarget {
  readonly sessionId?: string
  readonly callId?: string
  readonly path?: string
  readonly hunkId?: string
  /** `hunkId` also selects what that hunk has become since the agent edited it. */
  readonly followEdits?: boolean
}

export interface UndoOutcome {
  /** For `redo`. */
  readonly id: string
  /** Empty if the target selected nothing. */
  readonly paths: readonly string[]
  /** The files in which lines that the user had edited were left standing. */
  readonly keptTyping: readonly string[]
}

/** Present in the editor. Several sessions may have changes pending in one file, and all windows share them. */
export interface Review {
  /** Resolves when what was pending before a restart is known again. */
  readonly ready: Promise<void>
  pending(target?: ReviewTarget): PendingFile[]
  /** What a session changed, less what has been taken back since in any way. The session need not be live. */
  changedFiles(session: Session): Promise<ChangedFile[]>
  keep(target: ReviewTarget): Promise<void>
  /** Never removes what the user typed. The model is told at its next step, with `reason`. */
  undo(target: ReviewTarget, reason?: string): Promise<UndoOutcome>
  /** Takes back a recent undo of this window, by default the last. Refused if one of its files has changed since. */
  redo(id?: string): Promise<void>
  /** The hunks as they lie in `text`, such as an editor's, which may be ahead of or behind the file. It is asked for only if needed. */
  hunksIn(path: string, text: () => string): readonly PendingHunk[]
  /** The file's text without its pending changes. Undefined if it has none, or is binary. */
  baseline(path: string): string | undefined
  /** The files to `refresh`. Beside the pending ones, they are those whose changes went away in the last week, and may come back. */
  tracked(): string[]
  /** The user may have changed the file. */
  refresh(path: string): Promise<void>
  /** The user has renamed a file or a folder, and what is pending goes with it. */
  moved(from: string, to: string): Promise<void>
}

export interface RewindFile extends LineCounts {
  readonly path: string
  readonly action: 'restore' | 'recreate' | 'delete'
  /** Someone else has since changed the same lines, or it is `shared`. */
  readonly conflict: boolean
  /** A command of another session may be the one that changed it. */
  readonly shared: boolean
  /** For a preview. Undefined where the file is absent or binary. */
  readonly currentText: string | undefined
  readonly restoredText: string | undefined
}

export interface RewindPlan {
  /** The text of the prompt that the rewind goes back to. */
  readonly prompt: string
  readonly files: readonly RewindFile[]
  /** Commands ran since the prompt; what they did to ignored files stays. */
  readonly ranCommands: boolean
  /** What else cannot be restored, and why. */
  readonly gaps: readonly string[]
}

/** Where the same lines have changed since: leave those lines as they are, or restore them too. */
export type ConflictChoice = 'keep' | 'overwrite'

export interface LineOrigin extends Author {
  /** The seq of the `tool/call` in the session that made it. */
  readonly callSeq: number
  readonly prompt: string
}

/** `promptSeq` is the seq of any event of a turn; the rewind goes to the start of that turn. */
export interface Rewind {
  /** Writes nothing. */
  preview(sessionId: string, promptSeq: number): Promise<RewindPlan>
  /** Gives the seq that `undo` takes, or undefined if no file changed. Without `onConflict`, a conflict is refused. */
  restoreFiles(sessionId: string, promptSeq: number, onConflict?: ConflictChoice): Promise<number | undefined>
  /** Takes back a rewind, by default the session's last. */
  undo(sessionId: string, rewindSeq?: number, onConflict?: ConflictChoice): Promise<void>
  /** Gives the id of a new session that holds the conversation before the prompt. */
  fork(sessionId: string, promptSeq: number): Promise<string>
  /** The call that wrote a line, counted from 0, of the file as it is now. */
  originOf(path: string, line: number): Promise<LineOrigin | undefined>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    review: Review
    rewind: Rewind
  }
  interface Events {
    /** What is pending in these files has changed, which concerns these sessions. */
    'review/changed'(paths: readonly string[], sessionIds: readonly string[]): void
    /** Waterfall around whatever changes files for a session. `next` does it, and gives what changed. */
    'review/changing'(cause: ChangeCause, next: () => Promise<readonly Change[]>): Promise<readonly Change[]>
  }
}
