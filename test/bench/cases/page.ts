/** A case for each command whose work is in the page. The time runs from the click in the palette. */
import type { drivePanel } from '../../e2e/panel/drive.ts'
import type { Workbench } from '../../support/workbench.ts'

interface Page {
  bench: Workbench
  ui: ReturnType<typeof drivePanel>
  lastPrompt: string
  timed(title: string, shown: () => Promise<unknown>): Promise<void>
}

export const PAGE_CASES: Record<string, (page: Page) => Promise<void>> = {
  'reins.findInSession: until it has counted the matches, 1,000 messages': async ({ ui, timed }) => {
    const box = ui.panel.getByRole('textbox', { name: 'Find in conversation' })
    await timed('Find in conversation', async () => {
      await box.fill('Task 1')
      await ui.see(/^\d+ of \d+$/)
    })
    await box.press('Escape')
  },
  'reins.showTrajectory': async ({ ui, timed }) => {
    await timed('Show trajectory', () => ui.see('turn/start'))
    await ui.button('Back to the conversation').click()
  },
  'reins.moveToSidebar': async page => {
    await page.timed('Move session to the sidebar', () => shownIn('sidebar', page))
    await page.bench.palette('Reins: Move session to the editor')
    await shownIn('editor', page)
  },
  'reins.moveToEditor': async page => {
    await page.bench.palette('Reins: Move session to the sidebar')
    await shownIn('sidebar', page)
    await page.timed('Move session to the editor', () => shownIn('editor', page))
  },
}

const shownIn = (place: string, { ui, lastPrompt }: Page) =>
  ui.panel.locator(`html[data-place=${place}]`).getByText(lastPrompt, { exact: true }).waitFor()
