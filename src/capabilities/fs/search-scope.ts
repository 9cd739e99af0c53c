/** Which files a search covers: its roots, less what ignore files, its globs and policy leave out. */
import { basename, dirname, join, sep } from 'node:path'
import picomatch from 'picomatch'
import { ToolError, type ToolExecution } from '../../agent/tools/service.ts'
import type { Subprocess } from '../shell/service.ts'
import { hiddenFrom, relativeTo, shownPath } from './paths.ts'
import { PATH_RECORD, ripgrep, type Run } from './ripgrep.ts'
import type { Area } from './search-area.ts'
import { contains, type FileSystem } from './service.ts'

export interface SearchServices {
  readonly fs: FileSystem
  readonly subprocess: Subprocess | undefined
}

/** A file or folder at which ripgrep starts. `lead` is the way to it from the folder that the globs are matched from. */
interface Root {
  readonly given: string
  readonly real: string
  readonly isFile: boolean
  readonly lead: string
}

export interface Scope {
  /** The name to show for a real path, or undefined for a file that the search leaves out. It does not know ignore files. */
  admit(real: string): string | undefined
  /** Runs ripgrep on the roots, or on `stdin`. The paths that it prints are real. */
  run(run: Omit<Run, 'cwd'>): Promise<void>
  /** Calls `take` for each admitted file that ripgrep lists with these arguments, until it returns false. */
  list(args: readonly string[], take: (real: string, shown: string) => boolean, signal?: AbortSignal): Promise<void>
  /** Says what the search could not cover. It looks further if nothing was found. */
  gaps(foundNothing: boolean): Promise<string[]>
}

const LEADING_FOLDERS = /^(?:[^*?{}[\]()!\\/,]+\/)+/
const COMMA_OUTSIDE_BRACES = /\s*,\s*(?![^{]*\})/
const FOLDERS_SCANNED_FOR_LINKS = 100
const EXPLAINING_MS = 1000
const SHOWN_LINKS = 5

export async function openScope({ fs, subprocess }: SearchServices, area: Area, exec: ToolExecution): Promise<Scope> {
  const { agent } = exec
  const { cwd } = agent.session.header
  const paths = area.paths.map(path => fs.locate(path, agent.session))
  const roots: Root[] = []
  for (const path of paths) {
    const root = await rootAt(fs, path)
    if (root) roots.push(await narrowed(fs, root, area.glob, exec))
  }
  const [first] = roots
  if (!first) throw new ToolError('FS_NOT_FOUND', `${paths.join(', ')} does not exist.`)
  const hidden = await hiddenFrom(agent)
  const isWanted = globTest(area)
  const outermost = roots.filter(
    root => !roots.some(other => other.real !== root.real && contains(other.real, root.real)),
  )
  const targets = [...filterArguments(area), '--', ...new Set(outermost.map(({ real }) => real))]
  let isComplete = true

  const scope: Scope = {
    admit(real) {
      for (const root of roots) {
        const relative = relativeTo(root.real, real)
        if (root.isFile && relative === '') return shownPath(root.given, cwd)
        if (relative && isWanted(root.lead + relative) && !hidden(real))
          return shownPath(root.given + (root.given.endsWith(sep) ? '' : sep) + relative.replaceAll('/', sep), cwd)
      }
      return undefined
    },
    async run({ signal = exec.signal, ...run }) {
      const args = [...run.args, ...(run.stdin === undefined ? targets : ['-'])]
      const folder = first.isFile ? dirname(first.real) : first.real
      if (!(await ripgrep(subprocess, { ...run, signal, cwd: folder, args }))) isComplete = false
    },
    list: (args, take, signal) =>
      scope.run({
        args,
        signal,
        record: PATH_RECORD,
        take: ([, real = '']) => {
          const shown = scope.admit(real)
          return shown === undefined || take(real, shown)
        },
      }),
    async gaps(foundNothing) {
      const links = await linkedFolders(fs, roots, foundNothing)
      const names = links.slice(0, SHOWN_LINKS).map(link => shownPath(link, cwd))
      const gaps = isComplete ? [] : ['[Some files or folders could not be read.]']
      if (links.length)
        gaps.push(`[Linked folders were not searched: ${names.join(', ')}. Give one as path to search it.]`)
      if (foundNothing && area.glob && !first.isFile) gaps.push(...(await whyNoFile()))
      return gaps
    },
  }

  /** An empty result reads as proof of absence, so it must say when the glob is the cause. */
  async function whyNoFile(): Promise<string[]> {
    const signal = AbortSignal.any([exec.signal, AbortSignal.timeout(EXPLAINING_MS)])
    const firstFile = async (...args: string[]): Promise<string | undefined> => {
      const found: string[] = []
      await scope.list(['--files', ...args], (_, shown) => found.push(shown) < 1, signal)
      return found[0]
    }
    try {
      if (await firstFile()) return []
      const ignored = await firstFile('--no-ignore')
      if (ignored) return [`[Ignored files match the glob, such as ${ignored}. Set no_ignore to include them.]`]
      return [
        `[No file fits the glob. It starts at ${area.paths.join(', ')}, a folder needs /** after it, and commas part several globs.]`,
      ]
    } catch (error) {
      if (exec.signal.aborted || !signal.aborted) throw error
      return []
    }
  }
  return scope
}

