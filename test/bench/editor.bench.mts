/** In a real extension host: activation, first use, a long turn with the panel open, and a fan-out over 50 children. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../scripts/paths.mts'
import { runInHost } from '../support/extension-host.ts'
import { startFastModel } from './fast-model.mts'
import { median, type Figure } from './measure.mts'

const WINDOWS = 5

async function inNewWindow(file: string, env = {}) {
  const [{ error }] = await runInHost([join(import.meta.dirname, file)], env)
  if (error) throw new Error(error)
  return JSON.parse(readFileSync(join(ROOT, '.test-output', 'editor-bench.json'), 'utf8'))
}

export async function measure(): Promise<Figure[]> {
  const starts = []
  while (starts.length < WINDOWS) starts.push(await inNewWindow('activation-host.ts'))
  const model = await startFastModel()
  const samples = await inNewWindow('editor-host.ts', model.env).finally(model.close)
  for (const key of Object.keys(starts[0])) samples[key] = starts.map(start => start[key])
  const figure = (label: string, key: string, unit: string, goal?: number): Figure => ({
    label,
    value: median(samples[key]),
    unit,
    goal,
  })
  return [
    figure(`activation while the window is still starting, median of ${WINDOWS} windows`, 'whole', 'ms', 100),
    figure('of which loading the entry', 'entry', 'ms'),
    figure('and from the call of `activate` until VS Code takes its result', 'activate', 'ms'),
    figure('loading and booting on first use', 'boot', 'ms'),
    figure('200 reads of 4 KB with the panel open', 'turn', 'ms'),
    figure('50 children of 20 steps: wall', 'children', 'ms'),
    figure('50 children: longest pause of the extension host', 'pause', 'ms', 50),
    figure('50 children: heap before', 'heapBefore', 'MB'),
    figure('50 children: heap after', 'heapAfter', 'MB', samples.heapBefore[0] * 1.1),
  ]
}
