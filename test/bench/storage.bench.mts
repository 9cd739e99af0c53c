/** Opening a very long session and listing many, as whole processes, beside dsh's loader when it is installed. */
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { DSH_LOADER, findDsh } from '../compat/dsh-install.mts'
import { writeLog } from '../storage/sample-log.mts'
import { makeScratch } from '../support/scratch.ts'
import { CLI, median, timeProcess, type Figure } from './measure.mts'

const ROUNDS = 11

export async function measure(): Promise<Figure[]> {
  const dsh = findDsh()
  if (!dsh) console.warn('dsh is not installed (see PEERS_DIR), so the storage figures have nothing to stand beside.')
  const figures: Figure[] = []

  async function compare(
    label: string,
    fill: (root: string) => void,
    ours: string[],
    theirs: string[],
    goals: { time: number; memory?: number },
  ) {
    const { home, workspace, env, remove } = makeScratch()
    const root = join(home, 'sessions')
    fill(root)
    const runs = { reins: [], dsh: [] } as Record<'reins' | 'dsh', Awaited<ReturnType<typeof timeProcess>>[]>
    for (let round = 0; round < ROUNDS; round++) {
      rmSync(join(home, 'storages'), { recursive: true, force: true })
      runs.reins.push(await timeProcess([...CLI, 'sessions', ...ours, '--json'], { cwd: workspace, env }))
      if (dsh) runs.dsh.push(await timeProcess([process.execPath, DSH_LOADER, dsh, root, 'zstd', ...theirs], { env }))
    }
    const size = (stdout: string) => JSON.parse(stdout).eventCount ?? JSON.parse(stdout).length
    if (dsh && size(runs.reins[0].stdout) !== size(runs.dsh[0].stdout))
      throw new Error(`Reins and dsh disagree on "${label}".`)
    for (const [key, name, unit, share] of [
      ['wallMs', 'time', 'ms', goals.time],
      ['rssMb', 'peak memory', 'MB', goals.memory],
    ] as const) {
      const peer = dsh ? median(runs.dsh.map(run => run[key])) : undefined
      figures.push({
        label: `${label}: ${name}`,
        value: median(runs.reins.map(run => run[key])),
        unit,
        goal: peer && share && peer * share,
      })
      if (peer) figures.push({ label: `${label}: ${name}, dsh's loader`, value: peer, unit })
    }
    remove()
  }

  await compare(
    'Open a million events',
    root => writeLog(root, 'long', '/project', 1e6, 500),
    ['show', 'long'],
    ['show', 'long'],
    { time: 1 / 3, memory: 1 / 2 },
  )
  await compare(
    'List 2,000 sessions, no cache',
    root => {
      for (let at = 0; at < 2000; at++) writeLog(root, `session-${at}`, `/project-${at % 20}`, 500, 100)
    },
    ['list'],
    ['list'],
    { time: 1 / 5 },
  )
  return figures
}