async function rootAt(fs: FileSystem, given: string): Promise<Root | undefined> {
  const kind = (await fs.stat(given))?.kind
  if (kind === 'other') throw new ToolError('FS_NOT_TEXT', `${given} is neither a file nor a folder.`)
  return kind && { given, real: await fs.realPath(given), isFile: kind === 'file', lead: '' }
}

/** Starts in the folder that the glob spells out, which may be linked or ignored. */
async function narrowed(fs: FileSystem, root: Root, glob: string | undefined, exec: ToolExecution): Promise<Root> {
  const lead = glob && !COMMA_OUTSIDE_BRACES.test(glob) ? LEADING_FOLDERS.exec(glob)?.[0] : undefined
  if (!lead || root.isFile) return root
  const inner = await rootAt(fs, join(root.given, lead, '.'))
  if (!inner || inner.isFile) return root
  if (!contains(root.real, inner.real)) await exec.authorize([{ kind: 'read', path: inner.given }])
  return { ...inner, lead: lead.replace(/^\.\//, '') }
}

/** Either glob may be several, with commas between them. */
function globTest({ glob, anyDepth, exclude }: Area): (path: string) => boolean {
  const options = { dot: true, windows: false }
  const globs = glob ? glob.split(COMMA_OUTSIDE_BRACES).filter(Boolean) : []
  const included = globs.length > 1 ? globs.filter(each => !each.startsWith('!')) : globs
  const excluded = globs.filter(each => !included.includes(each)).map(each => each.slice(1))
  if (exclude) excluded.push(...exclude.split(COMMA_OUTSIDE_BRACES).filter(Boolean))
  const anywhere = (each: string): string => (each.includes('/') ? each : `**/${each}`)
  const isIncluded = picomatch(globs.length > 1 && !anyDepth ? included.map(anywhere) : included, options)
  const isExcluded = picomatch(
    excluded.map(each => anywhere(each.replace(/\/$/, ''))).flatMap(each => [each, `${each}/**`]),
    options,
  )
  return path => (!included.length || isIncluded(anyDepth ? basename(path) : path)) && !isExcluded(path)
}

/** Spares ripgrep the files whose names cannot match. Its `--glob` would override ignore files, and a type does not. */
function filterArguments({ glob = '', type, no_ignore }: Area): string[] {
  const args = no_ignore ? ['--no-ignore'] : []
  if (type) return [...args, `--type=${type}`]
  const name = glob.split('/').at(-1) ?? ''
  const isSimple = /^([\w.*?-]|\{[\w.*,-]+\})+$/.test(name) && !/\*\*|[{,][,}]|\.\./.test(name)
  if (!isSimple || glob.startsWith('!') || COMMA_OUTSIDE_BRACES.test(glob)) return args
  return [...args, `--type-add=wanted:${name}`, '--type=wanted']
}

/** Ripgrep passes over links without a word. Unless `deep`, this gives only those at the top that lead out of the search. */
async function linkedFolders(fs: FileSystem, roots: readonly Root[], deep: boolean): Promise<string[]> {
  const folders = roots.filter(({ isFile }) => !isFile).map(({ given, real }) => ({ given, real }))
  const links: string[] = []
  for (const folder of folders) {
    for (const { name, kind } of await fs.listDir(folder.real).catch(() => [])) {
      if (kind === 'file' || name === '.git' || name === 'node_modules') continue
      const given = join(folder.given, name)
      const real = await fs.realPath(given).catch(() => undefined)
      if (real === undefined) continue
      if (real === join(folder.real, name)) {
        if (deep && folders.length < FOLDERS_SCANNED_FOR_LINKS) folders.push({ given, real })
      } else if (deep || !roots.some(root => contains(root.real, real))) {
        const target = await fs.stat(real).catch(() => undefined)
        if (target?.kind === 'directory') links.push(given)
      }
    }
  }
  return links
}
