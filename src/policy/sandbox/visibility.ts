/**
 * Decides what commands see outside the workspace: the system, the tools and settings in the home, and whatever those,
 * the project or the command refer to. A folder is scanned before it is shown, so that its secrets can be masked.
 */
import { basename, dirname, join, relative } from 'node:path/posix'
import { statOf, textAt } from '../../base/disk.ts'
import { userHome, type App } from '../../boot/service.ts'
import { contains, type FileSystem } from '../../capabilities/fs/service.ts'
import { isGuardedName, under } from '../paths.ts'
import type { PathPolicy } from '../path-policy.ts'
import { namedByUserConfig, type Repository } from '../repository.ts'
import { TOOL_SETTINGS } from '../tool-settings.ts'
import { INHERITED, pathsInFile, pathsInVariables, PROJECT_FILES, referencesIn, spelledTarget } from './references.ts'
import { entriesOf, realOf, scan, targetAt, type Scan, type ScanLimits } from './scan.ts'

/** All paths are real. */
export class View {
  readonly paths: Set<string>
  /** The links by which they are reached, and where each leads. */
  readonly links: Map<string, string>
  readonly secrets: Set<string>

  constructor(base?: View) {
    this.paths = new Set(base?.paths)
    this.links = new Map(base?.links)
    this.secrets = new Set(base?.secrets)
  }

  has(path: string): boolean {
    return this.paths.has(path) || (path !== '/' && this.has(dirname(path)))
  }
}

/** How a folder is scanned. A `trusted` one is shown even if the scan does not get to the end. */
type Scrutiny = ScanLimits & { readonly trusted?: boolean }

const SYSTEM = `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /sys /nix /gnu /snap /etc /opt /run/current-system
  /run/opengl-driver /var/cache /var/lib/dpkg /var/lib/apt /var/lib/rpm /var/lib/pacman /var/lib/gems /var/lib/ghc
  /var/lib/texmf /var/lib/ca-certificates /System/Library /System/Cryptexes /System/Volumes/Preboot /Library /Applications
  /private/var/db /private/var/select`.split(/\s+/)
/** The parts of the system in which people keep keys or projects. */
const SYSTEM_WITH_SECRETS = ['/etc', '/opt', '/usr/src', '/usr/local/src', '/usr/local/etc', '/usr/local/www']
const SYSTEM_SECRETS = ['/etc/shadow', '/etc/shadow-', '/etc/gshadow', '/etc/gshadow-', '/etc/ssl/private']
/** Folders of many unrelated things, which are not shown unless they are asked for. */
const BROAD = /^\/(?:mnt|media|var|var\/lib|home|root|boot|lost\+found|Users|Volumes|System|private)$/
/** What is never shown: other programs keep their sockets there. */
const PRIVATE = /^\/(?:(?:var\/)?tmp$|(?:proc|dev|run(?!\/media\/))(?:\/|$)|$)/
/** In a tool's folder in the home: logins, what the user has typed, and the mark of a browser's or an app's profile. */
const LOGIN = /^\.?(?:credentials|auth|token|secrets?|hosts)(?:\.(?:json|ya?ml|toml|db))?$|history$|^Local State$/i

const WHOLE: Scrutiny = { maxFolders: 20_000 }
const QUICK: Scrutiny = { maxFolders: 300 }
/** Installed libraries bring keys for their tests, which are nobody's secrets. */
const LIBRARIES = ['lib', 'lib64', 'libexec', 'include', 'share', 'registry', 'toolchains', 'pkg']
const TOOL: Scrutiny = { maxFolders: 100, skip: LIBRARIES, trusted: true }
const HOME_ENTRY: Scrutiny = { ...TOOL, wanted: name => LOGIN.test(name) }
/** Each of these holds the folders of many tools. */
const TOOL_FOLDERS = ['.config', '.local/share', '.local/state']
const MAX_SECRETS = 500
const REFERENCE_HOPS = 4

const foldersAbove = (path: string): string[] => (path === '/' ? [] : [dirname(path), ...foldersAbove(dirname(path))])

/** What the programs in a folder may need: `bin` goes with the `lib` beside it. */
function installationOf(folder: string): string {
  return /^(?:s?bin|shims)$/.test(basename(folder)) ? dirname(folder) : folder
}

export class Visibility {
  private system: View | undefined
  private readonly policy: PathPolicy
  private readonly fs: FileSystem
  private readonly env: App['env']
  private readonly programDirs: readonly string[]

  constructor(policy: PathPolicy, fs: FileSystem, { env, programDirs }: App) {
    this.programDirs = programDirs
    this.policy = policy
    this.fs = fs
    this.env = env
  }

