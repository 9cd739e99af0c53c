/** Driving the Sessions view, and a terminal beside the window. */
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import type { Page } from 'playwright-core'
import { vi } from 'vitest'
import { DIST } from '../../scripts/paths.mts'
import type { Workbench } from '../support/workbench.ts'

export function runReins(bench: Workbench, args: string[], cwd = bench.workspace) {
  const running = promisify(execFile)(process.execPath, [join(DIST, 'cli.js'), ...args], { cwd, env: bench.env })
  running.child.stdin?.end()
  return running
}

export const rowIn = (page: Page, name: string | RegExp, view = 'Sessions') =>
  page.getByRole('tree', { name: view }).getByRole('treeitem', { name })

export async function chooseFromRow(page: Page, name: string, item: string, whileOpen?: () => Promise<void>) {
  const entry = page.getByRole('menuitem', { name: item })
  // VS Code gives a tree its focus back after a redraw. If that falls just as a menu opens, it closes the menu.
  await vi.waitFor(
    async () => {
      if (!(await entry.isVisible())) await rowIn(page, name).click({ button: 'right' })
      await entry.hover({ timeout: 3000 })
    },
    { timeout: 45_000 },
  )
  await whileOpen?.()
  // A menu ignores a click that comes at once, but not a key.
  await page.keyboard.press('Enter')
}
