/** The sessions of a protocol's client, each at work in the folder that it names. */
import { isAbsolute } from 'node:path'
import { parseArgs } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import type { HeadlessFlags } from '../../agent/events.ts'
import type { AgentHandle, CreateAgentOptions, ResumeAgentOptions } from '../../agent/service.ts'
import type {} from '../../boot/service.ts'
import type {} from '../../capabilities/fs/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { Conversation } from '../../client/conversation.ts'
import type {} from '../../storage/service.ts'

const OPTIONS = { model: { type: 'string' }, permission: { type: 'string' }, preset: { type: 'string' } } as const

export class ServedSessions {
  private readonly ctx: Context
  private readonly flags: HeadlessFlags
  private readonly roots: string[] = []

  constructor(ctx: Context) {
    this.ctx = ctx
    this.flags = parseArgs({ args: [...ctx.cmdlineArgs], options: OPTIONS }).values
    // Where the client happened to start us is no workspace. Only the first folder becomes the open one,
    // since sessions share all open folders, while a session elsewhere has just its own.
    ctx.app.roots = () => this.roots
  }

  conversation(sessionId: string): Conversation {
    return new Conversation(this.ctx, sessionId)
  }

  /** Checks a folder that the client has named, and gives its real path. */
  async enter(cwd: string): Promise<string> {
    const { fs } = this.ctx
    if (!isAbsolute(cwd) || (await fs.stat(cwd))?.kind !== 'directory')
      throw new ReinsError('USAGE', `cwd must be the absolute path of a folder, and "${cwd}" is not.`)
    const folder = await fs.realPath(cwd)
    if (!this.roots.length) this.roots.push(folder)
    return folder
  }

  /** The command line's flags apply to each new session. */
  async create(cwd: string, options: CreateAgentOptions = {}): Promise<AgentHandle> {
    return this.begin(await this.ctx.agents.create({ ...options, meta: { cwd: await this.enter(cwd) } }), this.flags)
  }

  async resume(cwd: string, options: ResumeAgentOptions): Promise<AgentHandle> {
    const { agents, fs, sessionPersistence } = this.ctx
    const { sessionId } = options
    const { meta } = await sessionPersistence.inspect(sessionId)
    if (meta.cwd === undefined || (await fs.realPath(meta.cwd)) !== (await this.enter(cwd))) {
      throw new ReinsError('USAGE', `Session ${sessionId} belongs to ${meta.cwd ?? 'no folder'}, not to ${cwd}.`)
    }
    return agents.get(sessionId) ? agents.open(sessionId) : this.begin(await agents.resume(options), {})
  }

  /** Plugins prepare the session as they do a task's, so the first request waits for MCP servers too. */
  private async begin(handle: AgentHandle, flags: HeadlessFlags): Promise<AgentHandle> {
    try {
      await this.conversation(handle.agent.id).applyFlags(flags)
    } catch (error) {
      await handle.dispose()
      throw error
    }
    return handle
  }
}
