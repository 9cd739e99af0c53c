/** The editor's commands for worktree sessions. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../agent/service.ts'
import { worktreeAt, type Worktree } from '../../orchestration/worktrees/service.ts'
import type {} from '../../history/feed/service.ts'
import type {} from '../../review/service.ts'
import type {} from '../../storage/service.ts'
import { inform, dialog, alert, plainLine } from '../notices.ts'
import type {} from '../panel/service.ts'
import { sessionIdOf } from '../service.ts'

export const name = 'worktree-commands'
export const inject = ['app', 'editor', 'agents', 'worktrees', 'sessionPersistence']

const TITLE_CHARS = 80

export function apply(ctx: Context): void {
  ctx.editor.command(ctx, 'reins.startWorktreeSession', async () => {
    const { cwd, setupProblem } = await vscode.window.withProgress(
      {
        location: vscode.ProgressLocation.Notification,
        title: vscode.l10n.t('Creating a worktree'),
        cancellable: true,
      },
      (_progress, token) => {
        const cancelled = new AbortController()
        token.onCancellationRequested(() => {
          cancelled.abort()
        })
        return ctx.worktrees.create(folder(ctx), cancelled.signal)
      },
    )
    if (setupProblem) void alert(setupProblem)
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
  const titles = await titlesOf(ctx)
  return vscode.window.showQuickPick(
    all.map(worktree => ({
      ...worktree,
      label: plainLine(titles.get(worktree.path) ?? worktree.name, TITLE_CHARS),
      description: worktree.path,
    })),
  )
}

/** By the path of each worktree, the title of the session that last worked in it. */
async function titlesOf(ctx: Context): Promise<Map<string | undefined, string>> {
  const sessions = (await ctx.get('sessionFeed')?.recent({ limit: Infinity })) ?? []
  const titled = sessions.filter(({ title }) => title).reverse()
  return new Map(titled.map(({ cwd, title }) => [worktreeAt(cwd)?.path, title]))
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
  const { unapplied, discarded } = outcome
  const applied = vscode.l10n.t('Applied to the main checkout: {0}', unapplied.join(', '))
  if (!unapplied.length) void inform(vscode.l10n.t('There is no new work to apply.'))
  else if (!discarded.length) void inform(applied)
  else
    void inform(
      vscode.l10n.t('{0}. Apply again to bring back what you discarded in {1}.', applied, discarded.join(', ')),
    )
}

async function removeWorktree(ctx: Context, worktree: Worktree): Promise<void> {
  const { unapplied, discarded, leftovers } = await ctx.worktrees.status(worktree)
  const warnings = [
    [vscode.l10n.t('The main checkout no longer has the work that was applied to these files.'), discarded],
    [vscode.l10n.t('The worktree holds files that git ignores. Removing it deletes them.'), leftovers],
  ] as const
  for (const [message, files] of unapplied.length ? [] : warnings) {
    if (files.length && !(await dialog(message, files.join('\n'), vscode.l10n.t('Remove')))) return
  }
  const savedAs = await ctx.worktrees.remove(worktree, { withLeftovers: leftovers.length > 0 })
  await endReview(ctx, worktree)
  const message = savedAs
    ? vscode.l10n.t('Removed the worktree {0}. Its files are saved in Git as {1}.', worktree.name, savedAs)
    : vscode.l10n.t('Removed the worktree {0}.', worktree.name)
  void inform(message)
}

/** All of its work has been applied. `keep` ends the review of a file that the agent deleted, and `refresh` that of one that has just gone. */
async function endReview(ctx: Context, worktree: Worktree): Promise<void> {
  const review = ctx.get('review')
  if (!review) return
  for (const path of review.tracked())
    if (worktreeAt(path)?.path === worktree.path) await review.keep({ path }).then(() => review.refresh(path))
}
