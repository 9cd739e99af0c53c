/** Confines commands. It holds what each workspace and each session keep from one command to the next. */
import { basename } from 'node:path/posix'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import { getOrCreate } from '../../base/lazy.ts'
import { translatable } from '../../base/phrase.ts'
import { rootOf } from '../../session/lineage.ts'
import { noticeMessage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { pathPolicyOf, type PathPolicy } from '../path-policy.ts'
import { hostNameOf } from '../registries.ts'
import { Cell } from './cell.ts'
import { WatchedCommand, type Setup } from './confinement.ts'
import { prepareConfined, prepareUnconfined, type Confines } from './launch.ts'
import type { Runner } from './layout.ts'
import { probe } from './probe.ts'
import { isManifest } from './references.ts'
import type { Confinement, ConfineRequest, SandboxStatus } from './service.ts'
import { situationOf, type Situation } from './situation.ts'
import { removeExpired, type TempFolder } from './temp.ts'
import { Workspace } from './workspace.ts'

export class Sandbox {
  /** Undefined until the probe has ended, and where there is none. */
  runner: Runner | undefined
  private readonly ctx: Context
  private readonly probing: Promise<Runner | string>
  private readonly store: string
  private readonly tempOf: (session: Session) => TempFolder
  private readonly cells = new Map<Session, Cell>()
  private readonly workspaces = new Map<string, Workspace>()
  private readonly running = new Set<WatchedCommand>()

  /** `store` is the sandbox's folder in the Reins home. */
  constructor(ctx: Context, store: string, tempOf: (session: Session) => TempFolder) {
    this.ctx = ctx
    this.store = store
    this.tempOf = tempOf
    this.probing = probe(ctx.subprocess).then(runner => {
      if (typeof runner !== 'string') this.runner = runner
      return runner
    })
    removeExpired(store, ctx.subprocess).catch((error: unknown) => ctx.logger.warn(error))
    ctx.effect(() => () => Promise.all([...this.cells.values()].map(cell => cell.close())))
    ctx.on('agent/disposed', ({ agent: { session } }) => {
      void this.cells.get(session)?.close()
      this.cells.delete(session)
    })
    ctx.on('agent/turn-stopping', ({ agent }) => this.settleJobs(agent))
    // A tool's change has been through the access policy, even if a job is running meanwhile.
    ctx.on('fs/change', async ({ agent }, { path }, next) => {
      const policy = await pathPolicyOf(agent.session, ctx.app, ctx.fs)
      const workspace = this.workspaces.get(policy.roots.join('\0'))
      if (isManifest(basename(path))) workspace?.outdate()
      return workspace && this.running.size ? workspace.supervisor.excuse(await ctx.fs.realPath(path), next) : next()
    })
    ctx.on('fs/saved', async path => {
      const real = await ctx.fs.realPath(path)
      for (const { supervisor } of this.workspaces.values()) await supervisor.excuse(real, async () => undefined)
    })
  }

  /** The helper and the scans of a first command take a while, and can overlap the probe and rewind's snapshot. */
  async prepare(session: Session): Promise<void> {
    const { ctx } = this
    const [policy] = await Promise.all([pathPolicyOf(session, ctx.app, ctx.fs), this.probing])
    if (!this.runner || !this.confines(session)) return
    const { cell, workspace, turn } = this.confinesOf(session, policy, this.runner)
    if (cell.isIn(turn)) return
    await Promise.all([
      cell.enter(turn, policy, workspace.store).finally(() => cell.release()),
      workspace.survey(turn, policy),
    ])
  }

  async status(): Promise<SandboxStatus> {
    const runner = await this.probing
    return typeof runner === 'string' ? { available: false, advice: runner } : { available: true, runner: runner.name }
  }

  /** Whether the session's commands run in the sandbox, unless they ask not to. */
  confines(session: Session): boolean {
    const { permissionPresets, planMode } = this.ctx
    return (
      this.runner !== undefined &&
      (permissionPresets.get(session) !== 'danger-full-access' || planMode.isActive(session))
    )
  }

  async confine(request: ConfineRequest): Promise<Confinement> {
    const { ctx } = this
    const { session } = request.agent
    const [policy] = await Promise.all([pathPolicyOf(session, ctx.app, ctx.fs), this.probing])
    const situation = situationOf(ctx, policy, request)
    const isExempt = request.grants.unconfined && !ctx.planMode.isActive(session)
    const runner = this.confines(session) && !isExempt ? this.runner : undefined
    const setup = runner ? await this.confined(situation, runner) : await this.unconfined(situation)
    const command: WatchedCommand = new WatchedCommand(ctx, situation.questions, {
      ...setup,
      tidy: () => setup.tidy().finally(() => this.running.delete(command)),
    })
    this.running.add(command)
    return command
  }

  async serves(session: Session, host: string): Promise<boolean> {
    const name = hostNameOf(host)
    if (!name?.startsWith('localhost:')) return false
    const { sessions } = this.ctx
    const root = rootOf(session, sessions)
    const own = [...this.running].filter(({ questions }) => rootOf(questions.request.agent.session, sessions) === root)
    await Promise.all(own.map(command => command.findServers()))
    return own.some(command => command.links().includes(`http://${name}/`))
  }

  private confinesOf(session: Session, policy: PathPolicy, runner: Runner): Confines {
    const { ctx } = this
    const root = rootOf(session, ctx.sessions)
    // A subagent in a worktree has that folder's caches.
    const owner = session.header.cwd === root.header.cwd ? root : session
    return {
      runner,
      workspace: getOrCreate(this.workspaces, policy.roots.join('\0'), () => new Workspace(ctx, policy, this.store)),
      cell: getOrCreate(this.cells, owner, () => new Cell(ctx, runner)),
      temp: this.tempOf(session),
      turn: `${root.id} ${root.position.turn}`,
    }
  }

  private async confined(situation: Situation, runner: Runner): Promise<Setup> {
    const confines = this.confinesOf(situation.request.agent.session, situation.policy, runner)
    try {
      const setup = await prepareConfined(situation, confines)
      return { ...setup, tidy: () => setup.tidy().finally(() => confines.cell.release()) }
    } catch (error) {
      confines.cell.release()
      throw error
    }
  }

  /** It has all of the user's rights, so a job that runs meanwhile is not blamed for what it changes. */
  private async unconfined(situation: Situation): Promise<Setup> {
    const setup = await prepareUnconfined(situation)
    const supervisor = this.workspaces.get(situation.policy.roots.join('\0'))?.supervisor
    const ended = Promise.withResolvers<void>()
    const excusing = supervisor?.excuse('/', () => ended.promise)
    return {
      ...setup,
      async tidy() {
        ended.resolve()
        await excusing
      },
    }
  }

  /** A question cannot outlast its turn, and the model should hear of what was refused or taken back. */
  private async settleJobs(agent: Agent): Promise<void> {
    const jobs = [...this.running].filter(({ questions }) => questions.request.agent === agent)
    await Promise.all(jobs.map(job => job.settle()))
    const notes = jobs.flatMap(({ questions }) => questions.takeNotes(true))
    if (notes.length)
      agent.steer(noticeMessage('sandbox', translatable('The sandbox took back a change'), notes.join('\n')))
  }
}
