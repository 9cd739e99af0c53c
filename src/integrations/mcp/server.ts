/** The life of one server: it starts in the background, offers what it has, and comes back when it is lost. */
import type { Context } from '@deepseek-ai/cordis'
import type { Client, RequestOptions } from '@modelcontextprotocol/client'
import pLimit from 'p-limit'
import type { SlashCommand } from '../../agent/commands/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { messageOf } from '../../base/errors.ts'
import { defined, jsonEqual } from '../../base/json.ts'
import { within } from '../../base/waiting.ts'
import { entryOf, type DeclaredServer } from './config.ts'
import type { Connection, Offer } from './connection.ts'
import { commandsOf } from './prompts.ts'
import type { ServerState, ServerStatus } from './service.ts'
import { openTarget, variablesOf } from './target.ts'
import { offerTools, type Remote } from './tools.ts'
import type { Variables } from './variables.ts'

const CALL_TIMEOUT_MS = 60_000
const FIRST_RETRY_MS = 500
const LONGEST_RETRY_MS = 30_000
const RETRIES = 10
const WAIT_MS = 10_000

export interface ServerOptions {
  /** Where its tools are registered. */
  readonly scope: Context
  /** Those that it serves. A server that is no project's starts in the first. */
  readonly folders: readonly string[]
  /** Asked before each start, since a script may have changed since the user accepted it. */
  mayStart(): Promise<boolean>
}

export class Server implements Remote {
  readonly name: string
  readonly declared: DeclaredServer
  commands: readonly SlashCommand[] = []
  /** The attempt to connect that is under way, if any. It never rejects. */
  attempt: Promise<void> | undefined
  private readonly ctx: Context
  private readonly options: ServerOptions
  private readonly variables: Variables
  private readonly life = new AbortController()
  private state: ServerState = 'starting'
  private problem: string | undefined
  private connection: Connection | undefined
  private offered: { offer: Offer; names: readonly string[]; withdraw(): void } | undefined
  private readonly inOrder = pLimit(1)
  private timeoutMs = CALL_TIMEOUT_MS
  private retries = 0
  private readySince = Infinity
  private timer: NodeJS.Timeout | undefined

  constructor(ctx: Context, declared: DeclaredServer, options: ServerOptions) {
    this.ctx = ctx
    this.name = declared.name
    this.declared = declared
    this.options = options
    this.variables = variablesOf(ctx, declared, options.folders)
    void this.connect()
  }

  get status(): ServerStatus {
    const { name, state, problem } = this
    return defined({
      name,
      source: this.declared.path,
      state,
      problem,
      tools: this.offered?.names ?? [],
      prompts: this.commands.map(command => command.name),
    })
  }

  async request<T>(
    signal: AbortSignal,
    send: (client: Client, options: RequestOptions) => Promise<T>,
    repeated = false,
  ): Promise<T> {
    if (this.state !== 'ready') await within(this.timeoutMs, this.connect(), signal)
    const { connection } = this
    signal.throwIfAborted()
    if (!connection || this.state !== 'ready')
      throw new ToolError(
        'MCP_UNAVAILABLE',
        `The MCP server ${this.name} is not connected. ${this.problem ?? ''}`.trim(),
      )
    try {
      const result = await send(connection.client, { signal, timeout: this.timeoutMs, resetTimeoutOnProgress: true })
      this.retries = 0
      return result
    } catch (error) {
      signal.throwIfAborted()
      const forgotten = connection.isForgotten(error)
      const problem = this.variables.redact(connection.explain(error))
      if (forgotten || connection.isUnreachable(error)) this.lose(connection, error)
      if (forgotten && !repeated) return this.request(signal, send, true)
      throw new ToolError(
        'MCP_FAILED',
        `The MCP server ${this.name} failed: ${problem}${this.connection === connection ? '' : '\nThe call may have had part of its effect.'}`,
      )
    }
  }

  async stop(): Promise<void> {
    const { connection } = this
    this.connection = undefined
    clearTimeout(this.timer)
    this.show(undefined)
    const closed = connection?.close()
    this.life.abort()
    await closed
  }

  private connect(): Promise<void> {
    clearTimeout(this.timer)
    this.attempt ??= this.open().finally(() => {
      this.attempt = undefined
    })
    return this.attempt
  }

  private async open(): Promise<void> {
    const { ctx, declared } = this
    const { signal } = this.life
    let connection: Connection | undefined
    try {
      const entry = entryOf(declared)
      this.timeoutMs = entry.timeoutMs ?? CALL_TIMEOUT_MS
      if (!(await this.options.mayStart()))
        throw new Error('Its configuration or its script has changed since you accepted it.')
      // The program starts up while the SDK loads.
      const target = await openTarget(ctx, declared, entry, this.variables, signal)
      const { Connection } = await import('./connection.ts')
      signal.throwIfAborted()
      const opened: Connection = new Connection(target, ctx.app.version, {
        changed: () => void this.list(opened).catch(() => undefined),
        closed: () => {
          if (this.state === 'ready') this.lose(opened, 'The connection closed.')
        },
      })
      connection = opened
      this.connection = opened
      await opened.open(signal)
      await this.list(opened)
      this.readySince = Date.now()
      this.become('ready')
    } catch (error) {
      if (connection) this.lose(connection, error)
      else this.become('failed', messageOf(error))
    }
  }

  /** One at a time, so that an older list never replaces a newer one. */
  private list(connection: Connection): Promise<void> {
    return this.inOrder(async () => {
      const offer = await connection.offer()
      if (this.connection === connection && !jsonEqual(offer, this.offered?.offer)) this.show(offer)
    })
  }

  private show(offer: Offer | undefined): void {
    this.offered?.withdraw()
    this.offered = undefined
    this.commands = offer ? commandsOf(this.ctx, this, offer.prompts) : []
    if (offer) this.offered = { offer, ...offerTools(this.options.scope, this, offer) }
    this.ctx.emit('mcp/changed')
  }

  /** Its tools stay offered while there is hope, so that the model's list does not flicker. A program that never worked is not tried again. */
  private lose(connection: Connection, error: unknown): void {
    if (this.connection !== connection) return
    const problem = connection.explain(error)
    this.connection = undefined
    connection.close().catch(() => undefined)
    if (Date.now() - this.readySince > LONGEST_RETRY_MS) this.retries = 0
    this.readySince = Infinity
    if (this.retries >= RETRIES || !(this.offered || connection.isUnreachable(error)))
      return this.become('failed', problem)
    const waitMs = Math.min(FIRST_RETRY_MS * 2 ** this.retries, LONGEST_RETRY_MS)
    this.retries++
    this.timer = setTimeout(() => void this.connect(), waitMs).unref()
    this.become('reconnecting', problem)
  }

  private become(state: ServerState, problem?: string): void {
    if (this.life.signal.aborted) return
    this.problem = problem && this.variables.redact(problem)
    const news = state === 'failed' ? 'is not running' : 'will be tried again'
    if (this.problem && state !== this.state)
      this.ctx.logger.warn('The MCP server %s %s. %s', this.name, news, this.problem)
    this.state = state
    if (state === 'failed') this.show(undefined)
    else this.ctx.emit('mcp/changed')
  }
}

/** Resolves when none of them is connecting, or when the time for that is up. */
export async function waitFor({ app }: Context, servers: readonly Server[]): Promise<void> {
  const wanted = Number.parseInt(app.env.REINS_MCP_WAIT_MS ?? '')
  await within(wanted >= 0 ? wanted : WAIT_MS, Promise.all(servers.flatMap(({ attempt }) => attempt ?? [])))
}
