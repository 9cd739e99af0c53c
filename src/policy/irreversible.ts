/** Finds what a command plainly does that rewind cannot bring back. */
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import picomatch from 'picomatch'
import { statOf } from '../base/disk.ts'
import { phrase, type Phrase } from '../base/phrase.ts'
import { contains } from '../capabilities/fs/service.ts'
import { gitCall, type SimpleCommand } from './command-line.ts'
import { DEPENDENCY_NAMES, some, under } from './paths.ts'
import type { Git } from './repository.ts'

export interface Inspection {
  readonly roots: readonly string[]
  readonly git: Git
  /** Every `.git` in the workspace. */
  repositories(): Promise<string[]>
  /** What was made after this time is the agent's own. */
  readonly since: number
}

const OUTPUT_FOLDERS = `dist build out output target bin obj coverage htmlcov tmp temp vendor env .cache .next .nuxt .output
  .svelte-kit .turbo .parcel-cache .vite .angular .gradle .eggs .nyc_output _build _site Pods DerivedData CMakeFiles`
const OUTPUT_FILES = `*.{o,a,so,dylib,dll,exe,d,obj,class,jar,pyc,map,log,tmp,tsbuildinfo,egg-info,tgz,whl,vsix}
  .*{_cache,cache} .coverage .DS_Store {dist,build,cmake-build}-* {package-lock.json,Cargo.lock,yarn.lock}`
const isOutputName = picomatch([...DEPENDENCY_NAMES, ...`${OUTPUT_FOLDERS} ${OUTPUT_FILES}`.split(/\s+/)], {
  dot: true,
})
const FORCED = /^(?:-[a-z]*f[a-z]*|--force(?:-with-lease(?:=.*)?)?|--mirror|\+.+)$/
const CLEAN_FLAGS = /^-[dfxXq]+$|^--(?:force|quiet)$/

/** A sentence for each kind of loss. */
export async function irreversible(commands: readonly SimpleCommand[], inspection: Inspection): Promise<Phrase[]> {
  const losses: Phrase[] = []
  const pushes = commands.map(gitCall).filter(call => call?.verb === 'push')
  if (pushes.some(call => call?.args.some(arg => FORCED.test(arg))))
    losses.push(phrase('Force a push, which can erase commits on the remote.'))

  const targets = (await Promise.all(commands.map(command => deletedBy(command, inspection.git)))).flat()
  const { roots } = inspection
  const inside = targets.flatMap(path => (under(roots, path) ? path : roots.filter(root => contains(path, root))))
  if (!inside.length) return losses

  const isLoss = (path: string): boolean => !isOutput(path, roots) && !isNew(path, inspection.since)
  const repositories = (await inspection.repositories()).filter(
    path => statOf(path)?.isDirectory() && under(inside, join(path, 'objects')),
  )
  const lostRepositories = repositories.filter(isLoss)
  if (lostRepositories.length)
    losses.push(phrase('Delete the repository {0}, which rewind cannot bring back.', some(lostRepositories)))
  const ignored = (await ignoredAmong(inside, inspection)).filter(isLoss)
  if (ignored.length) losses.push(phrase('Delete {0}, which git ignores and rewind cannot bring back.', some(ignored)))
  return losses
}

async function deletedBy(command: SimpleCommand, git: Git): Promise<string[]> {
  if (command.program === 'rm') {
    const patterns = command.args.filter(arg => !arg.startsWith('-'))
    return patterns.flatMap(pattern => expand(resolve(command.cwd, pattern)))
  }
  const call = gitCall(command)
  if (call?.verb !== 'clean' || call.args.some(arg => /^-[a-zA-Z]*[ni]|^--(?:dry|inter)/.test(arg))) return []
  const args = call.args.flatMap(arg =>
    CLEAN_FLAGS.test(arg) ? arg.replace(/^--quiet$|^-q+$/, '-n').replaceAll('q', '') : arg,
  )
  const listing = await git(call.cwd, ['-c', 'core.quotePath=false', 'clean', '-n', ...args])
  const names = [...listing.toString().matchAll(/^Would remove (.*)$/gm)]
  return names.flatMap(([, name = '']) => expand(resolve(call.cwd, name), false))
}

/** The existing paths that an absolute pattern stands for. Links on the way are followed, but not one at the end. */
function expand(pattern: string, wildcards = true): string[] {
  const name = basename(pattern)
  const parent = dirname(pattern)
  if (!name) return [pattern]
  const folders = wildcards && /[*?[{]/.test(parent) ? expand(parent) : [parent]
  return folders.flatMap(given => {
    try {
      const folder = realpathSync(given)
      const names =
        wildcards && /[*?[{]/.test(name) ? readdirSync(folder).filter(entry => picomatch.isMatch(entry, name)) : [name]
      return names.map(entry => join(folder, entry)).filter(path => existsSync(path))
    } catch {
      return []
    }
  })
}

/** A folder that is ignored whole is given as one path, unless only a part of it is deleted. */
async function ignoredAmong(targets: readonly string[], { roots, git }: Inspection): Promise<string[]> {
  const ignored: string[] = []
  for (const root of roots) {
    const own = targets.filter(path => contains(root, path) && !isOutput(path, roots))
    if (!own.length) continue
    const listed = await git(root, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'])
    const entries = listed
      .toString()
      .split('\0')
      .filter(Boolean)
      .map(name => resolve(root, name))
    // Git also lists a folder that merely holds nothing but ignored files.
    const innermost = entries.filter((entry, at) => !entries[at + 1]?.startsWith(entry + sep))
    ignored.push(...innermost.filter(entry => under(own, entry)), ...own.filter(path => under(innermost, path)))
  }
  return ignored
}

function isOutput(path: string, roots: readonly string[]): boolean {
  const root = roots.find(folder => contains(folder, path)) ?? path
  if (
    relative(root, path)
      .split(sep)
      .some(name => isOutputName(name))
  )
    return true
  if (['CACHEDIR.TAG', 'pyvenv.cfg'].some(mark => existsSync(join(path, mark)))) return true
  const stats = statOf(path)
  const isProgram = stats?.isFile() === true && (stats.mode & 0o111) !== 0 && !basename(path).includes('.')
  return isProgram || stats?.isSymbolicLink() === true
}

/** A new folder can hold files that were moved into it. */
function isNew(path: string, since: number): boolean {
  const stats = statOf(path)
  if (!stats) return true
  // A clone links to the objects that it shares.
  if (stats.birthtimeMs < since) return stats.isFile() && stats.nlink > 1
  return !stats.isDirectory() || readdirSync(path).every(name => isNew(join(path, name), since))
}
