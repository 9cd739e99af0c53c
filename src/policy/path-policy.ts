/** Where a session's workspace and the user's secrets really are. Links are followed once, so that judging a path costs no more I/O. */
import { basename, join, relative, resolve, sep } from 'node:path'
import { once } from '../base/lazy.ts'
import type { App } from '../boot/service.ts'
import { contains, samePath, type FileSystem } from '../capabilities/fs/service.ts'
import type { Session } from '../session/session.ts'
import { OwnKeys } from './own-keys.ts'
import { HOME_SECRETS, HOME_STARTUP, isGuardedName, isSecretName, under } from './paths.ts'
import { namedByConfig, namedByUserConfig, repositoryOf, userConfigs, type Repository } from './repository.ts'
import { SecretLinks } from './secret-links.ts'
import { TOOL_SETTINGS, ToolSettings } from './tool-settings.ts'

const KERNEL = ['/proc', '/dev']
/** Where there are no turns to count. */
const LINKS_FRESH_MS = 10_000

export interface PathPolicy {
  /** The workspace folders. */
  readonly roots: readonly string[]
  readonly home: string
  /** Files and folders that are secret whatever they are named. */
  readonly secrets: readonly string[]
  /** The parts of the Reins home that anyone may read. */
  readonly shared: readonly [skills: string, spill: string]
  readonly links: SecretLinks
  readonly ownKeys: OwnKeys
  readonly settings: ToolSettings
  isSecret(path: string): boolean
  /** What commands get in place of a file of settings. A git config can include any file, so there is none for one that is a secret anyway. */
  copyOf(path: string): string | undefined
  repositories(): Promise<readonly Repository[]>
  /** The repositories that hold the workspace folders but lie outside them. One that holds the whole home is no project's. */
  outerRepositories(): Promise<readonly Repository[]>
  /** What runs unconfined because of where it is or what leads to it, not what it is named. */
  guarded(): Promise<readonly string[]>
  /** `path` is real. */
  isGuarded(path: string): Promise<boolean>
}

const known = new WeakMap<Session | App, { key: string; turn?: number; policy: Promise<PathPolicy> }>()

/** With no session, those of one that would start now. */
export function pathPolicyOf(session: Session | undefined, app: App, fs: FileSystem): Promise<PathPolicy> {
  const cwd = session?.header.cwd
  const open = app.roots()
  // A session in a folder of its own, such as a worktree, does not get the window's folders as well.
  const own = cwd === undefined || open.some(root => samePath(root, cwd)) ? undefined : cwd
  const key = own ?? open.join('\0')
  let entry = known.get(session ?? app)
  if (entry?.key !== key) {
    entry = { key, policy: locate(own, app, fs) }
    known.set(session ?? app, entry)
  }
  const turn = session?.position.turn ?? Math.floor(performance.now() / LINKS_FRESH_MS)
  if (entry.turn !== turn)
    entry.policy = entry.policy.then(policy =>
      Promise.all([policy.links.walk(policy.roots), policy.settings.refresh()]).then(() => policy),
    )
  entry.turn = turn
  return entry.policy
}

