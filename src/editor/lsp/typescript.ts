/**
 * The built-in TypeScript extension answers requests for a file's diagnostics, which needs neither a tab nor a wait.
 * That is a command of the extension and not the editor's API, so the generic path takes over wherever it is missing.
 */
import * as vscode from 'vscode'
import type { Diagnostic, Position } from '../../capabilities/lsp/service.ts'
import { within } from '../../base/waiting.ts'
import type { BackgroundTabs } from './tabs.ts'
import { poll } from './poll.ts'

const EXTENSION = 'vscode.typescript-language-features'
const LANGUAGES = /^(type|java)script(react)?$/
const START_MS = 10_000

interface Response<Body> {
  readonly body?: Body
  readonly _serverType?: string
}
interface ServerDiagnostic {
  readonly start: { line: number; offset: number }
  readonly text: string
  readonly code?: number
  readonly category: string
}

export class TypeScriptServer {
  private readonly tabs: BackgroundTabs
  private readonly known = new WeakSet<vscode.TextDocument>()
  private silent = false

  constructor(tabs: BackgroundTabs) {
    this.tabs = tabs
  }

  serves({ languageId }: vscode.TextDocument): boolean {
    return LANGUAGES.test(languageId) && vscode.extensions.getExtension(EXTENSION) !== undefined
  }

  /** Waits until the server has the document, and tells whether it does. From then on, a request is queued as soon as it is made. */
  async start(document: vscode.TextDocument, signal?: AbortSignal): Promise<boolean> {
    if (this.known.has(document)) return true
    const answer = async (): Promise<unknown> =>
      (await within(START_MS, request('syntacticDiagnosticsSync', document), signal))?.body
    // Another extension may have taken the language over. Then only the first call waits.
    const answered = await poll(this.silent ? 0 : START_MS, 50, answer, signal)
    this.silent = !answered
    if (answered) this.known.add(document)
    return !this.silent
  }

  /** The answer is about the text that the document has when this is called. */
  async diagnostics(document: vscode.TextDocument): Promise<Diagnostic[] | undefined> {
    const [syntax, types] = await Promise.all([
      request<ServerDiagnostic[]>('syntacticDiagnosticsSync', document),
      request<ServerDiagnostic[]>('semanticDiagnosticsSync', document),
    ])
    if (!syntax?.body || !types?.body) return undefined
    return [...syntax.body, ...types.body].flatMap(({ start, text: message, code = '', category: severity }) => {
      if (severity !== 'error' && severity !== 'warning') return []
      return { line: start.line - 1, character: start.offset - 1, severity, message, code: `TS${code}` }
    })
  }

  /**
   * While it takes a project to be loading, the extension lets a server that knows one file answer, plausibly and wrongly.
   * For files with no tsconfig.json, that lasts until it has checked a tab. Tells whether the server of the whole project answers.
   */
  async loaded(document: vscode.TextDocument, { line, character }: Position, signal: AbortSignal): Promise<boolean> {
    if (!(await this.start(document, signal))) return true
    const whole = async (): Promise<boolean> =>
      (await within(START_MS, request('quickinfo', document, { line: line + 1, offset: character + 1 }), signal))
        ?._serverType !== 'syntax'
    if (await whole()) return true
    await this.tabs.ensure(document.uri)
    return poll(START_MS, 100, whole, signal)
  }
}

async function request<Body>(
  command: string,
  { uri }: vscode.TextDocument,
  args: object = {},
): Promise<Response<Body> | undefined> {
  return vscode.commands
    .executeCommand<Response<Body> | undefined>('typescript.tsserverRequest', command, { ...args, file: uri })
    .then(undefined, () => undefined)
}
