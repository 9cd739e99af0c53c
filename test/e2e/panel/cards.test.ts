import { expect, onTestFinished, test } from 'vitest'
import { CARD_CALLS, installCardsPlugin } from '../../support/cards-plugin.ts'
import { openWorkbench } from '../../support/workbench.ts'
import { drivePanel } from './drive.ts'

test("an outside plugin's tools have their cards in the panel, with links to their addresses", async () => {
  const bench = await openWorkbench({ prepare: installCardsPlugin })
  onTestFinished(() => bench.close())
  const ui = drivePanel(bench)
  await ui.start()
  bench.model.play(CARD_CALLS)
  await bench.send('Show them.')
  await ui.see('Shown.')
  for (const name of ['Owners of src', 'Explain the total']) await ui.log.getByRole('button', { name }).click()

  await ui.log.getByRole('link', { name: 'CODEOWNERS:2' }).waitFor()
  await ui.log.locator('strong', { hasText: 'rounded' }).waitFor()
  await bench.screenshot('plugin-cards')
  expect(await ui.log.locator('del, ins').allInnerTexts()).toEqual(['1.0.0', '1.1.0'])
  expect(await ui.log.locator('.terminal').innerText()).toBe('Ready in 12 ms')
  expect(await ui.log.innerText()).toMatch(/2 results.*in the background.*From the cache\./s)
  expect(await ui.log.locator('a[href]').evaluateAll(links => links.map(link => link.getAttribute('href')))).toEqual([
    'http://localhost:4000/',
    'http://localhost:4100/',
  ])
  expect(await ui.audit()).toEqual([])
})
