/** Fork, export and import, with the questions that each asks. */
import { homedir } from 'node:os'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../boot/service.ts'
import type {} from '../../history/feed/service.ts'
import type { ImportResult } from '../../history/transfer/service.ts'
import { codeOf } from '../../base/errors.ts'
import type {} from '../../storage/service.ts'
import { inform, dialog } from '../notices.ts'
import type {} from '../panel/service.ts'
import { isLostItem, sessionIdOf } from '../service.ts'
import { choose } from '../tree/choose.ts'

const MAX_NOTES = 6

/** The tree passes its selection as a second argument, which is no boundary. */
export async function fork(ctx: Context, args: readonly unknown[]): Promise<string | undefined> {
  const [, boundary] = args
  const id = await chooseSession(ctx, args, vscode.l10n.t('Session to fork'))
  if (!id) return undefined
  const copy = await ctx.sessionTransfer.fork(id, typeof boundary === 'number' ? boundary : undefined)
  await vscode.commands.executeCommand('reins.openSession', copy.id)
  return copy.id
}

export async function exportToFile(ctx: Context, args: readonly unknown[]): Promise<void> {
  const id = await chooseSession(ctx, args, vscode.l10n.t('Session to export'))
  if (!id) return
  const formats = [
    { label: 'Markdown', description: vscode.l10n.t('A transcript to read or share'), format: 'markdown', type: 'md' },
    {
      label: 'JSONL',
      description: vscode.l10n.t('The whole log, which Reins can import'),
      format: 'jsonl',
      type: 'jsonl',
    },
  ] as const
  const choice = await vscode.window.showQuickPick(formats, { placeHolder: vscode.l10n.t('Export as') })
  if (!choice) return
  const title = (await ctx.sessionPersistence.inspect(id)).session.last('session/title')?.data.title ?? ''
  const words = title.match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['session']
  const fileName = `${words.join('-').toLowerCase()}.${choice.type}`
  const file = await vscode.window.showSaveDialog({
    title: vscode.l10n.t('Export session'),
    defaultUri: vscode.Uri.file(join(ctx.app.roots()[0] ?? homedir(), fileName)),
    filters: { [choice.label]: [choice.type] },
  })
  if (!file) return
  await vscode.workspace.fs.writeFile(file, Buffer.from(await ctx.sessionTransfer.export(id, choice.format)))
  await vscode.commands.executeCommand('vscode.open', file)
}

export async function importDsh(ctx: Context): Promise<void> {
  const run = async (source?: string): Promise<ImportResult[]> =>
    vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: vscode.l10n.t('Importing dsh sessions') },
      () => ctx.sessionTransfer.import(source),
    )
  const results = await run().catch(async (error: unknown) => {
    if (codeOf(error) !== 'IMPORT_SOURCE_MISSING') throw error
    const [folder] =
      (await vscode.window.showOpenDialog({
        title: vscode.l10n.t('There is no ~/.dsh. Choose the dsh home'),
        openLabel: vscode.l10n.t('Import'),
        canSelectFiles: false,
        canSelectFolders: true,
      })) ?? []
    return folder && run(folder.fsPath)
  })
  if (results) void report(ctx, results)
}

async function report(ctx: Context, results: readonly ImportResult[]): Promise<void> {
  const count = (wanted: ImportResult['status']): number => results.filter(({ status }) => status === wanted).length
  const notes = results.flatMap(({ id, note }) => (note ? `${id}: ${note}` : []))
  for (const note of notes) ctx.logger.warn('Importing %s', note)
  const message = results.length
    ? vscode.l10n.t(
        'dsh sessions: {0} imported, {1} already here, {2} skipped.',
        count('imported'),
        count('present'),
        count('skipped'),
      )
    : vscode.l10n.t('That dsh home has no sessions.')
  if (!(await inform(message, ...(notes.length ? [vscode.l10n.t('Show details')] : [])))) return
  const shown = notes.slice(0, MAX_NOTES)
  const more = notes.length - shown.length
  if (more) shown.push(vscode.l10n.t('{0} more are in the log (Reins: Show log).', more))
  await dialog(message, shown.join('\n\n'))
}

/** The one given, else the one on show, else the user's pick. */
async function chooseSession(ctx: Context, args: readonly unknown[], placeHolder: string): Promise<string | undefined> {
  const shown = isLostItem(args) ? undefined : ctx.get('panels')?.current
  return sessionIdOf(args[0]) ?? shown ?? choose((await ctx.get('sessionFeed')?.recent()) ?? [], placeHolder)
}
