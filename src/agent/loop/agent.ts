/** The default agent: it sleeps until there is input, then runs turns until there is none. */
import type { Context } from '@deepseek-ai/cordis'
import { Dispatcher } from '../../base/dispatch.ts'
import { ReinsError } from '../../base/errors.ts'
import { translatable } from '../../base/phrase.ts'
import type { CancelCause } from '../../session/events.ts'
import type { UserMessage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { createScope, scopeTarget, type Scope } from '../scope/service.ts'
import type { Agent, AgentOptions, AgentStatus } from '../service.ts'
import { LoggedInbox } from './inbox.ts'
import type { LoopServices } from './services.ts'
import { runTurn, TurnCancelled } from './turn.ts'

/** A maintenance task that waits for the running turn, and for the messages that were queued before it. */
interface WaitingTask {
  readonly behind: ReadonlySet<string>
  start(): void
  drop(reason: TurnCancelled): void
}

export class LoopAgent implements Agent {
  readonly session: Session
  readonly options: AgentOptions
  readonly inbox: LoggedInbox = new LoggedInbox(this)
  readonly events: Dispatcher
  readonly scope: Scope
  status: AgentStatus = 'idle'
  private readonly services: LoopServices
  private activity: Promise<unknown> | undefined
  private abort: AbortController | undefined
  /** A waking message has come that no turn has started on. */
  private woken = false
  private stopped = false
  private readonly tasks: WaitingTask[] = []

  constructor(ctx: Context, services: LoopServices, session: Session, options: AgentOptions) {
    this.session = session
    this.options = options
    this.services = services
    this.scope = createScope(ctx, this)
    this.events = new Dispatcher(ctx, scopeTarget({}, this))
  }

  get id(): string {
    return this.session.id
  }
  get ctx(): Context {
    return this.scope.ctx
  }

  followup(message: UserMessage): void {
    this.inbox.push('next-turn', message)
    this.start()
  }

  steer(message: UserMessage): void {
    this.inbox.push(this.abort?.signal.aborted ? 'next-turn' : 'next-step', message)
    this.start()
  }

  inject(message: UserMessage): void {
    this.inbox.push('next-step', message)
  }

  wake(ids?: readonly string[]): void {
    this.inbox.release(ids)
    this.start()
  }

  cancel(cause: CancelCause, { keepInbox = false }: { keepInbox?: boolean } = {}): void {
    this.woken = false
    if (!keepInbox) this.inbox.clear()
    this.inbox.pause()
    const reason = new TurnCancelled(cause, keepInbox)
    for (const task of this.tasks.splice(0)) task.drop(reason)
    this.abort?.abort(reason)
    this.events.emit('agent/cancelled', { agent: this, cause })
  }

  async whenIdle(): Promise<void> {
    while (this.activity) await this.activity
  }

  async runMaintenance<T>(task: (signal: AbortSignal) => Promise<T>, { wait = false } = {}): Promise<T> {
    if (!this.activity && !this.stopped) return this.occupy(task)
    if (!wait || this.stopped)
      throw new ReinsError('AGENT_BUSY', translatable('The agent is working. Wait for it to finish, or stop it.'))
    const behind = new Set(this.inbox.ready('next-turn').map(({ id }) => id))
    return new Promise((resolve, drop) => {
      this.tasks.push({ behind, drop, start: () => resolve(this.occupy(task)) })
    })
  }

  /** Ends all work for good. Waiting input stays in the log. */
  stop(): Promise<void> {
    this.stopped = true
    this.cancel({ kind: 'disposed' }, { keepInbox: true })
    return this.whenIdle()
  }

  private start(): void {
    if (this.stopped || !this.inbox.hasReady) return
    this.woken = true
    if (this.activity) return
    this.woken = false
    this.occupy(signal => this.runTurns(signal)).catch((error: unknown) => {
      this.report(error)
    })
  }

  /** Runs the agent's one activity, as the session's one writer. */
  private occupy<T>(task: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.abort = new AbortController()
    const { signal } = this.abort
    const result = this.services.sessions.write(this.session, () => task(signal))
    this.activity = result
      .catch(() => undefined)
      .then(() => {
        this.activity = undefined
        this.abort = undefined
        if (this.isTaskNext()) this.tasks.shift()?.start()
        else if (this.woken && this.inbox.hasReady) this.start()
        else this.rest()
      })
    this.setStatus('running')
    return result
  }

  private async runTurns(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && this.inbox.hasReady) {
      this.woken = false
      const { kind } = await runTurn(this, this.services, signal)
      if (signal.aborted) return
      // What the user queued was meant to follow finished work.
      if (kind !== 'completed') this.inbox.pause()
      if (kind === 'error' || kind === 'blocked') {
        this.woken = false
        return
      }
      if (!this.inbox.ready('next-turn').length) return
      this.woken = true
      if (this.isTaskNext()) return
    }
  }

  private isTaskNext(): boolean {
    const [task] = this.tasks
    return task !== undefined && !this.inbox.ready('next-turn').some(({ id }) => task.behind.has(id))
  }

  private rest(): void {
    this.woken = false
    this.setStatus('idle')
  }

  private setStatus(status: AgentStatus): void {
    if (status === this.status) return
    this.status = status
    this.events.emit('agent/status', { agent: this, status })
  }

  private report(error: unknown): void {
    const { turn, step } = this.session.position
    this.events.emit('agent/error', { agent: this, turn, step, error })
  }
}
