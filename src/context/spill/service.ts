/**
 * `ctx.spillStore`: private files for output that is too large to show the model whole. They lie under `<home>/spill`.
 * Each call makes a new file that only the user can read, so calls may overlap. They reject with the disk's error.
 */
import type { Writable } from 'node:stream'

export interface SpillStore {
  /** Returns the path, which the model can `read` or `grep`. */
  saveText(sessionId: string, text: string): Promise<string>
  /** For output that must not be held in memory. End the stream when done. */
  open(sessionId: string): Promise<{ readonly path: string; readonly stream: Writable }>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    spillStore: SpillStore
  }
}
