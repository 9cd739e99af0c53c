/** Lets package managers read the user's caches and write to a layer over them, which is kept for the workspace. */
import { mkdirSync, symlinkSync } from 'node:fs'
import { userInfo } from 'node:os'
import { join, relative } from 'node:path/posix'
import { statOf, textAt } from '../../base/disk.ts'
import { attempt } from '../../base/errors.ts'
import type { App } from '../../boot/service.ts'
import { under } from '../paths.ts'
import type { Keeper } from './keeper.ts'
import type { Mount } from './layout.ts'
import { nameFor, realOf, targetAt } from './scan.ts'

export interface Caches {
  readonly mounts: readonly Mount[]
  /** For the caches that the user does not have. */
  readonly links: ReadonlyMap<string, string>
  readonly env: Readonly<Record<string, string>>
}

/** The folders in the home, by the program that writes them. */
const FOLDERS = {
  sh: '.cache',
  pnpm: '.local/share/pnpm .local/state/pnpm',
  uv: '.local/share/uv/python',
  pipenv: '.local/share/virtualenvs',
  node: '.npm .yarn .node-gyp .pnpm-store',
  bun: '.bun',
  cargo: '.cargo .rustup',
  go: 'go/pkg',
  java: '.m2 .gradle .ivy2 .sbt',
  dotnet: '.nuget .dotnet',
  ruby: '.gem .bundle',
  conda: '.conda',
  dart: '.pub-cache',
  mix: '.hex .mix',
  ghc: '.stack .cabal',
  conan: '.conan2',
  julia: '.julia',
  composer: '.composer',
}
const VARIABLES = `XDG_CACHE_HOME npm_config_cache NPM_CONFIG_CACHE PNPM_HOME YARN_CACHE_FOLDER PIP_CACHE_DIR
  UV_CACHE_DIR PRE_COMMIT_HOME CARGO_HOME RUSTUP_HOME GOCACHE GOMODCACHE GRADLE_USER_HOME CCACHE_DIR`.split(/\s+/)
/** Where there are no layers, these send package managers to empty caches of the workspace's own. */
const REDIRECTS = [
  'XDG_CACHE_HOME',
  'npm_config_cache',
  'YARN_CACHE_FOLDER',
  'PIP_CACHE_DIR',
  'UV_CACHE_DIR',
  'GOCACHE',
  'GOMODCACHE',
  'GRADLE_USER_HOME',
]

export interface CacheOptions {
  /** The workspace's folder in the Reins home. */
  readonly store: string
  readonly home: string
  readonly roots: readonly string[]
  readonly env: App['env']
  readonly keeper: Keeper | undefined
  /** The program. */
  readonly mount: string | undefined
}

export async function openCaches(options: CacheOptions): Promise<Caches> {
  const { store, home, roots, env, keeper } = options
  const own = join(store, 'caches')
  mkdirSync(own, { recursive: true, mode: 0o700 })
  const links = new Map<string, string>()
  const folders = [...VARIABLES.flatMap(name => env[name] ?? []), ...(env.GOPATH ? [join(env.GOPATH, 'pkg')] : [])]
  // Java takes the home from the account, whatever HOME says.
  const accountHome = attempt(() => userInfo().homedir) ?? home
  if (accountHome !== home) folders.push(join(accountHome, '.m2/repository'))
  for (const [program, names] of Object.entries(FOLDERS)) {
    const installed =
      (env.PATH ?? '').split(':').some(folder => statOf(join(folder, program))) ||
      roots.some(root => statOf(join(root, `${program}-lock.yaml`)))
    folders.push(
      ...names
        .split(' ')
        .map(name => join(home, name))
        .filter(path => installed || statOf(path)),
    )
  }
  const wanted = [...new Set(folders)].filter(path => path.startsWith('/') && !under(roots, path))
  const outermost = wanted.filter(
    path =>
      !under(
        wanted.filter(other => other !== path),
        path,
      ),
  )
  for (const path of outermost.filter(each => keeper && !statOf(each))) {
    // A link can stand in only where commands do not see the real folder around it.
    const top = path.startsWith(`${home}/`) ? join(home, relative(home, path).split('/')[0] ?? '') : undefined
    if (top?.startsWith(`${home}/.`) && statOf(top)) attempt(() => mkdirSync(path, { recursive: true }))
    else {
      links.set(path, join(own, nameFor(path)))
      mkdirSync(join(own, nameFor(path)), { recursive: true })
    }
  }

  const existing = outermost.filter(path => targetAt(path)?.isDirectory()).flatMap(path => realOf(path) ?? [])
  const layers = await Promise.all(existing.map(path => layerOver(path, options)))
  const redirected = !keeper || layers.some(layer => !layer.length)
  return {
    mounts: [{ path: own, rights: 'write' }, ...layers.flat()],
    links,
    env: {
      // uv would warn each time that it cannot link from its cache.
      UV_LINK_MODE: env.UV_LINK_MODE ?? 'copy',
      ...(redirected
        ? Object.fromEntries(REDIRECTS.map(name => [name, join(own, name.toLowerCase())]))
        : pnpmStore(options, wanted)),
    },
  }
}

/** pnpm moves its store into the project when it cannot link from it, and would then refuse that project outside the sandbox. */
function pnpmStore({ home, roots, env }: CacheOptions, writable: readonly string[]): Record<string, string> {
  const settings = [
    ...['.npmrc', '.config/pnpm/rc', '.config/pnpm/config.yaml'].map(name => join(home, name)),
    ...roots.flatMap(root => [join(root, '.npmrc'), join(root, 'pnpm-workspace.yaml')]),
  ]
  if ([...settings.map(textAt), ...Object.keys(env)].some(text => /store[-_]?dir/i.test(text))) return {}
  const pnpmHome = env.PNPM_HOME ?? join(home, '.local/share/pnpm')
  return under(writable, pnpmHome) ? { pnpm_config_store_dir: join(pnpmHome, 'store') } : {}
}

/** Empty if the system cannot mount one. Programs are installed for the user, so `bin` stays the real, read-only folder. */
async function layerOver(path: string, { store, keeper, mount }: CacheOptions): Promise<Mount[]> {
  if (!keeper || !mount) return []
  const folder = join(store, 'layers', nameFor(path))
  try {
    for (const part of ['upper', 'work', 'merged']) mkdirSync(join(folder, part), { recursive: true })
    // By a link, since the options of a mount cannot hold every name.
    if (!statOf(join(folder, 'lower'))) symlinkSync(path, join(folder, 'lower'))
    await keeper.mountLayer(folder, mount)
  } catch {
    return []
  }
  const programs: Mount[] = statOf(join(path, 'bin'))?.isDirectory()
    ? [{ path: join(path, 'bin'), rights: 'read' }]
    : []
  return [{ path, rights: 'write', source: join(folder, 'merged') }, ...programs]
}
