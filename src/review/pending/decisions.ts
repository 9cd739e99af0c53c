/** Review decisions as log events. */
import type { Context } from '@deepseek-ai/cordis'
import { messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { logOrQueue, type ReviewEvent } from '../backlog.ts'
import { head } from '../../base/text.ts'
import type { DecidedFile, Verdict } from '../events.ts'
import type { PendingFile } from '../service.ts'

const EXCERPT_LINES = 12
const EXCERPT_LINE_CHARS = 160

export function logDecision(
  ctx: Context,
  verdict: Verdict,
  decided: readonly PendingFile[],
  reason: string | undefined,
): Promise<void> {
  return logToAuthors(ctx, decided, (id, own) => {
    const files = own.map((file): DecidedFile => {
      const { path, added, removed } = file
      const callIds = file.authors.filter(({ sessionId }) => sessionId === id).map(({ callId }) => callId)
      return defined({ path, added, removed, callIds, excerpt: verdict === 'undo' ? excerptOf(file, id) : undefined })
    })
    return { type: 'reins/review-decision', data: defined({ verdict, files, reason: reason?.trim() || undefined }) }
  })
}

export function logRedo(ctx: Context, redone: readonly PendingFile[]): Promise<void> {
  return logToAuthors(ctx, redone, (_, own) => ({
    type: 'reins/review-redo',
    data: { paths: own.map(({ path }) => path) },
  }))
}

/** Each session hears of its own changes. One that cannot be written does not hold up review. */
async function logToAuthors(
  ctx: Context,
  files: readonly PendingFile[],
  noteOf: (id: string, own: PendingFile[]) => ReviewEvent,
): Promise<void> {
  for (const id of new Set(files.flatMap(({ authors }) => authors.map(({ sessionId }) => sessionId)))) {
    const own = files.filter(({ authors }) => authors.some(({ sessionId }) => sessionId === id))
    await logOrQueue(ctx, id, noteOf(id, own)).catch((error: unknown) => {
      ctx.logger.warn('Session %s could not be told of a review decision. %s', id, messageOf(error))
    })
  }
}

function excerptOf({ status, hunks }: PendingFile, id: string): string {
  if (status !== 'modified' || !hunks.length) return `(the file you had ${status === 'modified' ? 'changed' : status})`
  const lines = hunks
    .filter(({ authors }) => authors.some(({ sessionId }) => sessionId === id))
    .flatMap(({ start, added, removed }) => [
      `@@ line ${start + 1}`,
      ...removed.map(line => `-${line}`),
      ...added.map(line => `+${line}`),
    ])
  const shown = lines.slice(0, EXCERPT_LINES).map(line => head(line, EXCERPT_LINE_CHARS).trimEnd())
  return [...shown, ...(lines.length > shown.length ? [`(${lines.length - shown.length} more lines)`] : [])].join('\n')
}
