import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { plant, sampleFrames } from '../storage/support.ts'
import { openWorkbench, type Workbench } from '../support/workbench.ts'

let bench: Workbench
beforeAll(async () => {
  bench = await openWorkbench({
    viewport: { width: 1100, height: 700 },
    prepare({ userHome }) {
      const root = join(userHome, '.dsh', 'sessions')
      plant(root, 'from-dsh', Buffer.concat(sampleFrames('from-dsh', 2)))
      plant(root, 'newer', '{"type":"session","version":4}\n', 'none')
    },
  })
})
afterAll(() => bench?.close())

test('dsh sessions are imported from the palette, and one is exported as Markdown', async () => {
  const { page } = bench
  await bench.palette('Reins: Import dsh sessions')
  await page.locator('.notification-toast').getByText('1 imported, 0 already here, 1 skipped').waitFor()
  await page.getByRole('button', { name: 'Show details' }).click()
  await page.getByRole('dialog').getByText('format 4').waitFor()
  await bench.screenshot('transfer-import')
  await page.keyboard.press('Escape')

  await bench.palette('Reins: Export session')
  await page.getByPlaceholder('Session to export').press('Enter')
  await bench.choose('Markdown')
  await expect.poll(() => page.locator('.quick-input-widget input[type="text"]').inputValue()).toMatch(/\.md$/)
  await page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click()
  await page
    .locator('.view-lines')
    .getByText(/Task.2/)
    .first()
    .waitFor()
  await bench.screenshot('transfer-export')
})
