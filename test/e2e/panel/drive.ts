/** What the panel's browser tests share. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../../scripts/paths.mts'
import type { Workbench } from '../../support/workbench.ts'

export function drivePanel(bench: Workbench) {
  const panel = bench.panel()
  const box = panel.getByRole('textbox', { name: 'Message' })
  const button = (name: string) => panel.getByRole('button', { name, exact: true })
  const body = panel.locator('body')
  /** Sizes the window so that the panel, alone in the editor area, has this width. */
  async function resize(width: number, height = bench.page.viewportSize()!.height) {
    await bench.page.setViewportSize({
      width: bench.page.viewportSize()!.width - (await body.evaluate(() => innerWidth)) + width,
      height,
    })
    await body.evaluate(async (_, wanted) => {
      for (
        const deadline = Date.now() + 30_000;
        Math.abs(innerWidth - wanted) > 10;
        await new Promise(requestAnimationFrame)
      ) {
        if (Date.now() > deadline) throw new Error(`The panel stays ${innerWidth} px wide, not ${wanted}.`)
      }
    }, width)
  }
  /** The parts that hold more than fits sideways, and are not meant to scroll. */
  const tooWide = () =>
    body.evaluate(() =>
      [...document.querySelectorAll('body, .scroller, .dock, .toolbar, .head, .notice, .content, .timeline, .events')]
        .filter(part => part.scrollWidth > part.clientWidth + 1)
        .map(part => `${part.className} "${part.textContent!.slice(0, 40)}"`),
    )
  return {
    panel,
    box,
    button,
    resize,
    tooWide,
    log: panel.getByRole('log'),
    see: (text: string | RegExp) => panel.getByText(text).filter({ visible: true }).first().waitFor(),
    menuItem: (name: string | RegExp) => panel.getByRole('menuitemradio', { name }),
    idle: () => button('Send').waitFor(),
    /** Closes every editor, and shows the New Session view. */
    async start() {
      await bench.palette('View: Close All Editors')
      await bench.palette('Reins: Start agent session')
      await panel.getByRole('heading', { name: 'What shall we work on?' }).waitFor()
    },
    async openRecent(title: string) {
      await this.start()
      await panel.getByRole('region', { name: 'Recent sessions' }).getByRole('button', { name: title }).first().click()
    },
    /** Squeezes the window until the panel is 280 px wide, where nothing may stick out. */
    async narrow(screenshot: string) {
      const before = await body.evaluate(() => innerWidth)
      await resize(280)
      await bench.screenshot(screenshot)
      const wider = await tooWide()
      await resize(before)
      if (wider.length) throw new Error(`Too wide at 280 px: ${wider.join(', ')}`)
    },
    /** The findings of axe-core that are serious or critical. */
    async audit() {
      const frame = (await (await body.elementHandle())!.ownerFrame())!
      await frame.evaluate(
        `if (!window.axe) { ${readFileSync(join(ROOT, 'node_modules/axe-core/axe.min.js'), 'utf8')} }`,
      )
      const { violations } = await frame.evaluate('axe.run({ preload: false, resultTypes: ["violations"] })')
      return violations
        .filter(({ impact }) => impact === 'serious' || impact === 'critical')
        .flatMap(({ id, nodes }) =>
          nodes.map(({ html, any }) => `${id}: ${html.slice(0, 100)} ${any[0]?.message ?? ''}`),
        )
    },
  }
}

export async function setTheme(bench: Workbench, label: string, bodyClass: string) {
  await bench.palette('Preferences: Color Theme')
  await bench.page.locator('.quick-input-widget input[type="text"]').fill(label)
  await bench.choose(label)
  await bench.panel().locator(`body.${bodyClass}`).waitFor()
}

export function gate() {
  const { promise, resolve } = Promise.withResolvers<void>()
  return { closed: promise, open: resolve }
}
