/** A window in which scenes are played, and the camera that shoots and checks their states. */
import { join } from 'node:path'
import { ROOT } from '../../../../scripts/paths.mts'
import { says } from '../../../support/model.ts'
import { openWorkbench, type WorkbenchOptions } from '../../../support/workbench.ts'
import { drivePanel, setTheme } from '../drive.ts'
import { SHOP } from '../scene.ts'

const THEMES = [
  ['Light Modern', 'light'],
  ['Dark High Contrast', 'high-contrast'],
  ['Dark Modern', 'dark'],
]
const [NARROW, WIDE, HEIGHT, GAP] = [280, 900, 720, 8]
const BARE = {
  'workbench.activityBar.location': 'top',
  'workbench.colorTheme': 'Dark Modern',
  'editor.minimap.enabled': false,
}

export interface Scene {
  name: string
  /** Scenes that need nothing special share a window. */
  window?: WorkbenchOptions
  play(stage: Stage): Promise<void>
}
export type Stage = Awaited<ReturnType<typeof openStage>>

export async function openStage(options: WorkbenchOptions = {}) {
  const files = { ...SHOP, '.env': 'MODE=sample\n' }
  const bench = await openWorkbench({
    files,
    ...options,
    scrollbars: true,
    viewport: { width: WIDE, height: HEIGHT },
    settings: { ...BARE, ...options.settings },
  })
  const { page } = bench
  const ui = drivePanel(bench)
  const body = ui.panel.locator('body')
  const sheet = await page.context().newPage()
  await page.bringToFront()
  /** The variables and classes that VS Code gives a webview in each theme. Putting them back is far quicker than changing the theme. */
  const looks: Record<string, { style: string; classes: string }> = {}
  let scene = ''

  function report(state: string, findings: string[]) {
    console.log([`${findings.length ? '✗' : '✓'} ${scene}-${state}`, ...findings].join('\n    '))
    if (findings.length) process.exitCode = 1
  }
  const check = async (where: string) =>
    [...(await ui.audit()), ...(await ui.tooWide()).map(part => `too wide: ${part}`)].map(
      finding => `${where}: ${finding}`,
    )
  async function compose(state: string, shots: Buffer[]) {
    await sheet.setViewportSize({ width: 2 * WIDE + GAP, height: 100 })
    const images = shots.map(shot => `<img src="data:image/png;base64,${shot.toString('base64')}">`).join('')
    await sheet.setContent(
      `<html style="scrollbar-width: none"><body style="display: flex; flex-wrap: wrap; align-items: start; gap: ${GAP}px; margin: 0; background: gray">${images}`,
    )
    await sheet.screenshot({ path: join(ROOT, '.test-output', 'gallery', `${scene}-${state}.png`), fullPage: true })
  }

  const stage = {
    bench,
    ui,
    /** The panel in each theme, narrow and wide. `height` is the window's, and `pose` runs once at each width. */
    async shoot(state: string, { height = HEIGHT, pose = async () => {} } = {}) {
      const [shots, findings]: [Buffer[], string[]] = [[], []]
      await page.mouse.move(0, 0)
      for (const width of [NARROW, WIDE]) {
        await ui.resize(width, height)
        await pose()
        for (const [kind, look] of Object.entries(looks)) {
          await body.evaluate((body, { style, classes }) => {
            document.documentElement.style.cssText = style
            body.className = classes
          }, look)
          findings.push(...(await check(`${kind}, ${width} px`)))
          shots.push(await page.screenshot({ clip: (await body.boundingBox())! }))
        }
      }
      await compose(state, shots)
      report(state, findings)
    },
    /** The whole window in each theme, for what lies outside the panel. A dialog blocks the choice of a theme, so `open` brings it up each time. */
    async shootWindow(state: string, open = async () => {}) {
      const [shots, findings]: [Buffer[], string[]] = [[], []]
      for (const [label, kind] of THEMES) {
        await setTheme(bench, label, `vscode-${kind}`)
        findings.push(...(await check(kind)))
        await open()
        shots.push(await page.screenshot())
        await page.keyboard.press('Escape')
      }
      await compose(state, shots)
      report(state, findings)
    },
    /** Opens each of these folds. */
    async unfold(...names: (string | RegExp)[]) {
      for (const name of names) await ui.panel.getByRole('button', { name, expanded: false }).first().click()
    },
    async play({ name, play }: Scene) {
      scene = name
      await page.setViewportSize({ width: WIDE, height: HEIGHT })
      bench.model.onSideRequest = () => says('')
      try {
        await ui.start()
        await play(stage)
      } catch (error) {
        await compose('failed', [await page.screenshot()])
        report('failed', [String(error)])
      }
    },
  }

  await bench.palette('View: Toggle Primary Side Bar Visibility')
  await bench.palette('Notifications: Toggle Do Not Disturb Mode')
  await ui.start()
  for (const [label, kind] of THEMES) {
    await setTheme(bench, label, `vscode-${kind}`)
    looks[kind] = await body.evaluate(body => ({
      style: document.documentElement.style.cssText,
      classes: body.className,
    }))
  }
  page.setDefaultTimeout(15_000)
  return stage
}
