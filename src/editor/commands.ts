/** Commands that exist from activation on, and load Reins when they are first run. */
import * as vscode from 'vscode'
import { showFailure } from './notices.ts'
import type { EarlyHost } from './service.ts'

type Handler = (...args: never[]) => unknown

export class Commands {
  private readonly handlers = new Map<string, Handler>()
  private readonly registered = new Set<string>()
  private readonly host: EarlyHost

  constructor(host: EarlyHost) {
    this.host = host
    const manifest = host.extension.extension.packageJSON as { contributes: { commands: { command: string }[] } }
    for (const { command } of manifest.contributes.commands) this.register(command)
  }

  /** Returns the way to take the handler back. */
  serve(id: string, handler: Handler): () => void {
    this.register(id)
    this.handlers.set(id, handler)
    return () => {
      if (this.handlers.get(id) === handler) this.handlers.delete(id)
    }
  }

  private register(id: string): void {
    if (this.registered.has(id)) return
    this.registered.add(id)
    this.host.extension.subscriptions.push(
      vscode.commands.registerCommand(id, (...args: never[]) => this.run(id, args)),
    )
  }

  private async run(id: string, args: never[]): Promise<unknown> {
    try {
      if (!this.handlers.has(id)) await this.host.product()
      const handler = this.handlers.get(id)
      if (!handler) throw new Error(vscode.l10n.t('The plugin that serves {0} is disabled.', id))
      return await handler(...args)
    } catch (error) {
      showFailure(error)
      return undefined
    }
  }
}
