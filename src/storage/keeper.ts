/** Keeps one session's log: takes its lock, catches up on other writers, and saves what is new. Callers run one operation at a time. */
import { codeOf, messageOf, ReinsError } from '../base/errors.ts'
import { phrase } from '../base/phrase.ts'
import { isChunkRun, type LogEntry } from '../session/entries.ts'
import type { SessionHeader } from '../session/header.ts'
import { newId } from '../session/messages.ts'
import type { Session } from '../session/session.ts'
import type { LogBackend, LogWriter } from './backend.ts'

import type { Locks, Release } from './lock.ts'
import type { Replica } from './reading/replica.ts'
import { isDiskFull } from './service.ts'

/** Long enough for another process to finish a single append, such as a rename. */
const LOCK_PATIENCE_MS = 500

export interface KeeperHost {
  readonly backend: LogBackend
  locksOf(root: string): Locks
  /** Takes in what others wrote, and with `repair` closes the turn that they left open. False if the two cannot be reconciled. */
  reconcile(replica: Replica, id: string, repair: boolean): Promise<boolean>
  created(header: SessionHeader): void
  warn(message: string): void
}

export class Keeper {
  replica: Replica
  /** Someone holds the session, so the lock outlasts each save. */
  held = false
  timer: NodeJS.Timeout | undefined
  private readonly host: KeeperHost
  /** The session's own, until it has diverged and is saved as a copy. */
  private header: SessionHeader
  private release: Release | undefined
  private writer: LogWriter | undefined
  private divergence: ReinsError | undefined

  constructor(host: KeeperHost, replica: Replica) {
    this.host = host
    this.replica = replica
    this.header = replica.session.header
  }

  get session(): Session {
    return this.replica.session
  }
  /** Nobody else can have written since this process last looked, or what they wrote no longer concerns it. */
  get isCurrent(): boolean {
    return this.release !== undefined || this.divergence !== undefined || !this.replica.end
  }

  get hasUnsaved(): boolean {
    const { session, stored, end } = this.replica
    return session.length > stored && (end !== undefined || session.entries.some(isSubstantial))
  }

  /** Becomes the one writer, with the session up to date and no turn of another's open. */
  async hold(): Promise<void> {
    if (this.divergence) throw this.divergence
    await this.lock(true).catch((error: unknown) => this.rescue(error))
    this.held = true
    const { session, inherited } = this.replica
    if (inherited && !session.position.turnOpen && session.entries.at(-1)?.type !== 'session/end-seed')
      session.append('session/end-seed', {})
    this.replica.inherited = false
  }

  /** A failure keeps the lock, so that nobody writes where the unsaved events belong. */
  async save(mayBlock = false): Promise<void> {
    if (this.hasUnsaved) {
      try {
        await this.lock(false)
        await this.write(mayBlock)
      } catch (error) {
        // Events made without the lock cannot wait for another writer, who is about to use their seqs.
        await this.rescue(
          codeOf(error) === 'SESSION_BUSY' ? new ReinsError('SESSION_DIVERGED', messageOf(error)) : error,
        )
      }
    }
    if (!this.held) this.unlock()
  }

  /** Runs `change` as the one writer, and writes the result even if it is blank. For a session that is not held. */
  async amend(repair: boolean, change?: () => void): Promise<void> {
    try {
      await this.lock(repair)
      change?.()
      if (this.session.length > this.replica.stored || this.replica.end?.torn) await this.write()
      this.replica.revision = this.replica.log?.stat()?.revision
    } finally {
      this.unlock()
    }
  }

  stopTimer(): void {
    clearTimeout(this.timer)
    this.timer = undefined
  }

  unlock(): void {
    this.writer?.close()
    this.release?.()
    this.writer = undefined
    this.release = undefined
  }

  private async lock(repair: boolean): Promise<void> {
    if (this.release) return
    const { host, replica } = this
    const { id } = this.header
    const outcome = await host
      .locksOf(replica.log?.root ?? host.backend.root)
      .acquire(id, LOCK_PATIENCE_MS)
      .catch((error: unknown) => {
        throw writeFailure(error)
      })
    if (typeof outcome !== 'function') {
      throw new ReinsError(
        'SESSION_BUSY',
        phrase(
          'This session is running in {0}. Wait for it to finish there, or fork the session to work beside it.',
          outcome.description,
        ),
      )
    }
    try {
      if (replica.end && !(await host.reconcile(replica, id, repair)))
        throw new ReinsError('SESSION_DIVERGED', 'Another program has changed this session.')
    } catch (error) {
      outcome()
      throw error
    }
    this.release = outcome
  }

  private async write(mayBlock = false): Promise<void> {
    const { replica, host } = this
    const { session, log, end } = replica
    const { length } = session
    try {
      this.writer ??= log && end ? log.writer(end) : host.backend.create(this.header)
      replica.end = await this.writer.append(session.entriesFrom(replica.stored), mayBlock)
    } catch (error) {
      throw codeOf(error) === 'SESSION_DIVERGED' ? error : writeFailure(error)
    }
    replica.stored = length
    if (!end) host.created(this.header)
    if (log && end?.torn)
      host.warn(`The last write to ${log.path} was unfinished. Its ${end.torn.bytes} bytes are saved beside the log.`)
  }

  /** Throws. Where the log cannot take the session's events any more, they are first saved as a new session. */
  private async rescue(error: unknown): Promise<never> {
    const { session, stored } = this.replica
    const code = codeOf(error)
    const damaged = code === 'SESSION_CORRUPT' || code === 'SESSION_FORMAT_UNSUPPORTED'
    if (code !== 'SESSION_DIVERGED' && !(damaged && session.length > stored)) throw error
    this.unlock()
    this.header = { ...session.header, id: `session-${newId()}`, createdAt: Date.now(), parentSession: session.id }
    this.replica = { session, stored: 0, inherited: false }
    this.divergence = new ReinsError(
      'SESSION_DIVERGED',
      `Session ${session.id} was changed elsewhere at the same time. All that happened here is kept in a copy, ${this.header.id}. Continue there.`,
    )
    await this.save()
    throw this.divergence
  }
}

function writeFailure(error: unknown): ReinsError {
  const problem = isDiskFull(error)
    ? 'The disk is full, so the session could not be saved. Free some space'
    : `The session could not be saved: ${messageOf(error).replace(/\.$/, '')}. Put that right`
  return new ReinsError('SESSION_WRITE_FAILED', `${problem} and continue; nothing runs until it is saved.`, {
    cause: error,
  })
}

const SETTINGS = new Set([
  'session/end-seed',
  'agent-preset/selected',
  'permission/preset',
  'sandbox/mode',
  'approval/policy',
  'plan/mode',
])

/** False for what a session holds merely by being set up: its settings, and notices that wait for a first prompt. */
function isSubstantial(entry: LogEntry): boolean {
  if (isChunkRun(entry)) return true
  if (entry.type === 'agent/inbox/spliced')
    return entry.data.inserted.some(({ source }) => source.kind === 'user' || entry.data.target === 'next-turn')
  return !entry.ignorable && !SETTINGS.has(entry.type)
}
