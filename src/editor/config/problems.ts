/** Tells the user how a change of configuration went, and marks the line that is wrong. */
import * as vscode from 'vscode'
import { abbreviateHome } from '../../boot/home.ts'
import type { ReloadListener } from '../../boot/reload.ts'
import { ConfigError } from '../../boot/service.ts'
import { messageOf } from '../../base/errors.ts'
import { alert } from '../notices.ts'

const STATUS_MS = 5000

export class ConfigProblems implements ReloadListener {
  private readonly diagnostics = vscode.languages.createDiagnosticCollection('reins-configuration')
  private readonly output: vscode.LogOutputChannel
  private readonly home: string

  constructor(extension: vscode.ExtensionContext, output: vscode.LogOutputChannel, home: string) {
    this.home = home
    this.output = output
    extension.subscriptions.push(this.diagnostics)
  }

  reloaded(ids: readonly string[]): void {
    this.clear()
    if (!ids.length) return
    this.output.info(`The configuration was reloaded: ${ids.join(', ')}`)
    vscode.window.setStatusBarMessage(vscode.l10n.t('Reins reloaded {0}', ids.join(', ')), STATUS_MS)
  }

  failed(error: unknown): void {
    const location = this.mark(error)
    const message = vscode.l10n.t(
      'Reins keeps its earlier configuration. {0}',
      abbreviateHome(messageOf(error), this.home),
    )
    this.output.error(message)
    void alert(message, ...(location ? [vscode.l10n.t('Go to line')] : [])).then(chosen => {
      if (chosen && location) void vscode.window.showTextDocument(location.uri, { selection: location.range })
    })
  }

  clear(): void {
    this.diagnostics.clear()
  }

  mark(error: unknown): vscode.Location | undefined {
    this.clear()
    if (!(error instanceof ConfigError) || !error.location) return undefined
    const { file, line } = error.location
    const uri = vscode.Uri.file(file)
    const range = new vscode.Range(line - 1, 0, line - 1, Number.MAX_SAFE_INTEGER)
    const diagnostic = new vscode.Diagnostic(range, abbreviateHome(error.message, this.home))
    diagnostic.source = 'Reins'
    this.diagnostics.set(uri, [diagnostic])
    return new vscode.Location(uri, range)
  }
}
