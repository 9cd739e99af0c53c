/**
 * Decides what commands see outside the workspace. Nothing is there unless it is the system, a package manager's folder,
 * or has been looked through to the end, so that its secrets can be masked. A look that fails shows nothing.
 */
import { basename, dirname, join } from 'node:path/posix'
import { userHome } from '../../boot/service.ts'
import { contains, type FileSystem } from '../../capabilities/fs/service.ts'
import { quote } from '../../capabilities/shell/service.ts'
import { DEPENDENCY_NAMES } from '../paths.ts'
import type { Places } from '../places.ts'
import { namedByUserConfig, type Repository } from '../repository.ts'
import type { HelperShell } from './helper-shell.ts'
import { tempEntry, under, type Link } from './layout.ts'
import { INHERITED, linkTargets, pathsInFiles, PROJECT_FILES, referencesIn, spelledTargets } from './references.ts'
import { existing, SECONDS, surveyOutside, type Sighting } from './survey.ts'
import {
  installationOf,
  managedFolder,
  programFolders,
  SYSTEM,
  SYSTEM_WITH_SECRETS,
  toolchainPaths,
} from './toolchains.ts'

export interface View {
  /** Real paths. */
  readonly visible: readonly string[]
  /** The links by which they are reached. */
  readonly links: readonly Link[]
  /** What must be masked or guarded in them. */
  readonly sightings: readonly Sighting[]
}
interface Draft extends View {
  readonly visible: string[]
  readonly links: Link[]
  readonly sightings: Sighting[]
}
/** `found` is undefined if it did not get to the end. */
interface Look {
  readonly found: readonly Sighting[] | undefined
  readonly until: number
}
type Looker = (folder: string) => Promise<Look['found']>

/** A look that took longer is not repeated for a while. Its top levels are. */
const QUICK_MS = 250
const SLOW_FRESH_MS = 300_000
const TOP_LEVELS = 2
const REFERENCE_HOPS = 4
const NEVER = ['/proc', '/dev']

const foldersAbove = (path: string): string[] => (path === '/' ? [] : [dirname(path), ...foldersAbove(dirname(path))])
const closed = (path: string): Sighting => ({ path, role: 'closed', kind: 'folder' })
const copy = ({ visible, links, sightings }: View): Draft => ({
  visible: [...visible],
  links: [...links],
  sightings: [...sightings],
})

export class Surroundings {
  /** What every command sees. */
  view: View = { visible: [], links: [], sightings: [] }
  private toolchains: View | undefined
  private readonly looks = new Map<string, Look>()
  private readonly shell: HelperShell
  private readonly places: Places
  private readonly fs: FileSystem
  private readonly env: Readonly<Record<string, string | undefined>>

  constructor(shell: HelperShell, places: Places, fs: FileSystem, env: Surroundings['env']) {
    this.shell = shell
    this.places = places
    this.fs = fs
    this.env = env
  }

  /** `repositories` are those that the workspace belongs to. */
  async refresh(repositories: readonly Repository[]): Promise<void> {
    const {
      shell,
      places: { roots, home },
    } = this
    const draft = copy((this.toolchains ??= await this.findToolchains()))
    const own = draft.visible.length
    const above = [...new Set(roots.flatMap(foldersAbove))]
    await this.show(
      draft,
      [
        ...repositories.flatMap(({ top, common }) => [top, common]),
        ...(await this.foldersAround(roots, PROJECT_FILES)),
      ],
      folder => this.recall(folder, SECONDS.needed),
    )
    // Git forgets a worktree whose `.git` file it cannot see.
    const gitFiles = repositories.map(
      ({ common }) =>
        `${quote(common)}/config ${quote(common)}/objects/info/alternates ${quote(common)}/worktrees/*/gitdir`,
    )
    let wanted = [
      ...above.flatMap(folder => INHERITED.map(name => join(folder, name))),
      ...(await pathsInFiles(shell, gitFiles.join(' '), home)),
    ]
    for (let hop = 0, from = roots; hop < REFERENCE_HOPS && from.length; hop++, wanted = []) {
      const before = draft.visible.length
      await this.showReferred(draft, [...wanted, ...(await referencesIn(shell, from, home))])
      from = draft.visible.slice(hop ? before : own).filter(path => this.looks.has(path))
    }
    draft.sightings.push(
      ...((await surveyOutside(
        shell,
        draft.visible.filter(path => !under(SYSTEM, path) && !under(SYSTEM_WITH_SECRETS, path)),
        SECONDS.needed,
        TOP_LEVELS,
      )) ?? []),
    )
    // Skills are always shown.
    for (const path of await existing(shell, [this.places.shared[0]]))
      draft.sightings.push(...((await this.recall(path, SECONDS.needed)) ?? [closed(path)]))
    this.view = draft
  }

