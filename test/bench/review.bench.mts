/** How soon hunks show in a real editor. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../scripts/paths.mts'
import { runInHost } from '../support/extension-host.ts'
import { median, type Figure } from './measure.mts'

export async function measure(): Promise<Figure[]> {
  const figure = (label: string, value: number, goal?: number): Figure => ({ label, value, unit: 'ms', goal })
  const [{ error }] = await runInHost([join(import.meta.dirname, 'review-host.ts')])
  if (error) throw new Error(error)
  const samples: Record<string, number[]> = JSON.parse(
    readFileSync(join(ROOT, '.test-output', 'review-bench.json'), 'utf8'),
  )
  return [
    figure('edit to hunks on screen, 10,000 lines, saved file', median(samples.saved), 100),
    figure('of which until the file is reloaded and its hunks are known', median(samples.savedKnown)),
    figure('the same, unsaved buffer', median(samples.unsaved), 100),
    figure('the same, saved file in its diff, until the marks at the edge', median(samples.diff), 100),
    figure('the same, 100,000 lines, saved file', median(samples.large)),
    figure('placing the hunks after a keystroke, 10,000 lines', median(samples.unsavedTyped)),
  ]
}
