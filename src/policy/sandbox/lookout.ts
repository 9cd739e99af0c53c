/**
 * Keeps track of a workspace's secrets and guarded files, and sets aside each guarded one that appears while a command runs.
 * The top two levels are looked at before and after every command. The whole tree is looked at in between, while the model thinks.
 */
import { dirname, join } from 'node:path/posix'
import pLimit from 'p-limit'
import { contains, type FileSystem } from '../../capabilities/fs/service.ts'
import { quote } from '../../capabilities/shell/service.ts'
import { newId } from '../../session/messages.ts'
import type { Places } from '../places.ts'
import type { Repository } from '../repository.ts'
import { isInert } from './git.ts'
import type { HelperShell } from './helper-shell.ts'
import { under } from './layout.ts'
import type { Surroundings } from './surroundings.ts'
import { committed, existing, listeningSockets, survey, type Candidate, type Sighting } from './survey.ts'
import { managedIn } from './toolchains.ts'

/** `real` is where a link leads. */
export interface Landmark extends Sighting {
  readonly real: string
}
/** `aside` is undefined if it could not be moved. */
export interface SetAside {
  readonly path: string
  readonly aside: string | undefined
}

type Reach = 'near' | 'far'
const NEAR_DEPTH = 2
const FAR_FRESH_MS = 10_000
const FAR_DELAY_MS = 200

const identity = ({ path, real }: Landmark): string => `${path}\0${real}`

export class Lookout {
  readonly shell: HelperShell
  /** What has been set aside and not yet put to the user. */
  readonly pending: SetAside[] = []
  readonly repositories: readonly Repository[]
  /** The workspace, and the rest of its checkouts. */
  readonly project: readonly string[]
  readonly surroundings: Surroundings
  private readonly places: Places
  /** Those outside the workspace that commands can write. */
  private readonly gitFolders: readonly string[]
  private readonly fs: FileSystem
  private landmarks: readonly Landmark[] = []
  private fixed: readonly Candidate[] = []
  private harmless = new Set<string>()
  /** The approved paths of each command or tool that is at work. */
  private readonly approved = new Set<readonly string[]>()
  /** New and harmless so far, but a command can still change it, so each look reads it again. */
  private provisional = new Set<string>()
  private running = 0
  /** Whether a command has run since the last look of each reach began. */
  private readonly stirred = { near: false, far: false }
  private farAt = -Infinity
  private timer: NodeJS.Timeout | undefined
  /** The package managers' folders, if the workspace holds the home. */
  private managed: readonly string[] | undefined
  private readonly inTurn = pLimit(1)

  constructor(
    shell: HelperShell,
    places: Places,
    repositories: readonly Repository[],
    surroundings: Surroundings,
    fs: FileSystem,
  ) {
    this.surroundings = surroundings
    this.shell = shell
    this.places = places
    this.repositories = repositories
    this.project = [...places.roots, ...repositories.map(({ top }) => top)]
    this.gitFolders = repositories.map(({ common }) => common)
    this.fs = fs
  }

  /** What a command that starts now must be kept from. `thorough` does not rely on a recent look at the whole tree. */
  async current(thorough: boolean): Promise<Landmark[]> {
    await this.look(thorough || performance.now() - this.farAt > FAR_FRESH_MS ? 'far' : 'near')
    return this.landmarks.filter(
      landmark =>
        !this.harmless.has(landmark.path) && !(this.provisional.has(identity(landmark)) && this.isNested(landmark)),
    )
  }

  /** The next command is not to rely on the last look at the whole tree. */
  outdate(): void {
    this.farAt = -Infinity
  }

  follow(sightings: readonly Sighting[]): Promise<Landmark[]> {
    return Promise.all(
      sightings.map(async sighting => ({
        ...sighting,
        real:
          sighting.kind === 'link' ? await this.fs.realPath(sighting.path).catch(() => sighting.path) : sighting.path,
      })),
    )
  }

  /** A command that can write is starting. Returns what to call when it has ended. */
  watch(): () => void {
    this.running++
    this.stirred.near = this.stirred.far = true
    return () => {
      this.running--
      this.lookSoon()
    }
  }

  /** What appears at these paths has the user's approval, until the returned function has been called and has resolved. */
  expect(paths: readonly string[]): () => Promise<void> {
    this.approved.add(paths)
    return () => this.look('far').finally(() => this.approved.delete(paths))
  }

  async afterCommand(): Promise<void> {
    if (!this.stirred.near) return
    this.lookSoon()
    await this.look('near')
  }

