/** What the benchmarks share. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { DIST } from '../../scripts/paths.mts'

/** Lower is better. `tenfold` is the value for an input of ten times the size. */
export interface Figure {
  label: string
  value: number
  unit: string
  goal?: number
  tenfold?: number
}

export const CLI = [process.execPath, join(DIST, 'cli.js')]

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

/** Pairs the times of the same cases at the usual size and at ten times that. */
export function sideBySide(usual: Record<string, number[]>, tenfold: Record<string, number[]>): Figure[] {
  return Object.keys(usual).map(label => ({
    label,
    value: median(usual[label]),
    tenfold: median(tenfold[label]),
    unit: 'ms',
  }))
}

/** Runs a whole process under GNU time, and throws unless it exits 0. */
export async function timeProcess(
  argv: string[],
  options: { cwd?: string; env: Record<string, string | undefined>; input?: string },
) {
  const stats = join(tmpdir(), `reins-bench-${crypto.randomUUID()}`)
  const startedAt = performance.now()
  const child = spawn('/usr/bin/time', ['-o', stats, '-f', '%U %S %M', ...argv], {
    ...options,
    stdio: [options.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  })
  child.stdin?.end(options.input)
  const [[code], stdout, stderr] = await Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)])
  const wallMs = performance.now() - startedAt
  const [user, system, rssKib] = readFileSync(stats, 'utf8').trim().split(' ').map(Number)
  rmSync(stats)
  if (code !== 0) throw new Error(`${argv.join(' ')} exited ${code}: ${stderr}`)
  return { startedAt, wallMs, cpuMs: (user + system) * 1000, rssMb: (rssKib * 1024) / 1e6, stdout }
}
