/** A file's diagnostics for its present text. Servers give no "done" signal, so an answer is a report after the last change, and then quiet. */
import * as vscode from 'vscode'
import type { Comparison, Diagnosis, Diagnostic } from '../../capabilities/lsp/service.ts'
import { within } from '../../base/waiting.ts'
import type { Documents } from './documents.ts'
import type { BackgroundTabs } from './tabs.ts'
import type { TypeScriptServer } from './typescript.ts'
import { poll } from './poll.ts'

const QUIET_MS = 250
const ANSWER_MS = 3000
/** The change itself waits for this one. */
const BASELINE_MS = 1000
/** A server gets this long from the first use of its language. */
const START_MS = 5000
/** After this many in a row, a server is waited for only briefly. */
const MISSES = 2
const BRIEF_MS = 600
/** How long after a change the files that depend on it may take to be checked again. */
const DEPENDENT_MS = 2000
const TYPESCRIPT_MS = 15_000
const MAX_FILES = 10
const MAX_NEIGHBOURS = 8
const NEIGHBOURS_MS = 100
const PROSE = new Set(['plaintext', 'markdown', 'log'])

export class Diagnostics implements vscode.Disposable {
  private readonly documents: Documents
  private readonly tabs: BackgroundTabs
  private readonly typescript: TypeScriptServer
  private readonly changedAt = new Map<string, number>()
  private readonly languageChangedAt = new Map<string, number>()
  private readonly reportedAt = new Map<string, number>()
  private readonly misses = new Map<string, number>()
  private readonly listeners: vscode.Disposable

