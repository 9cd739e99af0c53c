/** Run with Node to make the pictures in `media/screenshots`: the packaged extension in a real VS Code, on a scripted model. */
import { join } from 'node:path'
import { ROOT } from '../../../scripts/paths.mts'
import { setup } from '../../support/setup-vsix.ts'
import { openWorkbench } from '../../support/workbench.ts'
import { drivePanel, setTheme } from './drive.ts'
import { FIX, SHOP, TASK } from './scene.ts'

await setup()
const bench = await openWorkbench({
  files: SHOP,
  model: FIX,
  viewport: { width: 1480, height: 990 },
  settings: { 'workbench.colorTheme': 'Dark Modern', 'editor.minimap.enabled': false },
})
try {
  const ui = drivePanel(bench)
  const save = async (name: string) => {
    await bench.page.mouse.move(0, 0)
    await bench.page.screenshot({ path: join(ROOT, 'media', 'screenshots', `${name}.png`), animations: 'disabled' })
  }
  bench.model.onSideRequest = () => ({ text: 'Fix the cart tests' })
  await bench.openFile('src/cart.js')
  await bench.palette('View: Toggle Primary Side Bar Visibility')
  await bench.palette('Reins: Start agent session')
  await bench.page.mouse.move(0, 0)
  await bench.send(TASK)
  await ui.see('Both tests pass now.')
  await ui.idle()
  await bench.page.locator('.codelens-decoration').getByText('Keep').first().waitFor()
  await bench.page.locator('.statusbar-item .codicon-modifier-spin').first().waitFor({ state: 'hidden' })
  await save('session')

  await bench.page.setViewportSize({ width: 948, height: 850 })
  await bench.palette('View: Toggle Maximize Editor Group')
  await setTheme(bench, 'Light Modern', 'vscode-light')
  await bench.palette('Reins: Show trajectory')
  await ui.see('turn/start')
  await save('trajectory')

  await bench.page.setViewportSize({ width: 800, height: 560 })
  await ui.start()
  await ui.see('Fix the cart tests')
  await save('start')
} finally {
  await bench.close()
}
