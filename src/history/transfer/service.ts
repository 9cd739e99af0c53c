/**
 * `ctx.sessionTransfer`: copies of sessions, whether forked, rescued, exported or imported. A copy is stored and not
 * live: open it with `agents.open(header.id)`. The source is never changed, so calls may overlap. Throws `OPEN_TURN`,
 * `INVALID_BOUNDARY`, `IMPORT_SOURCE_MISSING`, and what persistence throws.
 */
import type { SessionHeader } from '../../session/header.ts'

export type ExportFormat = 'markdown' | 'jsonl'

export interface ImportResult {
  readonly id: string
  readonly source: string
  /** `present` means that Reins already has the session. */
  readonly status: 'imported' | 'present' | 'skipped'
  /** Why it was skipped, or what was left out. */
  readonly note?: string
}

export interface SessionTransfer {
  /** Copies a live or stored session up to and including `boundary`; by default, all but a turn that is still running. */
  fork(id: string, boundary?: number): Promise<SessionHeader>
  /** Copies all that is sound of a damaged session, and closes the turn in which it breaks off. */
  continueInCopy(id: string): Promise<SessionHeader>
  export(id: string, format: ExportFormat): Promise<string>
  /** From a dsh home (by default `$DSH_HOME`, else `~/.dsh`), a folder of logs, or one log file. No permission comes along. */
  import(source?: string): Promise<ImportResult[]>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessionTransfer: SessionTransfer
  }
  interface Events {
    /** A fork has been stored. */
    'session/forked'(header: SessionHeader): Promise<void>
  }
}