  /** What one command sees besides: the paths that it asks for, and those that it names. Each is looked through now. `granted` need only their links. */
  async extend(asked: readonly string[], named: readonly string[], granted: readonly string[]): Promise<View> {
    const {
      fs,
      shell,
      places: { roots, home },
    } = this
    const draft: Draft = { ...copy(this.view), sightings: [] }
    const unseen = (path: string): boolean => !under(roots, path) && !under(draft.visible, path)
    const allowed = (path: string): boolean => !contains('/run', path) || contains('/run/media', path)
    await this.show(draft, asked.filter(allowed), folder => surveyOutside(shell, [folder], SECONDS.needed))
    await this.link(draft, granted)
    // Any other name in /tmp is the session's own.
    const near = [...roots, home].flatMap(path => tempEntry(path) ?? [])
    const outside = named.filter(path => unseen(path) && allowed(path) && (!tempEntry(path) || under(near, path)))
    const meant = await Promise.all(
      outside.map(async path =>
        (await fs.stat(path).catch(() => undefined)) && basename(dirname(path)) !== 'bin'
          ? [path]
          : [installationOf(dirname(path)), path],
      ),
    )
    // A skill's script needs the files beside it.
    const skills = await this.foldersAround(await this.reals(outside), ['SKILL.md'])
    await this.show(
      draft,
      [...skills, ...meant.flat()].filter(path => !this.isBroad(path)),
      folder => surveyOutside(shell, [folder], SECONDS.guessed),
    )
    return draft
  }

  private async findToolchains(): Promise<View> {
    const {
      shell,
      env,
      places: { home },
    } = this
    const draft: Draft = { visible: [], links: [], sightings: [] }
    const look: Looker = async folder => (managedFolder(folder) ? [] : surveyOutside(shell, [folder], SECONDS.needed))
    // These lie in what is shown next, so one that cannot be looked through is masked whole.
    await this.show(draft, SYSTEM_WITH_SECRETS, async path => (await look(path)) ?? [closed(path)])
    await this.show(draft, SYSTEM, () => Promise.resolve([]))
    const programs = await this.reals(await existing(shell, programFolders(env)))
    const linked = (
      await linkTargets(
        shell,
        [...new Set([...programs, '/etc/alternatives'])].filter(folder => !managedFolder(folder)),
      )
    ).filter(path => !under(draft.visible, path))
    const installations = [...programs, ...(await this.reals(linked)).map(path => dirname(path))].map(installationOf)
    const settings = await linkTargets(shell, ['/etc', `${home}/.config/git`])
    const forGit = await namedByUserConfig(home, { env }, this.fs)
    const files = await Promise.all(
      settings.map(async path =>
        under(draft.visible, path) || (await this.fs.stat(path).catch(() => undefined))?.kind !== 'file' ? [] : [path],
      ),
    )
    const wanted = [
      ...installations,
      ...programs,
      ...toolchainPaths(home, env),
      ...linked,
      ...files.flat(),
      ...forGit.map(({ path }) => path),
    ]
    await this.show(
      draft,
      wanted.filter(path => !this.isBroad(path)),
      look,
    )
    await this.link(draft, [home, userHome({ env })])
    return draft
  }