  constructor(documents: Documents, tabs: BackgroundTabs, typescript: TypeScriptServer) {
    this.documents = documents
    this.tabs = tabs
    this.typescript = typescript
    this.listeners = vscode.Disposable.from(
      vscode.workspace.onDidOpenTextDocument(document => {
        this.touch(document)
      }),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (!contentChanges.length) return
        this.touch(document)
        if (document.uri.scheme === 'file') this.languageChangedAt.set(document.languageId, performance.now())
      }),
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        for (const uri of uris) this.reportedAt.set(uri.toString(), performance.now())
      }),
    )
  }

  dispose(): void {
    this.listeners.dispose()
  }

  async of(path: string, signal: AbortSignal, answerMs: number = ANSWER_MS): Promise<Diagnosis> {
    const document = await this.documents.open(path)
    if (!document || !(await this.served(document, signal))) return 'no-server'
    if (!(await this.documents.current(document, signal))) return 'unknown'
    if (await this.isTypeScript(document, signal))
      return (await within(TYPESCRIPT_MS, this.typescript.diagnostics(document), signal)) ?? 'unknown'
    return this.published(document, signal, answerMs)
  }

  /** Waits for the editor's problem list to show these. */
  async shown({ uri }: vscode.TextDocument, expected: readonly Diagnostic[], signal: AbortSignal): Promise<void> {
    await this.tabs.ensure(uri)
    const allListed = (): boolean => {
      const positions = new Set(listed(uri).map(({ line, character }) => `${line}:${character}`))
      return expected.every(({ line, character }) => positions.has(`${line}:${character}`))
    }
    await poll(ANSWER_MS, 20, allListed, signal)
  }

  /** What the editor's problem list has for the file, once its servers have reported on the present text. */
  private async published(document: vscode.TextDocument, signal: AbortSignal, answerMs: number): Promise<Diagnosis> {
    const { uri, languageId } = document
    const key = uri.toString()
    const reportedSince = (time: number): boolean => (this.reportedAt.get(key) ?? (listed(uri).length ? 1 : 0)) > time
    const askedAt = performance.now()
    // Some servers report when a document opens, some when its tab does, and a file may have both kinds.
    const newTab = await this.tabs.ensure(uri)
    const since = (): number =>
      Math.max(this.changedAt.get(key) ?? 0, newTab && this.tabs.wasClosed(uri) && !listed(uri).length ? askedAt : 0)
    if (newTab) await poll(BRIEF_MS, 20, () => reportedSince(askedAt), signal)
    const misses = this.misses.get(languageId)
    let waitMs = answerMs
    if (misses === undefined) waitMs = Math.max(answerMs, START_MS - this.documents.age(document))
    else if (misses >= MISSES) waitMs = answerMs / 5
    const answered = await poll(waitMs, 20, () => reportedSince(since()), signal)
    this.misses.set(languageId, answered ? 0 : (misses ?? 0) + 1)
    // A change to another file may break this one, but if it does not, a server need not report again.
    const languageChangedAt = this.languageChangedAt.get(languageId) ?? 0
    const patienceMs = languageChangedAt + DEPENDENT_MS - performance.now()
    if (answered) await poll(patienceMs, 20, () => reportedSince(languageChangedAt), signal)
    if (answered) await poll(ANSWER_MS, 20, () => !reportedSince(performance.now() - QUIET_MS), signal)
    return answered ? listed(uri) : 'unknown'
  }

  async watch(paths: readonly string[], signal: AbortSignal): Promise<() => Promise<Comparison[]>> {
    const watched = paths.filter(inWorkspace)
    const baselines = await Promise.all(watched.slice(0, MAX_FILES).map(path => this.baseline(path, signal)))
    const opened = baselines.flatMap(({ document }) => document ?? [])
    const others = this.neighbours(opened).filter(({ uri }) => !paths.includes(uri.fsPath))
    const neighbours = others.map(document => ({
      document,
      before: this.snapshot(document),
    }))
    return async () => {
      const own = await Promise.all(
        baselines.map(async ({ path, before }) => {
          const after = await this.of(path, signal)
          return { path, after, before: (await within(NEIGHBOURS_MS, before)) ?? 'unknown' }
        }),
      )
      const around = await Promise.all(
        neighbours.map(async ({ document, before }) => {
          const waitMs = isOnScreen(document) ? ANSWER_MS : NEIGHBOURS_MS
          const both = await within(waitMs, Promise.all([before, this.snapshot(document)]))
          return both ? [{ path: document.uri.fsPath, before: both[0], after: both[1] }] : []
        }),
      )
      const unchecked = watched
        .slice(MAX_FILES)
        .map((path): Comparison => ({ path, before: 'unknown', after: 'unchecked' }))
      return [...own, ...around.flat(), ...unchecked]
    }
  }

  async prepare(path: string): Promise<void> {
    const document = inWorkspace(path) && (await this.documents.open(path))
    if (document && (await this.isTypeScript(document))) await this.typescript.diagnostics(document)
  }

  /** Whether any extension offers this language anything. */
  async served({ languageId, uri }: vscode.TextDocument, signal: AbortSignal): Promise<boolean> {
    if (listed(uri).length || this.misses.has(languageId)) return true
    if (PROSE.has(languageId)) return false
    const startsFor = ({ packageJSON }: vscode.Extension<unknown>): boolean =>
      Boolean((packageJSON as { activationEvents?: string[] }).activationEvents?.includes(`onLanguage:${languageId}`))
    if (vscode.extensions.all.some(startsFor)) return true
    const asking = vscode.commands.executeCommand<unknown[] | undefined>('vscode.executeDocumentSymbolProvider', uri)
    const symbols = await within(BRIEF_MS, asking, signal)
    return Boolean(symbols?.length)
  }

  /** TypeScript answers in order, so the change need not wait for the answer about the old text. */
  private async baseline(
    path: string,
    signal: AbortSignal,
  ): Promise<{ path: string; document: vscode.TextDocument | undefined; before: Promise<Diagnosis> }> {
    const document = await this.documents.open(path)
    const queued =
      document && (await this.isTypeScript(document, signal)) && (await this.documents.current(document, signal))
    return {
      path,
      document,
      before: queued ? this.snapshot(document) : Promise.resolve(await this.of(path, signal, BASELINE_MS)),
    }
  }

  /** The open files of the same language that the user or the agent is working with: those on screen, then those opened last. */
  private neighbours(own: readonly vscode.TextDocument[]): vscode.TextDocument[] {
    const family = (document: vscode.TextDocument): string =>
      this.typescript.serves(document) ? 'typescript' : document.languageId
    const families = new Set(own.map(family))
    return vscode.workspace.textDocuments
      .filter(document => families.has(family(document)) && !own.includes(document))
      .filter(({ uri }) => uri.scheme === 'file' && inWorkspace(uri.fsPath))
      .sort((a, b) => Number(isOnScreen(a)) - Number(isOnScreen(b)))
      .slice(-MAX_NEIGHBOURS)
      .reverse()
  }

  /** Diagnostics with no tab opened and no report awaited. */
  private async snapshot(document: vscode.TextDocument): Promise<Diagnosis> {
    return this.typescript.serves(document)
      ? ((await this.typescript.diagnostics(document)) ?? 'unknown')
      : listed(document.uri)
  }

  private async isTypeScript(document: vscode.TextDocument, signal?: AbortSignal): Promise<boolean> {
    return this.typescript.serves(document) && this.typescript.start(document, signal)
  }

  private touch({ uri }: vscode.TextDocument): void {
    if (uri.scheme === 'file') this.changedAt.set(uri.toString(), performance.now())
  }
}

/** Elsewhere the editor does not notice that a hidden document's file has changed. */
function inWorkspace(path: string): boolean {
  return vscode.workspace.getWorkspaceFolder(vscode.Uri.file(path)) !== undefined
}

function isOnScreen(document: vscode.TextDocument): boolean {
  return vscode.window.visibleTextEditors.some(editor => editor.document === document)
}

function listed(uri: vscode.Uri): Diagnostic[] {
  return vscode.languages
    .getDiagnostics(uri)
    .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
    .map(({ range: { start }, severity, message, code, source }) => ({
      line: start.line,
      character: start.character,
      severity: severity === vscode.DiagnosticSeverity.Error ? 'error' : 'warning',
      message,
      code: [source, typeof code === 'object' ? code.value : code].filter(Boolean).join(' '),
    }))
}
