/** Tells what git itself puts in guarded files, in everyday work, from what a command plants there. */
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path/posix'
import { contains } from '../../capabilities/fs/service.ts'
import { newId } from '../../session/messages.ts'
import { under } from '../paths.ts'
import type { Git } from '../repository.ts'

/** The settings that name no program, and no file of further settings. */
const HARMLESS_KEY = new RegExp(
  `^(?:${[
    'core\\.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|safecrlf|quotepath|abbrev|longpaths|untrackedcache|sparsecheckout|sparsecheckoutcone|whitespace)',
    '(?:user|author|committer)\\.(?:name|email)',
    'remote\\.(?:.+\\.)?(?:url|pushurl|fetch|push|tagopt|mirror|prune|promisor|partialclonefilter|pushdefault|gh-resolved)',
    '(?:branch|advice|color|fetch|push|pull|rebase|rerere|index|extensions|status|feature)\\..+',
    'submodule\\.(?:.+\\.)?(?:url|active|branch|update|ignore|recurse)',
    'lfs\\.(?:repositoryformatversion|.+\\.(?:access|locksverify))',
    'merge\\.(?:ff|conflictstyle|renames)|diff\\.(?:algorithm|renames)|(?:commit|tag)\\.gpgsign|commit\\.(?:template|verbose)|gc\\.auto|init\\.defaultbranch',
  ].join('|')})$`,
  's',
)
/** A remote helper, or a shell command. */
const NAMES_A_PROGRAM = /^!|^\w+::/
/** One of git's own commands with switches, none of which has a value. */
const PLAIN_ALIAS = /^\w[\w-]*(?: +(?:-[a-w]{1,2}|--[a-z-]+))*$/
const CONFLICT_MARK = /^(?:<{7}|\|{7}|={7}|>{7})/
const MAX_COMMITS = '500'

const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').split(/\r?\n/)

/**
 * A git config with its changes that can run something undone, or undefined if it has none. Git reads it, so that
 * nothing passes for being parsed in another way. `scratch` is a folder that commands cannot write.
 */
export async function withoutHarm(
  git: Git,
  { path, before, after }: { path: string; before: Buffer; after: Buffer },
  roots: readonly string[],
  scratch: string,
): Promise<Buffer | undefined> {
  const file = join(scratch, newId())
  const config = (...args: string[]): Promise<Buffer> => git('/', ['config', '--file', file, '--no-includes', ...args])
  const settingsIn = async (bytes: Buffer): Promise<string[]> => {
    writeFileSync(file, bytes, { mode: 0o600 })
    return (await config('--list', '-z')).toString().split('\0').filter(Boolean)
  }
  const isHarmless = (setting: string): boolean => {
    const [key, value] = split(setting)
    if (key === 'core.worktree') return under(roots, resolve(dirname(path), value))
    if (key.startsWith('alias.')) return PLAIN_ALIAS.test(value)
    return HARMLESS_KEY.test(key) && !NAMES_A_PROGRAM.test(value)
  }
  try {
    const old = await settingsIn(before)
    const now = await settingsIn(after)
    // Git lists nothing of a file that it cannot parse.
    if (!now.length && after.toString().trim()) return before
    const harmful = new Set(
      now.filter(setting => !old.includes(setting) && !isHarmless(setting)).map(setting => split(setting)[0]),
    )
    if (!harmful.size) return undefined
    for (const key of harmful) await config('--unset-all', '--', key)
    for (const [key, value] of old.map(split)) if (harmful.has(key)) await config('--add', '--', key, value)
    const left = await config('--list', '-z')
    const isClean = left
      .toString()
      .split('\0')
      .every(setting => !setting || old.includes(setting) || isHarmless(setting))
    return isClean ? readFileSync(file) : before
  } finally {
    rmSync(file, { force: true })
  }
}

function split(setting: string): [key: string, value: string] {
  const [key = '', ...value] = setting.split('\n')
  return [key, value.length ? value.join('\n') : 'true']
}

/** What one repository held when the turn began, and has fetched since. A commit made in the turn vouches for nothing. */
export class History {
  readonly top: string
  private readonly git: Git
  private readonly tips: Promise<Buffer>

  constructor(git: Git, top: string) {
    this.git = git
    this.top = top
    this.tips = git(top, ['rev-list', '--no-walk', '--all', '--reflog']).catch(() => Buffer.alloc(0))
  }

  /** Those of the files whose content the history holds at that path, or git has merged from such content. `own` is the user's uncommitted version. */
  async held(files: readonly { path: string; bytes: Buffer; own: Buffer[] }[]): Promise<string[]> {
    const inside = files.filter(({ path }) => contains(this.top, path))
    if (!inside.length) return []
    const versions = await this.versionsOf(inside.map(({ path }) => relative(this.top, path)))
    const held: string[] = []
    for (const { path, bytes, own } of inside) {
      const known = (versions.get(relative(this.top, path)) ?? []).map(linesOf)
      const lines = linesOf(bytes)
      const text = lines.join('\n')
      const knownLines = new Set([...known, ...own.map(linesOf)].flat())
      const isMixture = known.length > 0 && lines.every(line => knownLines.has(line) || CONFLICT_MARK.test(line))
      const isExact = known.some(version => version.join('\n') === text)
      if (isExact || (isMixture && (lines.some(line => CONFLICT_MARK.test(line)) || (await this.isStored(path)))))
        held.push(path)
    }
    return held
  }

  /** A merge stores what it made of two versions. */
  private async isStored(path: string): Promise<boolean> {
    const id = await this.git(this.top, ['hash-object', '--no-filters', '--', path])
    return (await this.git(this.top, ['cat-file', '--batch-check'], id.toString())).includes(' blob ')
  }

  private async versionsOf(names: readonly string[]): Promise<Map<string, Buffer[]>> {
    const { git, top } = this
    const walk = [
      'rev-list',
      '--objects',
      '--full-history',
      '--ignore-missing',
      '-n',
      MAX_COMMITS,
      '--remotes',
      'FETCH_HEAD',
    ]
    const versions = new Map<string, Buffer[]>()
    const listed = await git(
      top,
      ['--literal-pathspecs', ...walk, '--stdin', '--', ...names],
      (await this.tips).toString(),
    )
    const objects = [...listed.toString().matchAll(/^(\w+) (.+)$/gm)].filter(([, , name = '']) => names.includes(name))
    const contents = await git(top, ['cat-file', '--batch'], objects.map(([, id]) => `${id}\n`).join(''))
    let at = 0
    for (const [, , name = ''] of objects) {
      const start = contents.indexOf('\n', at) + 1
      const size = Number(contents.toString('latin1', at, start).split(' ')[2] ?? -1)
      versions.set(name, [...(versions.get(name) ?? []), contents.subarray(start, start + size)])
      at = start + size + 1
    }
    // Git lists content once, however many of the files have it.
    const all = [...versions.values()].flat()
    return new Map(names.map(name => [name, versions.get(name) ?? all]))
  }
}
