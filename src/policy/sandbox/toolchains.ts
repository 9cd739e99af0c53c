/** Where the system and the user's toolchains are. Commands see these, and not the rest of the disk. */
import { basename, dirname, join } from 'node:path/posix'
import { DEPENDENCY_NAMES } from '../paths.ts'

export const SYSTEM: readonly string[] = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/libx32',
  '/sys',
  '/nix',
  '/gnu',
  '/snap',
  '/run/current-system',
  '/run/opengl-driver',
  ...['dpkg', 'rpm', 'pacman', 'gems', 'ghc', 'texmf', 'ca-certificates'].map(name => `/var/lib/${name}`),
  '/System/Library',
  '/System/Cryptexes',
  '/System/Volumes/Preboot',
  '/Library',
  '/Applications',
  '/private/var/db',
  '/private/var/select',
]
/** The parts of the system in which people keep keys or projects. They are looked through. */
export const SYSTEM_WITH_SECRETS: readonly string[] = [
  '/etc',
  '/usr/src',
  '/usr/local/src',
  '/usr/local/etc',
  '/usr/local/www',
  '/usr/share/nginx',
]

/** Folders that a package manager fills, as they are named in the home or elsewhere. They are too large to look through. */
const MANAGED =
  `.nvm .fnm .volta .bun .deno .yarn .npm-global .pnpm-store .node-gyp .pyenv .virtualenvs .rye .pixi .conda conda miniconda3 anaconda3 miniforge3 mambaforge micromamba
  .cargo .rustup go/bin go/pkg .goenv .gvm .rbenv .rvm .gem .sdkman .jdks .m2 .gradle .ivy2 .sbt .konan .dotnet .nuget .ghcup .cabal .stack .opam .elan .julia .juliaup .mix .hex
  .pub-cache .swiftly .asdf .nix-profile .linuxbrew homebrew .conan2 .platformio .espressif perl5 Android/Sdk Library/Android Library/Python Library/pnpm .local/lib .local/include
  .local/share/uv .local/share/pipx .local/share/mise .local/share/fnm .local/share/pnpm .local/share/gem .local/share/virtualenvs .local/share/mamba .local/pipx .local/state/mise
  .cache/ms-playwright .cache/Cypress .cache/puppeteer .cache/huggingface .cache/pypoetry/virtualenvs .cache/node/corepack`.split(
    /\s+/,
  )
/** In the home. None is a usual place for a token. */
const SETTINGS =
  `.gitconfig .gitignore .gitignore_global .gitattributes .config/git .tool-versions .config/mise .asdfrc .config/go .condarc .config/uv .config/pip .pip
  .editorconfig .inputrc .terminfo .bazelrc`.split(/\s+/)
const NAMES_A_TOOLCHAIN =
  /^(?!XDG_|REINS_|CLAUDE_|CODEX_|DSH_|VSCODE_)(?:\w+_(?:HOME|PREFIX|CERTS|CA_BUNDLE)|\w*(?:ROOT|PATH)|(?:NVM|ASDF|ASDF_DATA|FNM|MISE_DATA|SDKMAN|SSL_CERT)_DIR|VIRTUAL_ENV|GOMODCACHE|SSL_CERT_FILE|GIT_CONFIG_GLOBAL)$/
/** Under WSL. They are slow to look through, and their programs cannot run in the sandbox. */
const WINDOWS_DRIVE = /^\/mnt\/[a-z]\//

type Env = Readonly<Record<string, string | undefined>>
const pathsIn = (value = ''): string[] =>
  value
    .split(':')
    .filter(path => path.startsWith('/') && !WINDOWS_DRIVE.test(path))
    .map(path => join(path, '.'))

export function programFolders(env: Env): string[] {
  return pathsIn(env.PATH)
}

/** Not all of them exist. */
export function managedIn(home: string): string[] {
  return MANAGED.map(name => join(home, name))
}

/** Not all of them exist. */
export function toolchainPaths(home: string, env: Env): string[] {
  return [
    ...managedIn(home),
    ...SETTINGS.map(name => join(home, name)),
    ...Object.keys(env)
      .filter(name => NAMES_A_TOOLCHAIN.test(name))
      .flatMap(name => pathsIn(env[name])),
  ]
}

/** The outermost folder around `path` that a package manager fills, if there is one. */
export function managedFolder(path: string): string | undefined {
  const ends = [...MANAGED, ...DEPENDENCY_NAMES]
    .map(name => [`${path}/`.indexOf(`/${name}/`), name.length + 1] as const)
    .filter(([at]) => at >= 0)
    .map(([at, length]) => at + length)
  return ends.length ? path.slice(0, Math.min(...ends)) : undefined
}

/** What the programs in a folder may need: `bin` goes with the `lib` beside it. */
export function installationOf(folder: string): string {
  return managedFolder(folder) ?? (/^(?:s?bin|shims)$/.test(basename(folder)) ? dirname(folder) : folder)
}
