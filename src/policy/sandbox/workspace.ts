/** What the sandbox knows of one workspace. Sessions share it, so that one does not take back what was approved in another. */
import { createHash } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path/posix'
import type { Context } from '@deepseek-ai/cordis'
import { statOf, textAt } from '../../base/disk.ts'
import { contains } from '../../capabilities/fs/service.ts'
import type { NameTest } from '../../capabilities/tracker/service.ts'
import { HOME_STARTUP, isGuardedName, isSecretName, under } from '../paths.ts'
import type { PathPolicy } from '../path-policy.ts'
import { gitThrough, isRepositoryConfig, namedByUserConfig, type Git, type Repository } from '../repository.ts'
import { History } from './git-content.ts'
import { Guard, type GuardScope } from './guard.ts'
import { nameFor, scan } from './scan.ts'
import { SecretFiles, type SecretFile } from './secrets.ts'
import { snapshot } from './snapshot.ts'
import { Supervisor } from './supervisor.ts'
import { Visibility, type View } from './visibility.ts'

/** What is found once a turn, and again when a manifest changes. */
export interface Surroundings {
  readonly view: View
  /** The secret files of the repository around the workspace, which count as the project's. */
  readonly secrets: readonly string[]
  /** The repositories that hold the workspace but lie outside it. */
  readonly repositories: readonly Repository[]
  /** The sockets on which the machine's programs listen. A read-only mount does not stop a connection. */
  readonly sockets: readonly string[]
}

/** For a folder that holds the whole home, which is too large to track. */
const HOME_LIMITS = { maxFolders: 2000, depth: 6 }

export class Workspace {
  /** Its own folder in the Reins home. */
  readonly store: string
  readonly visibility: Visibility
  readonly supervisor: Supervisor
  private readonly ctx: Context
  private readonly policy: PathPolicy
  private readonly git: Git
  private readonly secrets: SecretFiles
  private guardedIn: string | undefined
  private histories: History[] = []
  private repositories: readonly Repository[] = []
  private latest: { readonly turn: string; surroundings: Promise<Surroundings> | undefined } | undefined

  constructor(ctx: Context, policy: PathPolicy, sandboxStore: string) {
    this.ctx = ctx
    this.policy = policy
    this.store = join(sandboxStore, 'workspaces', nameFor(policy.roots.join(':')))
    mkdirSync(this.store, { recursive: true, mode: 0o700 })
    this.git = gitThrough(ctx.subprocess)
    this.secrets = new SecretFiles(this.git)
    this.visibility = new Visibility(policy, ctx.fs, ctx.app)
    const outer = (): string[] => this.repositories.map(({ common }) => join(common, 'HEAD'))
    this.supervisor = this.supervise(policy.roots, async () => {
      const found = await this.find(isGuardedName)
      const isGuarded = (path: string): boolean =>
        policy.roots.includes(dirname(path)) || /\/(?:\.git|HEAD)$/.test(path)
      return [...found.filter(isGuarded), ...outer()]
    })
  }

  /** `turn` names the turn that the next command belongs to. */
  survey(turn: string, policy: PathPolicy): Promise<Surroundings> {
    const isNewTurn = this.latest?.turn !== turn
    if (!this.latest || isNewTurn) this.latest = { turn, surroundings: undefined }
    this.latest.surroundings ??= this.findSurroundings(isNewTurn, policy)
    return this.latest.surroundings
  }

  /** Call just before each command. */
  async prepare(turn: string, policy: PathPolicy): Promise<Surroundings> {
    const surroundings = await this.survey(turn, policy)
    const isNewTurn = this.guardedIn !== turn
    this.guardedIn = turn
    await this.supervisor.prepare(isNewTurn)
    return surroundings
  }

  /** Makes the next command look again for what the project refers to. */
  outdate(): void {
    if (this.latest) this.latest.surroundings = undefined
  }

  async secretFiles(policy: PathPolicy, { secrets }: Surroundings): Promise<SecretFile[]> {
    const included = [...policy.settings.copies.keys()].filter(
      path => under(policy.roots, path) && !isRepositoryConfig(path),
    )
    return this.secrets.list([...new Set([...(await this.find(isSecretName)), ...secrets, ...included])], policy)
  }

  /** Guards folders outside the workspace for as long as one command may write them. Any of their folders may be the top of a project. `found` is what a whole scan found. */
  superviseGranted(folders: readonly string[], found: readonly string[]): Supervisor {
    const limits = { maxFolders: 200, depth: 2, wanted: isGuardedName }
    return this.supervise(folders, async () => {
      const scans = await Promise.all(folders.map(folder => scan(folder, limits)))
      return [...new Set([...found, ...scans.flatMap(({ matches }) => matches)])]
    })
  }

  /** The path of a file with this content, which commands cannot change. */
  fileWith(text: string): string {
    const path = join(this.store, `settings-${createHash('sha256').update(text).digest('hex').slice(0, 16)}`)
    if (!statOf(path)) writeFileSync(path, text, { encoding: 'latin1', mode: 0o600 })
    return path
  }

  /** A regular file that never changes, so that it wakes no watcher. */
  mask(): string {
    const path = join(this.store, 'mask')
    if (!statOf(path)) writeFileSync(path, '', { mode: 0 })
    return path
  }

  private supervise(roots: readonly string[], find: GuardScope['find']): Supervisor {
    const { policy, git, store } = this
    // Those that exist are mounted read-only instead, since they can be large.
    const mounted = [...HOME_STARTUP.map(name => join(policy.home, name)), ...policy.secrets].filter(path =>
      statOf(path),
    )
    const derived = async (): Promise<string[]> =>
      (await policy.guarded()).filter(path => under(roots, path) && !mounted.includes(path))
    const guard = new Guard({ roots, find, derived, git, scratch: store, histories: () => this.histories })
    return new Supervisor(guard, store, text => this.ctx.logger.warn('%s', text))
  }

  private async findSurroundings(isNewTurn: boolean, policy: PathPolicy): Promise<Surroundings> {
    const [all, outer] = await Promise.all([policy.repositories(), policy.outerRepositories()])
    this.repositories = outer
    if (isNewTurn) {
      this.histories = all.map(({ top }) => new History(this.git, top))
      await this.trustTemplates()
    }
    const sockets = textAt('/proc/net/unix').match(/(?<= )\/.*/g) ?? []
    const view = await this.visibility.standing(all)
    const project = [...policy.roots, ...outer.map(({ top }) => top)]
    const secrets = [...view.secrets].filter(path => under(project, path) && !statOf(path)?.isDirectory())
    for (const path of secrets) view.secrets.delete(path)
    return { view, secrets, repositories: outer, sockets: [...new Set(sockets)] }
  }

  /** Git copies the user's own hooks into each new repository. */
  private async trustTemplates(): Promise<void> {
    const named = await namedByUserConfig(this.policy.home, this.ctx.app, this.ctx.fs)
    const hooks = named.map(({ path }) => join(path, 'hooks')).filter(path => !under(this.policy.roots, path))
    for (const [path, entry] of snapshot(hooks, new Map())) this.supervisor.guard.remember(basename(path), entry)
  }

  private async find(wanted: NameTest): Promise<string[]> {
    const { roots, home } = this.policy
    const inRoot = async (root: string): Promise<string[]> =>
      contains(root, home)
        ? (await scan(root, { ...HOME_LIMITS, wanted })).matches
        : this.ctx.tracker.find(root, wanted)
    return (await Promise.all(roots.map(inRoot))).flat()
  }
}
