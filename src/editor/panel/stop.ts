/** The Stop command. Queued messages stay. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { Conversation } from '../../client/conversation.ts'
import type {} from '../../history/feed/service.ts'
import type {} from '../../orchestration/subagents/service.ts'
import { inform } from '../notices.ts'
import { choose } from '../tree/choose.ts'
import { worded } from '../word.ts'

/** With no session named, stops the one in view; if that is idle, all that run in this window. */
export async function stop(ctx: Context, named: string | undefined): Promise<void> {
  const wanted = named ?? ctx.get('panels')?.current
  const running = ctx.agents.list().filter(({ id, status }) => status === 'running' || ctx.get('subagents')?.isBusy(id))
  const chosen = running.filter(({ id }) => id === wanted)
  const writer = wanted && !chosen.length ? await ctx.sessionPersistence.writerOf(wanted) : undefined
  if (writer)
    return void inform(vscode.l10n.t('This session is running in {0}. Stop it there.', worded(writer.description)))
  if (!named && !running.length) return void inform(vscode.l10n.t('No session is running in this window.'))
  const stopping = named || chosen.length ? chosen : running
  await Promise.all(stopping.map(({ id }) => new Conversation(ctx, id).stop()))
}

export async function chooseAndStop(ctx: Context): Promise<void> {
  const running = (await ctx.get('sessionFeed')?.read())?.sessions.filter(
    ({ id, origin }) => origin !== 'subagent' && ctx.agents.get(id)?.status === 'running',
  )
  const id = await choose(running ?? [], vscode.l10n.t('Session to stop'))
  if (id) await stop(ctx, id)
}
