/** The `editor-review` row: shows `ctx.review` in the editor, and serves the commands of review and rewind. */
import type { Context } from '@deepseek-ai/cordis'
import type * as vscode from 'vscode'
import type { ReviewTarget } from '../../review/service.ts'
import { sessionIdOf } from '../service.ts'
import { ReviewActions, type FileArgument, type LineChange } from './actions.ts'
import { Baselines } from './diffs.ts'
import { HAS_PENDING } from './early.ts'
import { followFiles } from './following.ts'
import { Indicators } from './indicators.ts'
import { InlineReview } from './inline.ts'

export const name = 'editor-review'
export const inject = ['editor', 'review', 'rewind', 'agents', 'sessions', 'sessionPersistence']

function allOf(argument: unknown): ReviewTarget {
  const sessionId = sessionIdOf(argument)
  return sessionId === undefined ? {} : { sessionId }
}

export function apply(ctx: Context): void {
  const { editor, review } = ctx
  const [inline, baselines, indicators] = [new InlineReview(review), new Baselines(), new Indicators()]
  let tracked = new Set<string>()
  const following = followFiles(
    path => tracked.has(path),
    review,
    error => {
      ctx.logger.warn(error)
    },
  )
  editor.own(ctx, inline, baselines, indicators, following)

  const update = (paths: readonly string[]): void => {
    inline.update(paths)
    const files = review.pending()
    for (const view of [baselines, indicators]) view.update(paths, files)
    tracked = new Set(review.tracked())
    const { workspaceState } = editor.extension
    const hasPending = tracked.size > 0
    if (workspaceState.get(HAS_PENDING, false) !== hasPending) void workspaceState.update(HAS_PENDING, hasPending)
  }
  ctx.on('review/changed', update)
  void review.ready.then(() => {
    update(review.tracked())
  })

  const actions = new ReviewActions(review, inline)
  for (const verdict of ['keep', 'undo'] as const) {
    editor.command(ctx, `reins.${verdict}All`, (session: unknown) => actions.decide(verdict, allOf(session)))
    editor.command(ctx, `reins.${verdict}File`, (file: FileArgument) => actions.decideFile(verdict, file))
    editor.command(ctx, `reins.${verdict}Change`, (target?: ReviewTarget) => actions.decideHunk(verdict, target))
    editor.command(ctx, `reins.${verdict}PeekedChange`, (uri: vscode.Uri, changes: LineChange[], at: number) =>
      actions.decidePeeked(verdict, uri, changes[at]),
    )
  }
  editor.command(ctx, 'reins.redoChanges', () => review.redo())
  editor.command(ctx, 'reins.rejectChange', (target?: ReviewTarget) => actions.reject(target))
  editor.command(ctx, 'reins.peekChange', (target: ReviewTarget) => actions.peek(target))
  editor.command(ctx, 'reins.nextChange', () => actions.step(1))
  editor.command(ctx, 'reins.previousChange', () => actions.step(-1))
  editor.command(ctx, 'reins.openDiff', (file: FileArgument) => actions.openFileDiff(file))
  editor.command(ctx, 'reins.reviewAll', (session: unknown) => actions.reviewAll(allOf(session)))
  editor.command(ctx, 'reins.rewind', async (session: unknown, seq: unknown) =>
    (await import('./rewind.ts')).rewind(ctx, sessionIdOf(session), typeof seq === 'number' ? seq : undefined),
  )
  editor.command(ctx, 'reins.undoRewind', async (session: unknown) =>
    (await import('./rewind.ts')).undoRewind(ctx, sessionIdOf(session)),
  )
  editor.command(ctx, 'reins.whyThisLine', async () => (await import('./why.ts')).whyThisLine(ctx))
}