  /** What every command sees. `repositories` are those that the workspace belongs to. */
  async standing(repositories: readonly Repository[]): Promise<View> {
    const { roots, shared } = this.policy
    this.system ??= await this.findSystem()
    const view = new View(this.system)
    await this.showTools(view)
    await this.show(view, shared.slice(0, 1), { ...WHOLE, trusted: true })
    const around = [...repositories.flatMap(({ top, common }) => [top, common]), ...this.projectsAround(roots)]
    const projects = await this.show(view, around, { ...WHOLE, trusted: true })
    let wanted = [
      ...roots.flatMap(foldersAbove).flatMap(folder => INHERITED.map(name => join(folder, name))),
      ...repositories.flatMap(repository => this.namedByRepository(repository)),
    ]
    let sources = [...roots, ...projects]
    for (let hop = 0; hop < REFERENCE_HOPS && sources.length; hop++) {
      for (const folder of sources) wanted.push(...(await referencesIn(folder, this.policy.home)))
      sources = await this.showReferred(view, wanted)
      wanted = []
    }
    return view
  }

  /** What one command sees besides: the paths that it asks for, and those that it names. */
  async extend(standing: View, asked: readonly string[], named: readonly string[]): Promise<View> {
    const view = new View(standing)
    await this.show(view, asked, WHOLE, true)
    const outside = named.filter(
      path => !under(this.policy.roots, realOf(path) ?? path) && !view.has(realOf(path) ?? path),
    )
    // A missing name may be a module, or a pattern.
    const folders = outside.filter(path => !targetAt(path)).map(path => dirname(path))
    await this.showReferred(view, [...folders, ...outside])
    // Of a large folder in the home, only the top has been scanned.
    const inTools = named.filter(
      path => contains(this.policy.home, path) && standing.has(path) && !under(this.policy.roots, path),
    )
    for (const folder of new Set([...this.projectsAround(inTools), ...inTools]))
      await this.maskIn(view, folder, { ...WHOLE, skip: LIBRARIES, trusted: true })
    for (const path of named) this.addLinks(view, path)
    return view
  }

  /** Scans a folder that a command has been allowed to write. Undefined if it is too large. */
  async scanGranted(view: View, folder: string): Promise<Scan | undefined> {
    const found = await scan(folder, { ...WHOLE, wanted: isGuardedName })
    const secrets = this.secretsAmong(found.secrets)
    for (const secret of secrets) view.secrets.add(secret)
    return found.complete && secrets.length <= MAX_SECRETS ? found : undefined
  }

  private async findSystem(): Promise<View> {
    const view = new View()
    for (const path of SYSTEM) {
      const real = realOf(path)
      if (real) view.paths.add(real)
      this.addLinks(view, path)
    }
    for (const path of SYSTEM_SECRETS) view.secrets.add(path)
    for (const folder of SYSTEM_WITH_SECRETS) {
      const { secrets } = await scan(folder, folder === '/etc' ? { maxFolders: 1000 } : TOOL)
      for (const secret of this.secretsAmong(secrets)) view.secrets.add(secret)
    }
    // Such as /etc/resolv.conf, which often leads into /run.
    const settings = ['/etc', '/etc/alternatives', '/usr/local/bin']
      .flatMap(linksIn)
      .flatMap(link => realOf(link) ?? [])
    for (const real of settings.filter(path => !view.has(path))) {
      if (contains('/run', real) && targetAt(real)?.isFile()) view.paths.add(real)
      else await this.show(view, [installationOf(dirname(real)), real], TOOL)
    }
    const holdsWorkspace = (folder: string): boolean => this.policy.roots.some(root => contains(folder, root))
    const others = entriesOf('/')
      .filter(entry => entry.isDirectory())
      .map(({ name }) => `/${name}`)
    const device = statOf('/')?.dev
    await this.show(
      view,
      others.filter(path => !holdsWorkspace(path) && statOf(path)?.dev === device),
      QUICK,
    )
    return view
  }

  private async showTools(view: View): Promise<void> {
    const { home } = this.policy
    const { env } = this
    const dotted = entriesOf(home).filter(({ name }) => name.startsWith('.') && name !== '.git' && !LOGIN.test(name))
    const entries = dotted.map(({ name }) => join(home, name))
    await this.show(view, [...entries, join(home, 'go/pkg'), join(home, 'Library/Caches')], HOME_ENTRY)
    for (const name of TOOL_FOLDERS) await this.maskIn(view, join(home, name), { ...HOME_ENTRY, maxFolders: 500 })
    const config = join(home, '.config')

    const programs = (env.PATH ?? '').split(':').filter(folder => folder.startsWith('/') && !under(SYSTEM, folder))
    const linkedPrograms = [...programs, join(home, '.local/bin')].flatMap(linksIn).flatMap(spelledTarget)
    const variables = pathsInVariables(env)
    const settings = [...TOOL_SETTINGS.map(name => join(home, name)), env.PIP_CONFIG_FILE ?? '/etc/pip.conf']
    const wanted = [
      ...[...variables, ...linkedPrograms.map(path => dirname(path))].map(installationOf),
      ...variables,
      ...this.programDirs,
      ...linkedPrograms,
      ...[config, join(config, 'git')].flatMap(linksIn),
      ...settings.flatMap(file => [file, ...pathsInFile(file, home)]),
      ...(await namedByUserConfig(home, { env }, this.fs)).map(({ path }) => path),
    ]
    await this.show(view, wanted, TOOL)
    this.addLinks(view, userHome({ env }))
  }

