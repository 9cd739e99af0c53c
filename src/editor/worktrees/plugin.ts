/** The editor's commands for worktree sessions. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/service.ts'
import { worktreeAt, type Worktree } from '../../orchestration/worktrees/service.ts'
import type {} from '../../review/service.ts'
import type {} from '../../storage/service.ts'
import { inform, dialog } from '../notices.ts'
import type {} from '../panel/service.ts'
import { sessionIdOf } from '../service.ts'

export const name = 'worktree-commands'
export const inject = ['app', 'editor', 'agents', 'worktrees', 'sessionPersistence']

export function apply(ctx: Context): void {
  ctx.editor.command(ctx, 'reins.startWorktreeSession', async () => {
    const { cwd } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: vscode.l10n.t('Creating a worktree') },
      () => ctx.worktrees.create(folder(ctx)),
    )
    const { agent } = await ctx.agents.create({ meta: { cwd } })
    await vscode.commands.executeCommand('reins.openSession', agent.id)
  })
  ctx.editor.command(ctx, 'reins.applyWorktree', async (target: unknown) => {
    const worktree = await choose(ctx, sessionIdOf(target))
    if (worktree) await applyWorktree(ctx, worktree)
  })
  ctx.editor.command(ctx, 'reins.removeWorktree', async (target: unknown) => {
    const worktree = await choose(ctx, sessionIdOf(target))
    if (worktree) await removeWorktree(ctx, worktree)
  })
}

function folder(ctx: Context): string {
  const [root] = ctx.app.roots()
  if (!root) throw new Error(vscode.l10n.t('Open a folder first.'))
  return root
}

/** The worktree of the session, else of the panel that is showing, else one that the user picks. */
async function choose(
  ctx: Context,
  sessionId: string | undefined = ctx.get('panels')?.current,
): Promise<Worktree | undefined> {
  const own =
    sessionId && worktreeAt((await ctx.sessionPersistence.inspect(sessionId).catch(() => undefined))?.meta.cwd)
  if (own) return own
  const all = await ctx.worktrees.list(folder(ctx))
  if (!all.length) throw new Error(vscode.l10n.t('This repository has no worktree of Reins.'))
  return vscode.window.showQuickPick(
    all.map(worktree => ({ ...worktree, label: worktree.name, description: worktree.path })),
  )
}

async function applyWorktree(ctx: Context, worktree: Worktree): Promise<void> {
  let outcome = await ctx.worktrees.apply(worktree)
  if (!outcome.written) {
    const message = vscode.l10n.t('The worktree conflicts with the main checkout. Nothing has been applied.')
    if (!(await dialog(message, outcome.conflicts.join('\n'), vscode.l10n.t('Apply with conflict markers')))) return
    outcome = await ctx.worktrees.apply(worktree, { markConflicts: true })
    for (const file of outcome.conflicts)
      await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(join(worktree.repository, file)), {
        preview: false,
      })
    return
  }
  const message = outcome.unapplied.length
    ? vscode.l10n.t('Applied to the main checkout: {0}', outcome.unapplied.join(', '))
    : vscode.l10n.t('The main checkout already has all of this work.')
  void inform(message)
}

async function removeWorktree(ctx: Context, worktree: Worktree): Promise<void> {
  const { unapplied, leftovers } = await ctx.worktrees.status(worktree)
  const message = vscode.l10n.t('The worktree holds files that git ignores. Removing it deletes them.')
  if (leftovers.length && !unapplied.length && !(await dialog(message, leftovers.join('\n'), vscode.l10n.t('Remove'))))
    return
  await ctx.worktrees.remove(worktree, { withLeftovers: leftovers.length > 0 })
  await endReview(ctx, worktree)
  void inform(vscode.l10n.t('Removed the worktree {0}.', worktree.name))
}

/** All of its work has been applied. `keep` ends the review of a file that the agent deleted, and `refresh` that of one that has just gone. */
async function endReview(ctx: Context, worktree: Worktree): Promise<void> {
  const review = ctx.get('review')
  if (!review) return
  for (const path of review.tracked())
    if (worktreeAt(path)?.path === worktree.path) await review.keep({ path }).then(() => review.refresh(path))
}