async function locate(own: string | undefined, app: App, fs: FileSystem): Promise<PathPolicy> {
  const real = (path: string): Promise<string> => fs.realPath(path).catch(() => path)
  const allReal = async (paths: readonly string[]): Promise<string[]> => [
    ...new Set(await Promise.all(paths.map(real))),
  ]
  const [folders, home, reinsHome] = await Promise.all([
    allReal(own === undefined ? app.roots() : [own]),
    real(fs.resolve('~', undefined)),
    real(app.home),
  ])
  const [entries, storage] = await Promise.all([fs.listDir(home).catch(() => []), real(app.storageDir)])
  // One listing spares a look-up for each name that the home lacks.
  const mayExist = (name: string): boolean => entries.some(entry => entry.name === name.split('/', 1)[0])
  const credentials = await Promise.all(
    HOME_SECRETS.map(async name => (mayExist(name) ? real(join(home, name)) : join(home, name))),
  )
  const secrets = [...new Set([...credentials, reinsHome, storage])]
  // A folder that is not open is named only by a log, which may be anyone's. It counts if it could be a project.
  const isProject = (folder: string): boolean =>
    !(contains(folder, home) || under([...secrets, ...HOME_STARTUP.map(name => join(home, name))], folder))
  const roots = own === undefined ? folders : folders.filter(isProject)
  const shared = [join(reinsHome, 'skills'), join(reinsHome, 'spill')] as const
  // Lower case, since a disk that ignores case may not give a name its true one.
  const closed = [...secrets, ...KERNEL].map(path => ({
    path: path.toLowerCase(),
    except: [...shared, ...roots].filter(inner => inner !== path && contains(path, inner)),
  }))

  const repositories = async (): Promise<Repository[]> =>
    (await Promise.all(roots.map(root => repositoryOf(root, fs)))).filter(found => found !== undefined)
  const outerRepositories = async (): Promise<Repository[]> =>
    (await repositories()).filter(({ top, own }) => isProject(top) && !roots.some(root => contains(root, own)))
  const gitConfigs = async (): Promise<string[]> => [
    ...userConfigs(home, app),
    ...(await repositories()).map(({ common }) => join(common, 'config')),
  ]
  const settings = new ToolSettings(
    TOOL_SETTINGS.filter(mayExist).map(name => join(home, name)),
    gitConfigs,
    fs,
  )
  // Hooks are read from there.
  const claude = app.env.CLAUDE_CONFIG_DIR
  // The workspace may be the user's dotfiles.
  const dotfiles = once(async (): Promise<string[]> => {
    const [named, linked] = await Promise.all([
      namedByUserConfig(home, app, fs),
      linksIn(join(home, '.config'), fs, () => true),
    ])
    const paths = await allReal([
      ...HOME_STARTUP.filter(mayExist).map(name => join(home, name)),
      ...linked,
      ...named.filter(({ runs }) => runs).map(({ path }) => path),
    ])
    return paths.filter(path => under(roots, path))
  })
  const guarded = async (): Promise<string[]> => {
    const [dotted, named, linked] = await Promise.all([
      dotfiles(),
      Promise.all((await repositories()).map(repository => runByGit(repository, fs))),
      Promise.all(roots.map(root => linksIn(root, fs, name => name !== '.git' && isGuardedName(name)))),
    ])
    const paths = [
      ...(await allReal([...named.flat(), ...linked.flat(), ...(claude ? [resolve(claude)] : [])])),
      ...dotted,
      ...HOME_STARTUP.map(name => join(home, name)),
      reinsHome,
    ]
    return paths.filter(path => !roots.some(root => contains(path, root)))
  }
  const links = new SecretLinks(fs)
  const isWhollySecret = (path: string): boolean => {
    const lower = path.toLowerCase()
    return (
      isSecretName(basename(path)) ||
      links.leadTo(path) ||
      closed.some(area => contains(area.path, lower) && !under(area.except, path))
    )
  }
  return {
    roots,
    home,
    secrets,
    shared,
    links,
    settings,
    guarded,
    repositories,
    outerRepositories,
    ownKeys: new OwnKeys(fs),
    isSecret: path => settings.copies.has(path) || isWhollySecret(path),
    copyOf: path => (isWhollySecret(path) ? undefined : settings.copies.get(path)),
    async isGuarded(path) {
      const root = roots.find(folder => contains(folder, path))
      // Outside the workspace, any folder may be the top of another.
      const names = root === undefined ? path.split(sep) : [relative(root, path)]
      return names.some(isGuardedName) || under(await guarded(), path)
    },
  }
}

/** The folder of hooks and the files that a repository's config names, and the hooks that are links. */
async function runByGit({ top, common }: Repository, fs: FileSystem): Promise<string[]> {
  const named = (await namedByConfig(join(common, 'config'), top, fs))
    .filter(({ runs }) => runs)
    // Husky's hooks call the scripts in the folder above their own.
    .map(({ path }) => path.replace(/[/\\]_$/, ''))
  return [...named, ...(await linksIn(join(common, 'hooks'), fs, () => true))]
}

async function linksIn(folder: string, fs: FileSystem, wanted: (name: string) => boolean): Promise<string[]> {
  return (await fs.listDir(folder).catch(() => []))
    .filter(({ name, kind }) => kind === 'other' && wanted(name))
    .map(({ name }) => join(folder, name))
}