  /** Local remotes, borrowed objects, and the `.git` file of each worktree, which git forgets if it cannot see it. */
  private namedByRepository({ top, common }: Repository): string[] {
    const worktrees = entriesOf(join(common, 'worktrees')).map(({ name }) => join('worktrees', name, 'gitdir'))
    const files = ['config', 'objects/info/alternates', ...worktrees]
    return files.flatMap(name => pathsInFile(join(common, name), this.policy.home, top))
  }

  /** A program comes with its installation, and a part of a project with the project. Gives the folders that it added. */
  private showReferred(view: View, paths: readonly string[]): Promise<string[]> {
    const outside = [...new Set(paths)].filter(path => !under(this.policy.roots, path) && targetAt(path))
    const reals = outside
      .flatMap(path => realOf(path) ?? [])
      .filter(real => !view.has(real) && basename(real) !== '.git')
    const installations = reals.filter(real => basename(dirname(real)) === 'bin').map(real => dirname(dirname(real)))
    return this.show(view, [...this.projectsAround(reals), ...installations, ...outside], WHOLE)
  }

  private projectsAround(paths: readonly string[]): string[] {
    const folders = [...new Set(paths.flatMap(foldersAbove))].filter(folder => !this.isBroad(folder))
    return folders.filter(folder => PROJECT_FILES.some(name => statOf(join(folder, name))))
  }

  /** Adds those of the paths that exist and are no secrets. Gives the folders that it added. */
  private async show(view: View, paths: readonly string[], scrutiny: Scrutiny, broad = false): Promise<string[]> {
    const { policy } = this
    const added: string[] = []
    for (const path of new Set(paths)) {
      const real = realOf(path)
      if (!real || PRIVATE.test(real) || (!broad && this.isBroad(real))) continue
      this.addLinks(view, path)
      if (under(policy.roots, real) || view.has(real)) continue
      const stats = targetAt(real)
      if (stats?.isFile()) {
        await policy.links.lookAround(real)
        if (![path, real].some(name => policy.isSecret(name) && policy.copyOf(name) === undefined)) view.paths.add(real)
      }
      // A Python environment is often a folder named `.env`, so a folder is judged by where it is.
      if (!stats?.isDirectory() || policy.isSecret(join(real, '_')) || !(await this.maskIn(view, real, scrutiny)))
        continue
      view.paths.add(real)
      added.push(real)
    }
    return added
  }

  /** False if the folder is not safe to show. */
  private async maskIn(view: View, folder: string, scrutiny: Scrutiny): Promise<boolean> {
    const found = await scan(folder, scrutiny)
    // Deeper down, such a name is a part of the tool.
    const logins = found.matches
      .filter(file => relative(folder, file).split('/').length <= 2)
      .map(file => (basename(file) === 'Local State' ? dirname(file) : file))
    const secrets = [...this.secretsAmong(found.secrets), ...logins]
    if (secrets.length > MAX_SECRETS || !(found.complete || scrutiny.trusted)) return false
    for (const secret of secrets) view.secrets.add(secret)
    return true
  }

  /** What a link leads to is what is masked. The system's trusted certificates are hundreds of files named like keys. */
  private secretsAmong(paths: readonly string[]): string[] {
    const files = paths.filter(path => !path.startsWith('/etc/ssl/certs/')).flatMap(path => realOf(path) ?? [])
    return files.filter(
      path => targetAt(path)?.isFile() && (!path.endsWith('.pem') || textAt(path).includes('PRIVATE KEY')),
    )
  }

  private addLinks(view: View, path: string): void {
    if (realOf(path) === path) return
    for (const step of [path, ...foldersAbove(path)].filter(each => statOf(each)?.isSymbolicLink())) {
      const [folder, to] = [realOf(dirname(step)), realOf(step)]
      if (folder && to && !PRIVATE.test(step)) view.links.set(join(folder, basename(step)), to)
    }
  }

  private isBroad(path: string): boolean {
    return contains(path, this.policy.home) || BROAD.test(path) || PRIVATE.test(path)
  }
}

function linksIn(folder: string): string[] {
  return entriesOf(folder).flatMap(entry => (entry.isSymbolicLink() ? join(folder, entry.name) : []))
}
