/** Keeps the running servers in step with the files that declare them, and with the user's consent. */
import { basename } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import pLimit from 'p-limit'
import type { SlashCommand } from '../../agent/commands/service.ts'
import type { Agent } from '../../agent/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { defined, jsonEqual } from '../../base/json.ts'
import type { ConfigFile } from '../config-paths.ts'
import { isDisabled, readServerFiles, type DeclaredServer, type ServerFile } from './config.ts'
import { Server, waitFor } from './server.ts'
import type { ServerState, ServerStatus } from './service.ts'

export class Hub {
  private readonly ctx: Context
  private readonly find: () => ConfigFile[]
  private readonly folders: () => readonly string[]
  private readonly running = new Map<string, Server>()
  /** What is declared and does not run. */
  private idle: ServerStatus[] = []
  private unaccepted: ServerFile[] = []
  private readonly inOrder = pLimit(1)
  private waiting: Promise<void> | undefined
  private stopped = false

  constructor(ctx: Context, find: () => ConfigFile[], folders: () => readonly string[]) {
    this.ctx = ctx
    this.find = find
    this.folders = folders
    ctx.effect(() => async () => {
      this.stopped = true
      await Promise.all([...this.running.keys()].map(name => this.stop(name)))
    })
  }

  list(): ServerStatus[] {
    return [...[...this.running.values()].map(server => server.status), ...this.idle].sort((a, b) =>
      a.name.localeCompare(b.name),
    )
  }

  commands(): SlashCommand[] {
    return [...this.running.values()].flatMap(server => server.commands)
  }

  async refresh(ask: boolean): Promise<void> {
    await this.update()
    if (!ask) return
    for (const { declaration } of this.unaccepted)
      if (declaration && (await this.ctx.trust.request(declaration))) await this.update()
  }

  async restart(name: string): Promise<void> {
    await this.stop(name)
    await this.update()
    if (!this.list().some(server => server.name === name))
      throw new ReinsError('NO_SERVER', `There is no MCP server named "${name}".`)
    const declaration = this.unaccepted.find(file => file.servers.some(server => server.name === name))?.declaration
    if (!declaration || !(await this.ctx.waterfall('trust/request', declaration, () => Promise.resolve(undefined))))
      return
    await this.ctx.trust.accept(declaration)
    await this.update()
  }

  /** A slow server is waited for once, however many ask. */
  settled(): Promise<void> {
    this.waiting ??= waitFor(this.ctx, [...this.running.values()]).then(() => {
      for (const { name, state } of this.list())
        if (state === 'starting')
          this.ctx.logger.warn('The MCP server %s is still starting. Its tools will be offered when it is ready.', name)
    })
    return this.waiting
  }

  /** A single task has no later turn in which to use a late server. */
  holdFirstRequest(agent: Agent): void {
    const release = agent.ctx.on(
      'system-prompt/assemble',
      async (_event, next) => {
        release()
        const cancelled = new Promise(resolve => agent.ctx.once('agent/cancelled', resolve))
        await Promise.race([this.settled(), cancelled])
        return next()
      },
      { prepend: true },
    )
  }

  private update(): Promise<void> {
    return this.inOrder(() => this.reconcile())
  }

  private async reconcile(): Promise<void> {
    const files = readServerFiles(this.find())
    const accepted = await Promise.all(files.map(file => this.isAccepted(file)))
    if (this.stopped) return
    this.unaccepted = files.filter((_file, at) => !accepted[at])
    const declared = files.filter((_file, at) => accepted[at]).flatMap(file => file.servers)
    const wanted = new Map(declared.toReversed().map(server => [server.name, server]))
    const broken = files.filter(file => file.problem)
    // A slip of the hand in a file does not stop what it had started.
    for (const [name, { declared: server }] of this.running)
      if (broken.some(file => file.path === server.path)) wanted.set(name, server)

    for (const [name, server] of this.running) if (!jsonEqual(server.declared, wanted.get(name))) void this.stop(name)
    for (const [name, server] of wanted) if (!this.running.has(name) && !isDisabled(server)) this.start(server)
    for (const { problem } of broken)
      if (!this.idle.some(status => status.problem === problem)) this.ctx.logger.warn('%s', problem)
    this.idle = [
      ...broken.map(({ path, problem }) => idleStatus({ name: basename(path), path }, 'failed', problem)),
      ...[...wanted.values()].filter(isDisabled).map(server => idleStatus(server, 'disabled')),
      ...this.unaccepted.flatMap(file => file.servers).map(server => idleStatus(server, 'unaccepted')),
    ]
    this.ctx.emit('mcp/changed')
  }

  private async isAccepted({ declaration }: ServerFile): Promise<boolean> {
    return !declaration || this.ctx.trust.isAccepted(declaration)
  }

  private start(server: DeclaredServer): void {
    const mayStart = async (): Promise<boolean> => {
      const [file] =
        server.project === undefined ? [] : readServerFiles([{ path: server.path, project: server.project }])
      return !file || (file.servers.some(other => jsonEqual(other, server)) && (await this.isAccepted(file)))
    }
    this.running.set(server.name, new Server(this.ctx, server, { scope: this.ctx, folders: this.folders(), mayStart }))
    this.waiting = undefined
  }

  private async stop(name: string): Promise<void> {
    const server = this.running.get(name)
    this.running.delete(name)
    await server?.stop().catch((error: unknown) => {
      this.ctx.logger.warn(error)
    })
  }
}

function idleStatus(
  { name, path }: { name: string; path: string },
  state: ServerState,
  problem?: string,
): ServerStatus {
  return defined({ name, source: path, state, problem, tools: [], prompts: [] })
}
