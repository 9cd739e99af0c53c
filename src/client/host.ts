/** The few things that the client needs of the program that it runs in. */
import { spell, type Wording } from '../base/phrase.ts'

export interface Host {
  /** In the user's language. An error needs none of this: it carries its wording. */
  word(said: Wording): string
  /** Without one, there is no selection, symbol or problem to attach. */
  readonly editor?: HostEditor
}

/** Paths are absolute, except that of a document that was never saved, which is its name. Lines and columns count from 1. */
export interface HostEditor {
  selection(): Selection | undefined
  problems(): Problem[]
  openPaths(): string[]
  findSymbols(query: string): Promise<CodeSymbol[]>
  /** The whole declaration whose name is on that line. */
  declarationAt(path: string, line: number): Promise<LineRange | undefined>
  /** Calls `changed` when the selection, the open folders or their trust change. Returns the way to stop. */
  watch(changed: () => void): () => void
}

export interface LineRange {
  readonly line: number
  readonly endLine: number
}

export interface Selection extends LineRange {
  readonly path: string
  readonly column: number
  readonly endColumn: number
  text(): string
}

export interface CodeSymbol extends LineRange {
  readonly name: string
  readonly path: string
}

export interface Problem {
  readonly path: string
  readonly line: number
  readonly column: number
  readonly severity: string
  readonly source: string | undefined
  readonly message: string
}

/** English, and no editor. */
export const PLAIN_HOST: Host = { word: spell }
