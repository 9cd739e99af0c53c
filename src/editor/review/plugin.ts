/** The `editor-review` row: shows `ctx.review` in the editor, and serves the commands of review and rewind. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type { ReviewTarget } from '../../review/service.ts'
import { sessionIdOf } from '../service.ts'
import { pathOf, ReviewActions, type FileArgument, type LineChange } from './actions.ts'
import { filesToReview } from './changes.ts'
import { Comments } from './comments.ts'
import { Baselines } from './diffs.ts'
import { HAS_PENDING } from './early.ts'
import { followFiles } from './following.ts'
import { Indicators } from './indicators.ts'
import { Lenses } from './lenses.ts'
import { Marks } from './marks.ts'
import { Navigation } from './navigation.ts'
import { rejectWithReason } from './reject.ts'
import { ReviewSurface } from './surface.ts'

export const name = 'editor-review'
export const inject = ['editor', 'fs', 'review', 'rewind', 'agents', 'sessions', 'sessionPersistence']

function allOf(argument: unknown): ReviewTarget {
  const sessionId = sessionIdOf(argument)
  return sessionId === undefined ? {} : { sessionId }
}

/** A menu of an editor passes that editor's file instead. */
function lensTarget(argument: unknown): ReviewTarget | undefined {
  return argument instanceof vscode.Uri ? undefined : (argument as ReviewTarget | undefined)
}

export function apply(ctx: Context): void {
  const { editor, review } = ctx
  const marks = new Marks(review)
  const lenses = new Lenses(review)
  const baselines = new Baselines()
  const indicators = new Indicators()
  const comments = new Comments(ctx)
  const surface = new ReviewSurface(ctx)
  const warn = (error: unknown): void => {
    ctx.logger.warn(error)
  }
  let isRestored = false
  let tracked = new Set<string>()
  const following = followFiles(path => tracked.has(path), review, warn)
  const leaving = vscode.window.onDidChangeActiveTextEditor(() => void surface.giveWay([]).catch(warn))
  editor.own(ctx, marks, lenses, baselines, indicators, comments, following, leaving)

  const update = (paths: readonly string[]): void => {
    marks.update(paths)
    lenses.update()
    const files = filesToReview(review)
    for (const view of [baselines, indicators, comments]) view.update(paths, files)
    surface.update(paths, !isRestored).catch(warn)
    tracked = new Set(review.tracked())
    const { workspaceState } = editor.extension
    const hasPending = files.length > 0
    if (workspaceState.get(HAS_PENDING, false) !== hasPending) void workspaceState.update(HAS_PENDING, hasPending)
  }
  ctx.on('review/changed', update)
  void review.ready.then(() => {
    update(review.tracked())
    isRestored = true
  })
  comments.restore().catch(warn)

  const navigation = new Navigation(review, surface)
  const actions = new ReviewActions(review, surface, navigation)
  for (const verdict of ['keep', 'undo'] as const) {
    editor.command(ctx, `reins.${verdict}All`, (session: unknown) => actions.decide(verdict, allOf(session)))
    editor.command(ctx, `reins.${verdict}File`, (file: FileArgument) => actions.decideFile(verdict, file))
    editor.command(ctx, `reins.${verdict}Change`, (target?: ReviewTarget) => actions.decideHunk(verdict, target))
    editor.command(ctx, `reins.${verdict}PeekedChange`, (uri: vscode.Uri, changes: LineChange[], at: number) =>
      actions.decidePeeked(verdict, uri, changes[at]),
    )
  }
  editor.command(ctx, 'reins.redoChanges', (undoId?: string) => review.redo(undoId))
  editor.command(ctx, 'reins.rejectChange', async (given: unknown) => {
    const target = lensTarget(given) ?? (await actions.atCursor())
    if (target) await rejectWithReason(ctx, actions, target)
  })
  editor.command(ctx, 'reins.showChange', (target: ReviewTarget) => navigation.openChange(target))
  editor.command(ctx, 'reins.nextChange', (from: unknown) => navigation.step(1, lensTarget(from)))
  editor.command(ctx, 'reins.previousChange', (from: unknown) => navigation.step(-1, lensTarget(from)))
  editor.command(ctx, 'reins.openDiff', async (file: FileArgument) => {
    const path = pathOf(file)
    if (path !== undefined) await navigation.openFile(path)
  })
  editor.command(ctx, 'reins.openChangedFile', (path: string, options: vscode.TextDocumentShowOptions) =>
    navigation.openFile(path, options),
  )
  editor.command(ctx, 'reins.reviewAll', (session: unknown) => navigation.openAll(allOf(session)))
  editor.command(ctx, 'reins.comment', () => vscode.commands.executeCommand('workbench.action.addComment'))
  editor.command(ctx, 'reins.addComment', (reply: vscode.CommentReply) => comments.add(reply))
  editor.command(ctx, 'reins.addAndSendComments', async (reply: vscode.CommentReply) => {
    await comments.add(reply)
    await comments.send()
  })
  editor.command(ctx, 'reins.deleteComment', (thread: vscode.CommentThread) => {
    comments.remove(thread)
  })
  editor.command(ctx, 'reins.sendComments', () => comments.send())
  editor.command(ctx, 'reins.rewind', async (session: unknown, seq: unknown) =>
    (await import('./rewind.ts')).rewind(ctx, sessionIdOf(session), typeof seq === 'number' ? seq : undefined),
  )
  editor.command(ctx, 'reins.undoRewind', async (session: unknown) =>
    (await import('./rewind.ts')).undoRewind(ctx, sessionIdOf(session)),
  )
  editor.command(ctx, 'reins.whyThisLine', async () => (await import('./why.ts')).whyThisLine(ctx))
}
