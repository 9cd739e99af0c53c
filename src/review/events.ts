/** What a log records about files: each change, each review decision, and each rewind. A subagent's are in its root session's log. */
import type {} from '../session/events.ts'

/** A file at one moment. */
export interface FileVersion {
  /** The blob with its bytes. */
  readonly blob: string
  /** The blob is an editor's unsaved text, as UTF-8. */
  readonly unsaved?: true
  /** Permission bits, where they matter to putting the file back. */
  readonly mode?: number
  /** It is a symbolic link, and the blob is its target. */
  readonly link?: true
}

export interface LineCounts {
  readonly added: number
  readonly removed: number
}

/** `before` is null for a new file, and `after` for a deleted one. */
export interface Transition<T> {
  readonly before: T | null
  readonly after: T | null
}

export interface LoggedChange extends Transition<FileVersion>, LineCounts {
  readonly path: string
  /** For a file with unsaved text, its second version: the disk if the change is to the buffer, and the reverse. */
  readonly other?: Transition<FileVersion>
  readonly movedFrom?: string
  /** A command of another session ran at the same time, and may be the one that made the change. */
  readonly shared?: true
}

/** The tool call behind a change. */
export interface Author {
  /** The root session. */
  readonly sessionId: string
  readonly callId: string
  /** The subagent's session, if one made the call. */
  readonly subagentId?: string
}

export type Verdict = 'keep' | 'undo'

export interface DecidedFile extends LineCounts {
  readonly path: string
  /** The calls whose changes were decided on. */
  readonly callIds: readonly string[]
  /** For the model: the start of what was undone. */
  readonly excerpt?: string
}

declare module '../session/events.ts' {
  interface SessionEventMap {
    /** `gaps` say what a command may have changed beyond what is listed. Only a command's event has them, though they may be none. */
    'reins/files-changed': Omit<Author, 'sessionId'> & { changes: readonly LoggedChange[]; gaps?: readonly string[] }
    /** `undoes` is the seq of the rewind that this one takes back. A fork made in between gets a copy. */
    'reins/files-rewound': { changes: readonly LoggedChange[]; promptSeq?: number; undoes?: number }
    'reins/review-decision': { verdict: Verdict; files: readonly DecidedFile[]; reason?: string }
    /** An undo was taken back, and its changes are pending again. */
    'reins/review-redo': { paths: readonly string[] }
    /** By path, the blob that describes what now waits for review, or null for nothing. The newest in any log holds. */
    'reins/review-state': { files: Readonly<Record<string, string | null>> }
  }
}
