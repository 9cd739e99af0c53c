/** The commands that are running. A sandbox cannot be narrowed once it has started, so they are stopped when their session loses rights. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import { phrase, spell, type Phrase } from '../../base/phrase.ts'
import type {} from '../../orchestration/jobs/service.ts'
import { PERMISSION_PRESETS } from '../../policy/permissions/service.ts'
import type {} from '../../policy/plan/service.ts'
import { noticeMessage } from '../../session/messages.ts'
import { startCommand } from './command.ts'
import type { Command, CommandSpec } from './service.ts'

interface Rights {
  readonly planning: boolean
  readonly rank: number
}

export class RunningCommands {
  private readonly ctx: Context
  /** With the rights that each started under. */
  private readonly commands = new Map<Command, Rights>()

  constructor(ctx: Context) {
    this.ctx = ctx
    // Any session's, since a subagent has its rights from its parent.
    ctx.on('session/entries', (_session, entries) => {
      if (this.commands.size && entries.some(({ type }) => type === 'plan/mode' || type === 'sandbox/mode'))
        queueMicrotask(() => {
          this.stopOutranking()
        })
    })
  }

  /** `program` is the shell. */
  async start(program: string, spec: CommandSpec): Promise<Command> {
    const rights = this.rightsOf(spec.agent)
    const command = await startCommand(this.ctx, program, spec)
    this.commands.set(command, rights)
    void command.ended.then(() => this.commands.delete(command))
    command.revoked.addEventListener('abort', () =>
      this.stop(command, phrase('Stopped because an allow rule that it used was revoked: {0}', spec.command)),
    )
    this.stopOutranking()
    return command
  }

  find(sessionId: string, callId: string): Command | undefined {
    return [...this.commands.keys()].find(({ spec }) => spec.agent.id === sessionId && spec.callId === callId)
  }

  private rightsOf({ session }: Agent): Rights {
    const preset = this.ctx.get('permissionPresets')?.get(session)
    return {
      planning: this.ctx.get('planMode')?.isActive(session) ?? false,
      rank: PERMISSION_PRESETS.findIndex(({ id }) => id === preset),
    }
  }

  private stopOutranking(): void {
    for (const [command, then] of this.commands) {
      const { agent, command: line } = command.spec
      const now = this.rightsOf(agent)
      if (now.planning && !then.planning) this.stop(command, phrase('Stopped because plan mode began: {0}', line))
      else if (now.rank < then.rank)
        this.stop(command, phrase('Stopped because the permissions were narrowed: {0}', line))
    }
  }

  private stop(command: Command, why: Phrase): void {
    const { ctx } = this
    const { agent, callId } = command.spec
    if (!this.commands.delete(command)) return
    void (ctx.jobs.list(agent).findLast(job => job.callId === callId && job.state === 'running') ?? command).kill()
    ctx.sessions
      .write(agent.session, () => agent.inject(noticeMessage('shell', why, spell(why))))
      .catch((error: unknown) => ctx.logger.warn(error))
  }
}
