/** Keeps the status bar item true, and tells the user when a session that they cannot see finishes or needs them. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/events.ts'
import type {} from '../../orchestration/subagents/service.ts'
import { inform } from '../notices.ts'
import type {} from '../panel/service.ts'
import { showStatus } from './early.ts'

export function watchSessions(ctx: Context): void {
  const { agents, panels } = ctx
  const startedAt = new Map<string, number>()
  let told: ReadonlySet<string> = new Set()
  const refresh = (): void => {
    const busy = agents.roots().filter(({ id, status }) => status === 'running' || ctx.get('subagents')?.isBusy(id))
    showStatus(busy.length, panels.waiting.size)
  }

  const notify = async (id: string, say: (title: string) => string): Promise<void> => {
    if (panels.isVisible(id) || !vscode.workspace.getConfiguration('reins').get('notifications', true)) return
    // A model may have written the title, and a notification follows links in its text.
    const title = agents.get(id)?.session.last('session/title')?.data.title ?? 'Reins'
    if (await inform(say(title), vscode.l10n.t('Open'))) await vscode.commands.executeCommand('reins.openSession', id)
  }

  ctx.on('subagent/finished', refresh)
  ctx.on('panels/changed', () => {
    const { waiting } = panels
    for (const id of waiting) if (!told.has(id)) void notify(id, title => vscode.l10n.t('“{0}” needs you.', title))
    told = waiting
    refresh()
  })
  ctx.on('agent/status', ({ agent: { id, session }, status }) => {
    refresh()
    if (session.header.origin === 'subagent') return
    if (status === 'running') return void startedAt.set(id, session.length)
    const end = session.last('turn/end')
    const isNew = end && end.seq >= (startedAt.get(id) ?? 0)
    startedAt.delete(id)
    if (!isNew || end.data.reason.kind === 'aborted') return
    void notify(id, title =>
      end.data.reason.kind === 'completed'
        ? vscode.l10n.t('“{0}” has finished.', title)
        : vscode.l10n.t('“{0}” ended before it was done.', title),
    )
  })
}
