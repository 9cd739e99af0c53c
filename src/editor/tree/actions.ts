/** Renaming, archiving and restoring a session, from its menu or from the palette. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/service.ts'
import type { SessionSummary } from '../../history/feed/service.ts'
import type {} from '../../history/title/service.ts'
import { deriveArchived } from '../../view/tree/derive.ts'
import { sessionIdOf } from '../service.ts'
import { choose } from './choose.ts'

export async function rename(ctx: Context, target: unknown): Promise<void> {
  const id = sessionIdOf(target) ?? (await choose(await recent(ctx), vscode.l10n.t('Choose the session to rename')))
  if (id === undefined) return
  const old = (await ctx.sessionFeed.read()).sessions.find(session => session.id === id)?.title ?? ''
  const title = await vscode.window.showInputBox({
    title: vscode.l10n.t('Rename session'),
    value: old,
    prompt: vscode.l10n.t('Leave it empty to have the session named for you.'),
  })
  if (title === undefined || title === old) return
  const { session } = (await ctx.agents.open(id)).agent
  if (title.trim()) await ctx.sessionTitle.rename(session, title)
  else await ctx.sessionTitle.refresh(session)
}

export async function archive(ctx: Context, target: unknown): Promise<void> {
  const id = sessionIdOf(target) ?? (await choose(await recent(ctx), vscode.l10n.t('Choose the session to archive')))
  if (id !== undefined) await ctx.workspaceRegistry.archiveSession(id)
}

export async function unarchive(ctx: Context, target: unknown): Promise<void> {
  const id =
    sessionIdOf(target) ??
    (await choose(deriveArchived(await ctx.sessionFeed.read()), vscode.l10n.t('Choose the session to restore')))
  if (id !== undefined) await ctx.workspaceRegistry.unarchiveSession(id)
}

/** The session on screen first. */
async function recent(ctx: Context): Promise<SessionSummary[]> {
  const current = ctx.get('panels')?.current
  return (await ctx.sessionFeed.recent()).sort((a, b) => Number(b.id === current) - Number(a.id === current))
}
