/** A real VS Code window in a browser, with the packaged extension installed and a scripted model behind it. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Page } from 'playwright-core'
import { ROOT } from '../../scripts/paths.mts'
import { launchBrowser } from '../../scripts/vscode/browser.mts'
import { startCodeServer } from '../../scripts/vscode/code-server.mts'
import { startModel, type Script } from './model.ts'
import { makeScratch, type Files, type Scratch } from './scratch.ts'

export const INSTALLED_EXTENSIONS = join(ROOT, '.test-output', 'extensions')
const PATIENCE_MS = 45_000

export interface WorkbenchOptions {
  files?: Files
  model?: Script
  settings?: object
  /** Added to the server's environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>
  /** Runs before the server starts. */
  prepare?: (scratch: Scratch) => void | Promise<void>
  noFolder?: boolean
  untrusted?: boolean
  scrollbars?: boolean
  viewport?: { width: number; height: number }
}

/** Opening takes seconds, so the tests of one file share a window: open it in `beforeAll` and close it in `afterAll`. */
export async function openWorkbench(options: WorkbenchOptions = {}) {
  const scratch = makeScratch(options.files)
  await options.prepare?.(scratch)
  const model = await startModel(options.model)
  const serverDir = join(scratch.dir, 'server')
  const env = { ...scratch.env, ...model.env, ...options.env }
  const [server, browser] = await Promise.all([
    startCodeServer({
      dir: serverDir,
      extensionsDir: INSTALLED_EXTENSIONS,
      env,
      settings: options.settings,
      trust: options.untrusted,
    }),
    launchBrowser(options.scrollbars),
  ])
  const context = await browser.newContext({
    viewport: options.viewport ?? { width: 1400, height: 900 },
    permissions: ['clipboard-read', 'clipboard-write'],
  })
  context.setDefaultTimeout(PATIENCE_MS)

  async function openWindow(query: Record<string, string>) {
    const page = await context.newPage()
    await page.goto(`${server.origin}/?${new URLSearchParams(query)}`)
    await ready(page)
    return drive(page)
  }
  async function close() {
    await browser.close()
    await server.stop()
    await model.close()
    scratch.remove()
  }
  const window = await openWindow(options.noFolder ? { ew: 'true' } : { folder: scratch.workspace }).catch(
    async error => {
      await close()
      throw error
    },
  )
  return {
    ...window,
    model,
    scratch,
    env,
    openWindow,
    close,
    workspace: scratch.workspace,
    userData: join(serverDir, 'data', 'User'),
    readDisk: (name: string) => readFileSync(join(scratch.workspace, name), 'utf8'),
  }
}
export type Workbench = Awaited<ReturnType<typeof openWorkbench>>

async function ready(page: Page) {
  await page.locator('.monaco-workbench .statusbar-item').first().waitFor()
}

function drive(page: Page) {
  const input = page.locator('.quick-input-widget input[type="text"]')
  const row = (label: string) =>
    page
      .locator('.quick-input-list .monaco-list-row')
      .filter({ has: page.getByText(label, { exact: true }) })
      .first()
  /** Types into the quick input until the row appears: commands and files arrive some time after the window does. */
  async function pick(query: string, label: string) {
    for (const deadline = Date.now() + PATIENCE_MS; ;) {
      try {
        await page.keyboard.press('F1')
        await input.fill(query, { timeout: 3000 })
        return await row(label).click({ timeout: 3000 })
      } catch (error) {
        if (Date.now() > deadline) throw error
        await page.keyboard.press('Escape')
      }
    }
  }
  /** The panel that is showing. */
  const panel = () =>
    page.locator('iframe.webview.ready').filter({ visible: true }).last().contentFrame().frameLocator('#active-frame')
  return {
    page,
    panel,
    /** Runs a command by its full title in the palette, such as `Reins: Stop`. */
    palette: (title: string) => pick(`>${title}`, title),
    openFile: (name: string) => pick(name, name.split('/').at(-1) ?? name),
    /** Clicks a row of the quick pick that is open. */
    choose: (label: string) => row(label).click(),
    async send(text: string) {
      const box = panel().getByRole('textbox', { name: 'Message' })
      await box.fill(text)
      await box.press('Enter')
    },
    async reload() {
      await page.reload()
      await ready(page)
    },
    /** Saved in `.test-output/screenshots`. */
    screenshot: (name: string) => page.screenshot({ path: join(ROOT, '.test-output', 'screenshots', `${name}.png`) }),
  }
}
