/** Which files a search covers: its places, less what ignore files, its glob and policy leave out. */
import { basename, dirname, join, sep } from 'node:path'
import picomatch from 'picomatch'
import { ToolError, type ToolExecution } from '../../agent/tools/service.ts'
import type { Subprocess } from '../shell/service.ts'
import { shownPath, wayTo } from './paths.ts'
import { PATH_RECORD, ripgrep, type Run } from './ripgrep.ts'
import type { Area } from './search-area.ts'
import { contains, type FileSystem, type PathTest } from './service.ts'

export interface SearchServices {
  readonly fs: FileSystem
  readonly subprocess: Subprocess | undefined
}

/** `prefix` is `given` with a separator at its end. */
interface Place {
  readonly given: string
  readonly prefix: string
  readonly real: string
  readonly isFile: boolean
}

export interface Scope {
  /** The name to show for a real path, or undefined for a file that the search leaves out. It does not know ignore files. */
  admit(real: string): string | undefined
  /** Runs ripgrep on the places, or on `stdin`. The paths that it prints are real. */
  run(run: Omit<Run, 'cwd' | 'signal'>): Promise<void>
  /** Calls `take` for each admitted file that ripgrep lists with these arguments, until it returns false. */
  list(args: readonly string[], take: (real: string, shown: string) => boolean): Promise<void>
}

export async function openScope(
  { fs, subprocess }: SearchServices,
  { paths, glob, anyDepth }: Area,
  { agent, signal }: ToolExecution,
): Promise<Scope> {
  const { cwd } = agent.session.header
  const roots = paths.map(path => fs.resolve(path, cwd))
  const places = await findPlaces(fs, roots)
  const hidden = await agent.events.waterfall('fs/hidden', agent, () => Promise.resolve<PathTest>(() => false))
  const matches = glob ? picomatch(glob, { dot: true, windows: false }) : () => true
  const targets = places
    .filter(place => !places.some(other => other.real !== place.real && contains(other.real, place.real)))
    .map(({ real }) => real)
  const [first] = places
  if (!first) throw new ToolError('FS_NOT_FOUND', `${roots.join(', ')} does not exist. Search from a folder above it.`)

  const scope: Scope = {
    admit(real) {
      for (const place of places) {
        const way = wayTo(place.real, real)
        if (place.isFile && way === '') return shownPath(place.given, cwd)
        if (way && matches(anyDepth ? basename(way) : way) && !hidden(real))
          return shownPath(place.prefix + way.replaceAll('/', sep), cwd)
      }
      return undefined
    },
    run: run =>
      ripgrep(subprocess, {
        ...run,
        signal,
        cwd: first.isFile ? dirname(first.real) : first.real,
        args:
          run.stdin === undefined ? [...run.args, ...nameFilter(glob), '--', ...new Set(targets)] : [...run.args, '-'],
      }),
    list: (args, take) =>
      scope.run({
        args,
        record: PATH_RECORD,
        take: ([, real = '']) => {
          const shown = scope.admit(real)
          return shown === undefined || take(real, shown)
        },
      }),
  }
  return scope
}

async function findPlaces(fs: FileSystem, roots: readonly string[]): Promise<Place[]> {
  const found = await Promise.all(
    roots.map(async given => {
      const kind = (await fs.stat(given))?.kind
      if (kind === 'other') throw new ToolError('FS_NOT_TEXT', `${given} is neither a file nor a folder.`)
      return kind ? [{ given, prefix: join(given, sep), real: await fs.realPath(given), isFile: kind === 'file' }] : []
    }),
  )
  return found.flat()
}

/** Spares ripgrep the files whose names cannot match. Its `--glob` would override ignore files, and a type does not. */
function nameFilter(glob: string | undefined): string[] {
  const name = glob?.split('/').at(-1) ?? ''
  const simple = /^([\w.*?-]|\{[\w.*,-]+\})+$/.test(name) && !/\*\*|[{,][,}]|\.\./.test(name) && !glob?.startsWith('!')
  return simple ? [`--type-add=wanted:${name}`, '--type=wanted'] : []
}
