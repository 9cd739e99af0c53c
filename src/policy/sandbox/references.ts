/** Finds what a folder's links and manifests refer to, so that a build can follow them out of the workspace. */
import { dirname, resolve } from 'node:path/posix'
import { expandHome } from '../../boot/service.ts'
import { quote } from '../../capabilities/shell/service.ts'
import { anyOf } from '../paths.ts'
import { quoteAll, type HelperShell } from './helper-shell.ts'
import { named } from './survey.ts'

/** A folder with one of these is a project, whose parts need each other. */
export const PROJECT_FILES: readonly string[] = [
  'package.json',
  'pnpm-workspace.yaml',
  'Cargo.toml',
  'go.mod',
  'go.work',
  'pyproject.toml',
  'pom.xml',
  'settings.gradle',
  'settings.gradle.kts',
]
/** Tools look for these in each folder above their own. */
export const INHERITED: readonly string[] = [
  'node_modules',
  '.cargo',
  '.tool-versions',
  'mise.toml',
  '.nvmrc',
  '.node-version',
  '.python-version',
  'rust-toolchain.toml',
  '.editorconfig',
]
const MANIFESTS = [
  ...PROJECT_FILES,
  'tsconfig*.json',
  'requirements*.txt',
  'Pipfile',
  'Gemfile',
  'composer.json',
  'pubspec.yaml',
  'mix.exs',
  'Package.swift',
  'build.gradle*',
  '*.csproj',
  '*.sln',
  'CMakeLists.txt',
  'Makefile',
  'meson.build',
  'build.zig.zon',
  'pyvenv.cfg',
  '*.pth',
  '*.egg-link',
  '__editable__*.py',
]
const MANIFEST = new RegExp(`^(?:${anyOf(MANIFESTS)})$`)
const DEPTH = 5
const PATH_IN_TEXT = String.raw`"(\.\./|~/|/[[:alnum:]])[^"]*"|(^|[[:space:]'=:,(}]|-[IL])(\.\./|~/|/[[:alnum:]])[^][:space:]"',;:()<>]*`

export function isManifest(name: string): boolean {
  return MANIFEST.test(name)
}

/** The targets of the links in these folders, one step on. */
export async function linkTargets(shell: HelperShell, folders: readonly string[]): Promise<string[]> {
  const lists = await Promise.all(
    folders.map(folder =>
      shell.run(`find ${quote(`${folder}/.`)} -maxdepth 1 -type l -exec readlink {} + | tr '\\n' '\\0'`),
    ),
  )
  return [...new Set(folders.flatMap((folder, at) => lists[at]?.map(target => resolve(folder, target)) ?? []))]
}

/** Where those of the paths that are links say they lead, which may be through other links. */
export async function spelledTargets(shell: HelperShell, paths: readonly string[]): Promise<string[]> {
  const records = paths.length
    ? await shell.run(
        `for p in ${quoteAll(paths)}; do [ -L "$p" ] && printf '%s/\\0%s\\0' "$p" "$(readlink "$p")"; done`,
      )
    : []
  return records.flatMap((target, at) => (at % 2 ? [resolve(dirname(records[at - 1] ?? ''), target)] : []))
}

/** The paths that these files spell out. A relative one counts from the file's folder, or from the checkout for git's own config. */
export async function pathsInFiles(shell: HelperShell, words: string, home: string): Promise<string[]> {
  const records = await shell.run(
    `for f in ${words}; do [ -f "$f" ] && printf '%s\\0' "$f"; done | xargs -0 grep -IHoE --null -e ${quote(PATH_IN_TEXT)} /dev/null | tr '\\n' '\\0'`,
  )
  return [
    ...new Set(
      records.flatMap((match, at) => {
        const path = expandHome(match.replace(/^[^.~/]+|"$/g, ''), home).replace(/[^/]*[*$].*/, '')
        return at % 2 ? [resolve(dirname(records[at - 1] ?? '').replace(/\/\.git$/, ''), path)] : []
      }),
    ),
  ]
}

/** The links in these folders, linked packages among them, and the paths in their manifests. Gives the links themselves, to be followed. */
export async function referencesIn(shell: HelperShell, folders: readonly string[], home: string): Promise<string[]> {
  const found = (
    await shell.run(
      `find ${quoteAll(folders.map(folder => `${folder}/.`))} -maxdepth ${DEPTH} -name .git -prune -o -type l -print0 -o -name node_modules -print0 -prune -o ${named(MANIFESTS)} -print0`,
    )
  ).map(path => resolve(path))
  const modules = found
    .filter(path => path.endsWith('/node_modules'))
    .map(path => `${quote(path)}/[!.@]* ${quote(path)}/@*/*`)
  const links = await shell.run(
    `for p in ${quoteAll(found)} ${modules.join(' ')}; do [ -L "$p" ] && printf '%s\\0' "$p"; done`,
  )
  const linked = new Set(links)
  return [...links, ...(await pathsInFiles(shell, quoteAll(found.filter(path => !linked.has(path))), home))]
}