  /** Resolves once all that commands have done so far has been looked at. */
  async catchUp(): Promise<void> {
    clearTimeout(this.timer)
    await (this.stirred.far ? this.look('far') : this.inTurn(() => undefined))
  }

  async restore({ path, aside = path }: SetAside): Promise<boolean> {
    const done = this.expect([path])
    return this.move(aside, path).finally(done)
  }

  private lookSoon(): void {
    clearTimeout(this.timer)
    // If this look fails, the next one does its work.
    this.timer = setTimeout(() => void this.catchUp().catch(() => undefined), FAR_DELAY_MS).unref()
  }

  private look(reach: Reach): Promise<void> {
    return this.inTurn(() => this.scan(reach))
  }

  private async scan(reach: Reach): Promise<void> {
    const { roots, secrets, home } = this.places
    const suspect = this.stirred[reach]
    this.stirred.near = this.stirred[reach] = this.running > 0
    if (reach === 'far') this.fixed = await this.fixedCandidates()
    this.managed ??= await existing(this.shell, under(roots, home) ? managedIn(home) : [])
    const earlier = reach === 'near' ? this.landmarks : []
    const seen = await this.follow(
      await survey(
        this.shell,
        roots,
        reach === 'near' ? NEAR_DEPTH : undefined,
        [...this.fixed, ...earlier],
        this.gitFolders,
        this.managed,
      ),
    )

    const known = new Set(this.landmarks.map(identity).filter(id => !this.provisional.has(id)))
    const kept: Landmark[] = []
    const provisional = new Set<string>()
    for (const landmark of seen) {
      const id = identity(landmark)
      const byCommand = suspect || this.stirred[reach]
      if ((byCommand || this.provisional.has(id)) && !known.has(id) && this.needsApproval(landmark)) {
        if (await isInert(landmark, this.fs)) {
          if (this.stirred[reach] || this.isNested(landmark)) provisional.add(id)
        } else if (byCommand) {
          this.pending.push(await this.setAside(landmark.path))
          continue
        }
      }
      kept.push(landmark)
    }
    this.provisional = provisional
    this.landmarks = kept
    if (reach === 'far') {
      const found = kept.filter(({ role, path }) => role === 'secret' && !secrets.includes(path))
      this.harmless = await committed(
        this.shell,
        found.filter(({ kind, path }) => kind === 'file' && under(this.project, path)).map(({ path }) => path),
      )
      this.farAt = performance.now()
    } else if (
      earlier.some(
        old =>
          (old.role === 'closed' && under(roots, old.path)) ||
          (old.role === 'secret' && !kept.some(({ path }) => path === old.path)),
      )
    ) {
      // A secret that has gone may only have moved, and a closed folder may have been opened.
      await this.scan('far')
    }
  }

  private async fixedCandidates(): Promise<Candidate[]> {
    const { secrets } = this.places
    const [guarded, sockets] = await Promise.all([
      this.places.guarded(),
      listeningSockets(this.shell),
      this.surroundings.refresh(await this.places.repositories()),
    ])
    const realSockets = await Promise.all(sockets.map(path => this.fs.realPath(path).catch(() => path)))
    return [
      ...secrets.map(path => ({ path, role: 'secret' as const })),
      ...this.surroundings.view.sightings.filter(
        ({ role, path }) => role !== 'guarded' && !under(this.places.roots, path),
      ),
      ...guarded.filter(path => !secrets.includes(path)).map(path => ({ path, role: 'guarded' as const })),
      ...realSockets.filter(path => !contains('/dev', path)).map(path => ({ path, role: 'socket' as const })),
    ]
  }

  /** Of a repository in a subfolder. While one that a command made stays harmless it is not made read-only, so that it can be deleted again. */
  private isNested({ path }: Landmark): boolean {
    return !under([...this.places.roots.map(root => join(root, '.git')), ...this.gitFolders], path)
  }

  private needsApproval({ path, role }: Landmark): boolean {
    return (
      role === 'guarded' &&
      under([...this.places.roots, ...this.gitFolders], path) &&
      ![...this.approved].flat().some(other => contains(other, path) || contains(path, other))
    )
  }

  private async setAside(path: string): Promise<SetAside> {
    const aside = `${path}.set-aside-${newId().slice(0, 6)}`
    return { path, aside: (await this.move(path, aside)) ? aside : undefined }
  }

  private async move(from: string, to: string): Promise<boolean> {
    const [source, target] = [quote(from), quote(to)]
    return (
      (
        await this.shell.run(
          `chmod u+w ${quote(dirname(from))}; [ ! -e ${target} ] && [ ! -L ${target} ] && mv ${source} ${target} && printf 'moved\\0'`,
        )
      ).length > 0
    )
  }
}
