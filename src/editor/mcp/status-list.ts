/** The list of servers, which follows their state while it is open, and what can be done with one. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type { ServerState, ServerStatus } from '../../integrations/mcp/service.ts'
import { chosenFrom, plainLine, withoutLinks } from '../notices.ts'
import { openOrStart } from '../starter-file.ts'
import { forgetInputs, hasInputs } from './secrets.ts'

type Item = vscode.QuickPickItem & { readonly server?: ServerStatus }

const TEMPLATE =
  '{\n  "mcpServers": {\n    // "files": { "command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "${workspaceFolder}"] },\n' +
  '    // "remote": { "url": "https://example.com/mcp", "headers": { "Authorization": "Bearer ${env:TOKEN}" } },\n  }\n}\n'

export async function showServers(ctx: Context): Promise<void> {
  await ctx.mcp.refresh()
  const item = await pick(ctx)
  if (item?.server) await manage(ctx, item.server)
  else if (item) await open(join(ctx.app.home, 'mcp.json'))
}

async function pick(ctx: Context): Promise<Item | undefined> {
  const picker = vscode.window.createQuickPick<Item>()
  picker.title = vscode.l10n.t('MCP servers')
  picker.placeholder = vscode.l10n.t('Choose a server to restart it or open its configuration')
  const fill = (): void => {
    const active = picker.activeItems[0]?.server
    picker.items = [
      ...ctx.mcp.list().map(itemOf),
      {
        label: `$(add) ${vscode.l10n.t('Add a server')}`,
        description: join(ctx.app.home, 'mcp.json'),
        alwaysShow: true,
      },
    ]
    if (active)
      picker.activeItems = picker.items.filter(
        ({ server }) => server?.name === active.name && server.source === active.source,
      )
  }
  fill()
  const unwatch = ctx.on('mcp/changed', fill)
  return chosenFrom(picker).finally(unwatch)
}

function itemOf(server: ServerStatus): Item {
  const { name, source, state, tools, prompts, problem } = server
  const looks: Record<ServerState, [icon: string, words: string]> = {
    starting: ['loading~spin', vscode.l10n.t('Starting')],
    ready: ['pass', vscode.l10n.t('Ready · tools: {0} · prompts: {1}', tools.length, prompts.length)],
    reconnecting: ['sync~spin', vscode.l10n.t('Reconnecting')],
    failed: ['error', vscode.l10n.t('Failed')],
    disabled: ['circle-slash', vscode.l10n.t('Disabled')],
    unaccepted: ['shield', vscode.l10n.t('Waits for your consent')],
  }
  const [icon, description] = looks[state]
  return {
    server,
    label: `$(${icon}) ${plainLine(name)}`,
    description,
    detail: plainLine(problem ?? vscode.workspace.asRelativePath(source)),
  }
}

async function manage(ctx: Context, { name, source, state }: ServerStatus): Promise<void> {
  const { mcp } = ctx
  const { extension } = ctx.editor
  // The list is not opened again, since it would close a box that asks for an input.
  const restart = async (): Promise<void> => {
    await mcp.restart(name)
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: withoutLinks(vscode.l10n.t('Starting {0}', name)) },
      () => mcp.settled(),
    )
  }
  const actions = [{ label: `$(json) ${vscode.l10n.t('Open configuration')}`, run: (): Promise<void> => open(source) }]
  if (state === 'unaccepted') actions.unshift({ label: `$(shield) ${vscode.l10n.t('Review and start')}`, run: restart })
  else if (state !== 'disabled')
    actions.unshift({ label: `$(debug-restart) ${vscode.l10n.t('Restart')}`, run: restart })
  if (await hasInputs(extension, source)) {
    const label = `$(key) ${vscode.l10n.t('Enter its inputs again')}`
    actions.push({ label, run: () => forgetInputs(extension, source).then(restart) })
  }
  const action = await vscode.window.showQuickPick(actions, { title: plainLine(name) })
  await action?.run()
}

async function open(file: string): Promise<void> {
  await vscode.languages.setTextDocumentLanguage((await openOrStart(file, TEMPLATE)).document, 'jsonc')
}
