/** One command under the sandbox's watch, from its start until the last of its processes has gone. */
import type { Context } from '@deepseek-ai/cordis'
import { phrase, spell } from '../../base/phrase.ts'
import type {} from '../../orchestration/jobs/service.ts'
import { noticeMessage } from '../../session/messages.ts'
import { heldRules } from '../rules/held.ts'
import { explain, type Attempt } from './explain.ts'
import type { Hosts } from './hosts.ts'
import { Listeners } from './loopback.ts'
import type { Network } from './network.ts'
import { ProcessGroup } from './processes.ts'
import type { Questions } from './questions.ts'
import type { Confinement } from './service.ts'
import type { Supervised, Supervisor } from './supervisor.ts'

/** What was prepared for the command. One that is not sandboxed has only the first three. */
export interface Setup {
  readonly env: Readonly<Record<string, string>>
  /** The ids of the allow rules that it relies on. */
  readonly ruleIds: readonly string[]
  /** Call when it has ended. */
  tidy(): Promise<void>
  readonly argv?: readonly string[]
  readonly attempt?: Attempt
  readonly supervisors?: readonly Supervisor[]
  /** The guarded paths that it may write. */
  readonly granted?: readonly string[]
  readonly network?: Network | undefined
  readonly hosts?: Hosts | undefined
}

const TICK_MS = 250
/** A test runner opens many ports. */
const MAX_ANNOUNCED = 3

const linkTo = (port: number): string => `http://localhost:${port}/`

export class WatchedCommand implements Confinement, Supervised {
  readonly sandboxed: boolean
  readonly argv: readonly string[]
  readonly env: Readonly<Record<string, string>>
  readonly granted: readonly string[]
  readonly questions: Questions
  group: ProcessGroup | undefined
  private readonly ctx: Context
  private readonly setup: Setup
  private readonly revoking = new AbortController()
  readonly revoked = this.revoking.signal
  private readonly earlierPorts: ReadonlySet<number>
  /** The ports that it listens on in the machine's own network. */
  private machinePorts: number[] = []
  private readonly explained = new Set<number>()
  private readonly announced = new Set<number>()
  private readonly foreignPorts = new Set<number>()
  private timer: NodeJS.Timeout | undefined
  private ticks = 0
  private released: Promise<void> | undefined

  constructor(ctx: Context, questions: Questions, setup: Setup) {
    this.ctx = ctx
    this.questions = questions
    this.setup = setup
    this.sandboxed = setup.argv !== undefined
    this.argv = setup.argv ?? []
    this.env = setup.env
    this.granted = setup.granted ?? []
    this.earlierPorts = new Set(setup.network?.ports().keys())
    for (const supervisor of setup.supervisors ?? []) supervisor.add(this)
  }

  started(pid: number | undefined): void {
    if (pid) this.group = new ProcessGroup(pid)
    this.timer = setTimeout(() => void this.tick(), TICK_MS).unref()
  }

  waitedMs(): number {
    return this.questions.waitedMs()
  }

  async settle(): Promise<void> {
    if (this.released) return this.released
    await Promise.all([this.checkGuardedFiles(true), this.findServers()])
    await this.questions.answered()
  }

  explain(output: string): string[] {
    const { attempt } = this.setup
    const notes = [...this.questions.takeNotes(), ...(attempt ? explain(attempt, output) : [])]
    for (const [port, reachable] of this.ports()) {
      if (this.explained.has(port)) continue
      this.explained.add(port)
      notes.push(
        reachable
          ? `It listens at ${linkTo(port)}, which the user and web_fetch can open.`
          : `Port ${port} could not be opened on the user's machine, so only commands reach it. Use another.`,
      )
    }
    return notes
  }

  links(): string[] {
    return [...this.ports()].flatMap(([port, reachable]) => (reachable ? linkTo(port) : []))
  }

  release(): Promise<void> {
    this.released ??= this.finish()
    return this.released
  }

  /** Brings `links` up to date. */
  async findServers(): Promise<void> {
    const { network } = this.setup
    if (network) return network.publish()
    const inodes = this.group?.socketInodes() ?? []
    const listeners = inodes.length ? await new Listeners('self').list() : []
    this.machinePorts = listeners.filter(({ inode }) => inodes.includes(inode)).map(({ port }) => port)
  }

  private ports(): Map<number, boolean> {
    if (this.released) return new Map()
    const all = this.setup.network?.ports() ?? new Map(this.machinePorts.map(port => [port, true]))
    return new Map([...all].filter(([port]) => !this.earlierPorts.has(port)))
  }

  private async finish(): Promise<void> {
    const { setup } = this
    clearTimeout(this.timer)
    this.group = undefined
    try {
      await this.checkGuardedFiles(true)
    } finally {
      for (const supervisor of setup.supervisors ?? []) supervisor.remove(this)
      await this.questions.answered()
      setup.hosts?.close()
      await setup.tidy()
    }
  }

  private async checkGuardedFiles(final: boolean): Promise<void> {
    for (const supervisor of this.setup.supervisors ?? []) await supervisor.check(final)
  }

  private async tick(): Promise<void> {
    this.ticks += 1
    try {
      await Promise.all([this.checkGuardedFiles(false), this.setup.network?.publish(), this.checkRules()])
      // Finding a server in the machine's own network is slow, so it is done less and less often.
      if (!this.setup.network && Number.isInteger(Math.log2(this.ticks)) && this.isJob()) await this.findServers()
      await this.announce()
    } catch (error) {
      this.ctx.logger.warn(error)
    }
    if (!this.released) this.timer?.refresh()
  }

  private async checkRules(): Promise<void> {
    const { ruleIds, hosts } = this.setup
    if (!ruleIds.length && !hosts?.used) return
    const held = await heldRules(this.ctx, this.questions.request.agent)
    hosts?.enforce(held)
    if (ruleIds.some(id => !held.rules.some(rule => rule.id === id))) this.revoking.abort()
  }

  private isJob(): boolean {
    const { agent, callId } = this.questions.request
    return (
      this.ctx
        .get('jobs')
        ?.list(agent)
        .some(job => job.callId === callId) ?? false
    )
  }

  /** Tells of a job's new server, at a moment when that costs no request of its own. */
  private async announce(): Promise<void> {
    const { agent, command } = this.questions.request
    const { turnOpen, openCalls } = agent.session.position
    const ports = [...this.ports()].filter(
      ([port, reachable]) => reachable && !this.announced.has(port) && !this.foreignPorts.has(port),
    )
    const [port] = ports[0] ?? []
    if (!port || this.announced.size >= MAX_ANNOUNCED || (turnOpen && !openCalls.length) || !this.isJob()) return
    // The session's commands share one loopback, so the port may be another's.
    const inodes = await this.setup.network?.inodesOf(port)
    if (inodes && !this.group?.socketInodes().some(inode => inodes.includes(inode))) {
      this.foreignPorts.add(port)
      return
    }
    this.announced.add(port)
    const said = phrase('Serving {0}: {1}', linkTo(port), command)
    await this.ctx.sessions.write(agent.session, () => agent.inject(noticeMessage('sandbox', said, spell(said))))
  }
}
