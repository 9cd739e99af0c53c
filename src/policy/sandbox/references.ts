/** Finds what the environment, a tool's settings and a project refer to outside themselves, so that a build can follow. */
import { readlinkSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path/posix'
import { statOf, textAt } from '../../base/disk.ts'
import { expandHome, type App } from '../../boot/service.ts'
import { anyOf } from '../paths.ts'
import { entriesOf, scan } from './scan.ts'

/** A folder with one of these is a project or a skill, whose parts need each other. */
export const PROJECT_FILES: readonly string[] =
  `package.json pnpm-workspace.yaml Cargo.toml go.mod go.work pyproject.toml
  pom.xml settings.gradle settings.gradle.kts SKILL.md`.split(/\s+/)
/** Tools look for these in each folder above their own. */
export const INHERITED: readonly string[] = `node_modules .cargo .tool-versions mise.toml .nvmrc .node-version
  .python-version rust-toolchain.toml .editorconfig`.split(/\s+/)
const MANIFESTS = `tsconfig*.json requirements*.txt Pipfile uv.toml pip.conf .npmrc config.toml Gemfile composer.json
  pubspec.yaml mix.exs Package.swift build.gradle* *.csproj *.sln CMakeLists.txt Makefile meson.build build.zig.zon
  .pre-commit-config.yaml pyvenv.cfg *.pth *.egg-link __editable__*.py`.split(/\s+/)
const MANIFEST = new RegExp(`^(?:${anyOf([...PROJECT_FILES.filter(name => name !== 'SKILL.md'), ...MANIFESTS])})$`)
const PATH_IN_TEXT =
  /"((?:\.\.\/|~\/|\/\w)[^"\n]*)"|(?:^|[\s'"=:,(}>]|-[IL]|file:\/\/)((?:\.\.\/|~\/|\/\w)[^\][\s"',;:()<>]*)/gm
const NAMES_A_TOOL =
  /^(?!XDG_(?:RUN|DATA_D)|REINS_|CLAUDE_|CODEX_|DSH_|VSCODE_|npm_[^c])(?:\w+_(?:HOME|PREFIX|CERTS|CA_BUNDLE)|\w*(?:ROOT|PATH)|(?:PIP|UV|CARGO|CONDA|MAVEN|GRADLE|NPM_CONFIG|SSL|NVM|ASDF|FNM|MISE|SDKMAN)_\w+|GO[A-Z]+|VIRTUAL_ENV|GIT_CONFIG_GLOBAL|npm_config_(?:cache|userconfig))$/
/** Under WSL. They are slow to scan, and their programs cannot run in the sandbox. */
const WINDOWS_DRIVE = /^\/mnt\/[a-z]\//
const LIMITS = { depth: 5, maxFolders: 200, wanted: isManifest }

export function isManifest(name: string): boolean {
  return MANIFEST.test(name)
}

export function pathsInVariables(env: App['env']): string[] {
  const values = Object.keys(env).flatMap(name => (NAMES_A_TOOL.test(name) ? (env[name] ?? '') : []))
  const paths = values.flatMap(value => value.replaceAll('file://', '').split(/[:,]/))
  return paths.filter(path => /^\/[^/]/.test(path) && !WINDOWS_DRIVE.test(path)).map(path => resolve(path))
}

/** The paths that a file spells out. A relative one counts from `base`. */
export function pathsInFile(file: string, home: string, base = dirname(file)): string[] {
  return [...textAt(file).matchAll(PATH_IN_TEXT)].map(([, quoted, bare = '']) =>
    resolve(base, expandHome(quoted ?? bare, home).replace(/[^/]*[*$].*/, '')),
  )
}

/** Where a link says that it leads, which may be through other links. */
export function spelledTarget(link: string): string[] {
  return statOf(link)?.isSymbolicLink() ? [resolve(dirname(link), readlinkSync(link))] : []
}

/** Where the links in a project lead, linked packages among them, and the paths in its manifests. */
export async function referencesIn(folder: string, home: string): Promise<string[]> {
  const { matches: files, links, skipped } = await scan(folder, LIMITS)
  for (const installed of skipped) {
    if (basename(installed) === 'node_modules') links.push(...packageLinks(installed))
    else if (basename(installed) !== '.git') {
      const environment = await scan(installed, { ...LIMITS, depth: 3 })
      const packages = environment.skipped.flatMap(inner => entriesOf(inner).map(({ name }) => join(inner, name)))
      const own = entriesOf(installed).map(({ name }) => join(installed, name))
      files.push(...[...own, ...packages].filter(path => isManifest(basename(path))))
      links.push(...environment.links)
    }
  }
  return [...links.flatMap(spelledTarget), ...files.flatMap(file => pathsInFile(file, home))]
}

function packageLinks(folder: string): string[] {
  return entriesOf(folder).flatMap(entry => {
    const path = join(folder, entry.name)
    if (entry.isSymbolicLink()) return [path]
    return entry.name.startsWith('@') ? packageLinks(path) : []
  })
}
