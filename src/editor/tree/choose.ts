/** Asks which session a command is meant for. */
import * as vscode from 'vscode'
import type { SessionSummary } from '../../history/feed/service.ts'
import { inform } from '../notices.ts'
import { Presenter } from './presenter.ts'

export async function choose(sessions: readonly SessionSummary[], placeHolder: string): Promise<string | undefined> {
  if (!sessions.length) return void inform(vscode.l10n.t('There is no session to choose from.'))
  const presenter = new Presenter()
  return (
    await vscode.window.showQuickPick(
      sessions.map(session => presenter.pick(session)),
      { placeHolder, matchOnDescription: true },
    )
  )?.sessionId
}
