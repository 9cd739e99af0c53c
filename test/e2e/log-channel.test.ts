import { afterAll, beforeAll, expect, test } from 'vitest'
import { openWorkbench, type Workbench } from '../support/workbench.ts'

let bench: Workbench
beforeAll(async () => {
  bench = await openWorkbench()
})
afterAll(() => bench?.close())

test('the installed extension has a log channel', async () => {
  // While a window starts, the palette's rows move under the pointer and its panel may not be ready.
  const shown = () =>
    bench
      .palette('Reins: Show log')
      .then(() => bench.page.locator('.part.panel select').first().inputValue({ timeout: 5000 }))
  await expect.poll(shown).toBe('Reins')
  await bench.screenshot('log-channel')
})
