/** Goes back to an earlier prompt. A rewind is itself a logged change, which is how it can be taken back. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../history/transfer/service.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'
import type { SessionEvent } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import { textOf } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { worktreeAt } from '../../orchestration/worktrees/service.ts'
import { logOrQueue } from '../backlog.ts'
import { Contents, countsOf, deletionsFirst, sameVersions, statusOf } from '../contents.ts'
import { readLog, writeLog } from '../logs.ts'
import type { Change, ConflictChoice, Rewind, RewindPlan } from '../service.ts'
import { versionsAt } from '../versions.ts'
import { planReversal } from './plan.ts'
import { changesIn, eventsSince, type FileEvent } from './timeline.ts'

const ACTIONS = { created: 'recreate', modified: 'restore', deleted: 'delete' } as const
const WORKTREE_GAP =
  'Only the worktree is rewound. What you have applied stays in the main checkout until you apply again.'

export class Rewinder implements Omit<Rewind, 'originOf'> {
  private readonly ctx: Context
  private readonly contents: Contents

  constructor(ctx: Context) {
    this.ctx = ctx
    this.contents = new Contents(ctx)
  }

  async preview(sessionId: string, promptSeq: number): Promise<RewindPlan> {
    const session = await readLog(this.ctx, sessionId)
    const start = turnStartAt(session, promptSeq)
    const events = await eventsSince(this.ctx, session, start)
    const { changes, gaps } = await planReversal(changesIn(this.ctx, events), 'overwrite', this.contents)
    if (changes.some(({ path }) => worktreeAt(path))) gaps.push(WORKTREE_GAP)
    const commandGaps = events.flatMap(({ data }) => ('gaps' in data && data.gaps ? [data.gaps] : []))
    const prompt = session.ofType('user/message').find(({ seq, data }) => seq > start && data.source.kind === 'user')
    return {
      prompt: textOf(prompt?.data.content ?? []),
      ranCommands: commandGaps.length > 0,
      gaps: [...new Set([...commandGaps.flat(), ...gaps])],
      files: changes.map(({ path, before, after, conflict, isShared }) => ({
        path,
        conflict,
        shared: isShared,
        action: ACTIONS[statusOf(before, after)],
        currentText: before?.file?.text,
        restoredText: after?.file?.text,
        ...countsOf(before, after),
      })),
    }
  }

  restoreFiles(sessionId: string, promptSeq: number, onConflict?: ConflictChoice): Promise<number | undefined> {
    return this.whileIdle(sessionId, async session => {
      const events = await eventsSince(this.ctx, session, turnStartAt(session, promptSeq))
      return this.reverse(session, events, onConflict, { promptSeq })
    })
  }

  async undo(sessionId: string, rewindSeq?: number, onConflict?: ConflictChoice): Promise<void> {
    await this.whileIdle(sessionId, async session => {
      const rewind = session.ofType('reins/files-rewound').findLast(({ seq }) => seq === (rewindSeq ?? seq))
      if (!rewind || (rewindSeq === undefined && rewind.data.undoes !== undefined))
        throw new ReinsError('REWIND_NOT_FOUND', 'This session has no rewind to undo.')
      const { length } = session
      try {
        await this.reverse(session, [rewind], onConflict, { undoes: rewind.seq })
      } finally {
        const undo = session.last('reins/files-rewound')
        if (undo && undo.seq >= length) await this.tellForks(session, rewind.time, undo)
      }
    })
  }

  async fork(sessionId: string, promptSeq: number): Promise<string> {
    const source = await readLog(this.ctx, sessionId)
    const transfer = this.ctx.get('sessionTransfer')
    if (!transfer)
      throw new ReinsError('REWIND_UNAVAILABLE', 'Forking needs the session-transfer row, which is disabled.')
    const { agent } = await this.ctx.agents.open(
      (await transfer.fork(sessionId, turnStartAt(source, promptSeq) - 1)).id,
    )
    // The prompt was waiting in the inbox at that point, and must not run again by itself.
    await this.ctx.sessions.write(agent.session, () => {
      agent.cancel({ kind: 'user' })
    })
    return agent.id
  }

  /** A fork that was made since a rewind went on from the rewound files. */
  private async tellForks(parent: Session, since: number, undo: SessionEvent<'reins/files-rewound'>): Promise<void> {
    const { ctx } = this
    try {
      for (const { id, parentSession, origin, createdAt } of await ctx.sessionPersistence.list()) {
        const isFork = parentSession === parent.id && !origin
        if (isFork && createdAt >= since) await logOrQueue(ctx, id, { type: undo.type, data: undo.data })
      }
    } catch (error) {
      ctx.logger.warn('A fork of session %s could not be told of the rewind. %s', parent.id, messageOf(error))
    }
  }

  /** The session is held from before the first file changes, so the rewind is sure to be logged. */
  private whileIdle<T>(sessionId: string, work: (session: Session) => Promise<T>): Promise<T> {
    const agent = this.ctx.agents.get(sessionId)
    return agent ? agent.runMaintenance(() => work(agent.session)) : writeLog(this.ctx, sessionId, work)
  }

  private async reverse(
    session: Session,
    events: readonly FileEvent[],
    onConflict: ConflictChoice | undefined,
    why: { promptSeq: number } | { undoes: number },
  ): Promise<number | undefined> {
    const { contents } = this
    const planned = (await planReversal(changesIn(this.ctx, events), onConflict ?? 'keep', contents)).changes
    const conflicts = planned.filter(({ conflict }) => conflict).map(({ path }) => path)
    if (conflicts.length && !onConflict)
      throw new ReinsError(
        'REWIND_CONFLICT',
        `Someone else has also changed ${conflicts.join(', ')}. No file was restored.`,
      )
    const changes = deletionsFirst(planned.filter(({ differs }) => differs))
    if (!changes.length) return undefined
    // Logged before any file changes: after a crash halfway, undoing it still brings back all that was there.
    const { seq } = session.append('reins/files-rewound', defined({ changes: await contents.logged(changes), ...why }))
    await this.ctx.sessions.flush(session)

    const failures: string[] = []
    await this.ctx.waterfall('review/changing', { kind: 'rewind' }, async () => {
      const made: Change[] = []
      for (const change of changes) {
        try {
          const current = await contents.versions(change.path, change.linkItself)
          const before = versionsAt(change, 'before')
          if (!sameVersions(current, before)) throw new Error('It changed just now.')
          await contents.write(change.path, before, versionsAt(change, 'after'))
          made.push(change)
        } catch (error) {
          failures.push(`${change.path}: ${messageOf(error)}`)
        }
      }
      return made
    })
    if (failures.length)
      throw new ReinsError(
        'REWIND_INCOMPLETE',
        `Some files were not restored; rewind again to retry them. ${failures.join(' ')}`,
      )
    return seq
  }
}

function turnStartAt(session: Session, seq: number): number {
  const start = session.ofType('turn/start').findLast(event => event.seq <= seq)
  if (!start || seq >= session.length)
    throw new ReinsError(
      'INVALID_BOUNDARY',
      `Event ${seq} of session ${session.id} is in no turn, so there is nothing to rewind to.`,
    )
  return start.seq
}
