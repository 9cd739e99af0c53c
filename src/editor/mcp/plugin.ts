/** MCP servers in the editor: an early start, their inputs, word of a failure, and the status list. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../integrations/mcp/service.ts'
import { warn } from '../notices.ts'
import type {} from '../service.ts'

export const name = 'editor-mcp'
export const inject = ['app', 'editor', 'mcp']

const SHOW = 'reins.showMcpServers'

export function apply(ctx: Context): void {
  const { editor, mcp } = ctx
  editor.command(ctx, SHOW, async () => (await import('./status-list.ts')).showServers(ctx))
  ctx.on('mcp/input', async input => (await import('./secrets.ts')).answerInput(editor.extension, input))
  // Servers that need no consent are then ready by the time the first message is written.
  ctx.on('app/ready', () => {
    mcp.refresh().catch((error: unknown) => {
      ctx.logger.error(error)
    })
  })

  let failed = new Set<string>()
  ctx.on('mcp/changed', () => {
    const now = mcp.list().filter(({ state }) => state === 'failed')
    for (const server of now.filter(other => !failed.has(other.name))) {
      const message = vscode.l10n.t('The MCP server {0} is not running. {1}', server.name, server.problem ?? '')
      void warn(message, vscode.l10n.t('Show servers')).then(show => show && vscode.commands.executeCommand(SHOW))
    }
    failed = new Set(now.map(server => server.name))
  })
}
