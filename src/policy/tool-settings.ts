/** The settings of git and of package managers. Commands need them, so one is a secret only if it holds a password, and commands then get a copy without it. */
import { dirname } from 'node:path'
import type { FileSystem } from '../capabilities/fs/service.ts'
import { namedByConfig } from './repository.ts'

export const TOOL_SETTINGS: readonly string[] = [
  '.npmrc',
  '.yarnrc',
  '.yarnrc.yml',
  '.bunfig.toml',
  '.config/pnpm/rc',
  '.m2/settings.xml',
  '.gradle/gradle.properties',
  '.gradle/init.gradle',
  '.gradle/init.gradle.kts',
  '.sbt/.credentials',
  '.ivy2/.credentials',
  '.nuget/NuGet/NuGet.Config',
  '.config/pip/pip.conf',
  '.pip/pip.conf',
  '.config/uv/uv.toml',
  '.condarc',
  '.conda/.condarc',
  '.cargo/config.toml',
  '.config/go/env',
]

const NAME = String.raw`[\w.-]{0,80}(?:pass|pwd|secret|token|extraheader|(?<!signing)key(?!ring))[\w.-]{0,80}`
/** Such as `add_anaconda_token: false`, where any other word is an error. */
const SWITCH = String.raw`[ \t]*(?:true|false|yes|no|on|off|null|\d{1,3})[ \t]*(?:#.*)?$`
const REMOVALS: readonly [RegExp, string][] = [
  // npm would send any word that is left as its login.
  [/^[ \t]*(?:(?:\/\/\S*:)?_(?:auth|password)\w*|key|otp)=.*\n?/gim, ''],
  [/(https?:\/\/)[^/\s"'<]*@/gi, '$1'],
  // Conda's tokens are part of a channel's address.
  [/(https?:\/\/[^/\s]+)\/t\/[^/\s]+/gi, '$1'],
  [new RegExp(String.raw`<(${NAME}|httpHeaders)>[^]*?</\1>`, 'gi'), ''],
  [new RegExp(String.raw`<add\s+key="${NAME}"[^>]*>|<(apikeys)>[^]*?</\1>`, 'gi'), ''],
  [new RegExp(String.raw`^([ \t]*${NAME}[ \t]*[=:](?!${SWITCH})[ \t]*)(?:.*\\\r?\n)*.+`, 'gim'), '$1"removed"'],
  [
    new RegExp(String.raw`(?<![\w."'-]|<add\s+)(${NAME}[ \t]*[=:(]?[ \t]*)(?:"[^"\n]*"|'[^'\n]*')`, 'gi'),
    '$1"removed"',
  ],
]

export function withoutPasswords(text: string): string {
  return REMOVALS.reduce((rest, [pattern, left]) => rest.replace(pattern, left), text)
}

export class ToolSettings {
  /** What is left of each file that holds a password, by its real path. Each character is one byte. */
  readonly copies = new Map<string, string>()
  private readonly files: readonly string[]
  private readonly gitConfigs: () => Promise<string[]>
  private readonly fs: FileSystem

  constructor(files: readonly string[], gitConfigs: () => Promise<string[]>, fs: FileSystem) {
    this.files = files
    this.gitConfigs = gitConfigs
    this.fs = fs
  }

  async refresh(): Promise<void> {
    await Promise.all([this.read([...this.files, ...this.copies.keys()]), this.readGit(await this.gitConfigs())])
  }

  /** With the files that they include. */
  async readGit(configs: readonly string[]): Promise<void> {
    // Seatbelt can only mask a file, and git does not start without its config.
    if (process.platform === 'darwin') return
    const named = await Promise.all(configs.map(config => namedByConfig(config, dirname(config), this.fs)))
    await this.read([
      ...configs,
      ...named
        .flat()
        .filter(({ included }) => included)
        .map(({ path }) => path),
    ])
  }

  private async read(files: readonly string[]): Promise<void> {
    await Promise.all(
      files.map(async path => {
        const text = await this.fs.readBytes(path).then(
          bytes => Buffer.from(bytes).toString('latin1'),
          () => '',
        )
        const copy = withoutPasswords(text)
        if (copy !== text) this.copies.set(await this.fs.realPath(path), copy)
        else if (this.copies.size) this.copies.delete(await this.fs.realPath(path).catch(() => path))
      }),
    )
  }
}
