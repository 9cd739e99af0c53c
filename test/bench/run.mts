/** `npm run bench [name…]`: builds, then runs each `*.bench.mts` whose name holds one of the words. Each exports `measure()`. */
import { globSync } from 'node:fs'
import { basename, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { buildAll } from '../../scripts/build/all.mts'
import type { Figure } from './measure.mts'

const wanted = process.argv.slice(2)
await buildAll()
for (const file of globSync(join(import.meta.dirname, '*.bench.mts')).sort()) {
  const name = basename(file, '.bench.mts')
  if (wanted.length && !wanted.some(word => name.includes(word))) continue
  const figures: Figure[] = await (await import(pathToFileURL(file).href)).measure()
  const paired = figures.some(({ tenfold }) => tenfold !== undefined)
  console.log(
    paired
      ? `\n| ${name} | usual size | ten times | ratio |\n|---|--:|--:|--:|`
      : `\n| ${name} | measured | goal |\n|---|--:|--:|`,
  )
  for (const { label, value, unit, goal, tenfold } of figures) {
    const shown = (number: number) =>
      `${number.toLocaleString('en-US', { maximumFractionDigits: number < 100 ? 1 : 0 })} ${unit}`
    if (tenfold !== undefined)
      console.log(`| ${label} | ${shown(value)} | ${shown(tenfold)} | ${(tenfold / value).toFixed(1)} |`)
    else
      console.log(
        `| ${label} | ${shown(value)}${goal !== undefined && value > goal ? ' (missed)' : ''} | ${goal === undefined ? '' : shown(goal)} |`,
      )
  }
}