  private async showReferred(draft: Draft, paths: readonly string[]): Promise<void> {
    const { roots } = this.places
    const there = await existing(
      this.shell,
      [...new Set(paths)].filter(path => !under(draft.visible, path)),
    )
    const reals = await this.reals(there)
    const outside = there.filter((path, at) => !under(roots, reals[at] ?? path) && !this.isBroad(reals[at] ?? path))
    const targets = await this.reals(outside)
    const installations = targets
      .filter(path => basename(dirname(path)) === 'bin')
      .map(path => installationOf(dirname(path)))
      .filter(path => !this.isBroad(path))
    const around = await this.foldersAround(
      targets.filter(path => basename(path) !== '.git'),
      PROJECT_FILES,
    )
    await this.show(
      draft,
      [...around, ...installations, ...outside].filter(path => !contains('/run', path)),
      folder => this.recall(folder, SECONDS.guessed),
    )
    await this.link(draft, await spelledTargets(this.shell, outside))
  }

  /** The folders above the paths that hold a file with one of these names. */
  private async foldersAround(paths: readonly string[], names: readonly string[]): Promise<string[]> {
    const folders = [...new Set(paths.flatMap(foldersAbove))].filter(folder => !this.isBroad(folder))
    return (
      await existing(
        this.shell,
        folders.flatMap(folder => names.map(name => join(folder, name))),
      )
    ).map(path => dirname(path))
  }

  /** Adds those of the paths that exist and are no secrets. */
  private async show(draft: Draft, paths: readonly string[], look: Looker): Promise<void> {
    const { fs, places } = this
    const given = await existing(this.shell, [...new Set(paths)])
    const reals = await this.reals(given)
    for (const [path, real] of given
      .map((each, at) => [each, reals[at] ?? each] as const)
      .sort(([, a], [, b]) => a.length - b.length)) {
      if (under(NEVER, real) || ['/', '/tmp', '/var/tmp'].includes(real)) continue
      if (!under(places.roots, real) && !under(draft.visible, real)) {
        const kind = (await fs.stat(real).catch(() => undefined))?.kind
        if (kind === 'file') await places.links.lookAround(real)
        const isSecret = (file: string): boolean => places.isSecret(file) && places.copyOf(file) === undefined
        // A Python environment is often a folder named `.env`, so a folder is judged by where it is.
        if (
          kind === 'directory' ? places.isSecret(join(real, '_')) : kind !== 'file' || isSecret(real) || isSecret(path)
        )
          continue
        const found = kind === 'file' ? [] : await look(real)
        if (!found) continue
        draft.visible.push(real)
        draft.sightings.push(...found)
      }
      if (path !== real) await this.link(draft, [path])
    }
  }

  private async link(draft: Draft, paths: readonly string[]): Promise<void> {
    for (const step of paths.flatMap(path => [path, ...foldersAbove(path).slice(0, -1)])) {
      const [to = step, folder = ''] = await this.reals([step, dirname(step)])
      const path = join(folder, basename(step))
      if (path !== to && !draft.links.some(link => link.path === path)) draft.links.push({ path, to })
    }
  }

  private async recall(folder: string, seconds: number): Promise<Look['found']> {
    if (DEPENDENCY_NAMES.includes(basename(folder))) return []
    const start = performance.now()
    const last = this.looks.get(folder)
    if (last && start < last.until) return last.found
    const found = await surveyOutside(this.shell, [folder], seconds)
    this.looks.set(folder, { found, until: performance.now() - start < QUICK_MS ? 0 : start + SLOW_FRESH_MS })
    return found
  }

  /** A folder of many unrelated things, which is not shown unless it is asked for. */
  private isBroad(path: string): boolean {
    const { home } = this.places
    return (
      contains(path, home) ||
      /^\/(?:opt|srv|mnt|media|var|var\/lib|tmp|var\/tmp|home|Users|Volumes|private)$/.test(path) ||
      ['.local', '.local/share', '.config', '.cache', 'Library'].some(name => path === join(home, name))
    )
  }

  private reals(paths: readonly string[]): Promise<string[]> {
    return Promise.all(paths.map(path => this.fs.realPath(path).catch(() => path)))
  }
}
