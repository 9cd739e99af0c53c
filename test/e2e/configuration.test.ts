import { afterAll, beforeAll, expect, test } from 'vitest'
import { says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { openWorkbench, type Workbench } from '../support/workbench.ts'

let bench: Workbench
beforeAll(async () => {
  bench = await openWorkbench({
    model: () => says('Nothing to change.'),
    prepare: ({ home }) => writeFiles(home, { '.agent-presets/reviewer/preset.yml': 'persnoa: x' }),
  })
})
afterAll(() => bench?.close())

test('a preset chosen in the palette starts a session, which outlives a reload of its loop', async () => {
  await bench.palette('Reins: Select agent preset')
  await bench.page.getByText('Reads and searches.').waitFor()
  await bench.screenshot('agent-presets')
  await bench.choose('Explore')
  await bench.send('Look around.')
  await expect.poll(() => bench.model.requests.length).toBe(1)
  expect(bench.model.bodies[0]).not.toContain('"name":"edit"')

  writeFiles(bench.scratch.home, { 'cordis.patch.yml': '- {id: agent-loop, config: {maxParallelToolCalls: 2}}\n' })
  await bench.page.getByText('Reins reloaded agent-loop').waitFor()
  await bench.send('Look again.')
  await expect.poll(() => bench.model.bodies[1]).toMatch(/Look around\..*Look again\./)
  expect(bench.model.bodies[1]).not.toContain('"name":"edit"')
})

test('a bad edit names its row and leads to its line, and the configuration can be shown', async () => {
  await bench.palette('Reins: Show configuration')
  await bench.page.getByText('# bundle base').first().waitFor()
  await bench.screenshot('configuration')
  writeFiles(bench.scratch.home, {
    'cordis.patch.yml': '- {id: agent-loop, config: {maxParallelToolCalls: 2}}\n- id: tool-todo\n  disabeld: true\n',
  })
  await bench.page.getByRole('button', { name: 'Go to line' }).hover()
  await bench.screenshot('configuration-error')
  await bench.page.getByRole('button', { name: 'Go to line' }).click()
  await bench.page.locator('.squiggly-error').first().waitFor()
  await expect.poll(() => bench.page.locator('.statusbar').innerText()).toContain('Ln 2')
})
