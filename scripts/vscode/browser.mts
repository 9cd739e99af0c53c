/** Finds or installs the browser that drives code-server. */
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { chromium, type Browser } from 'playwright-core'
import which from 'which'
import { ROOT } from '../paths.mts'

const ON_PATH = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'microsoft-edge']
const ON_MACOS = ['Google Chrome', 'Chromium', 'Microsoft Edge'].map(
  name => `/Applications/${name}.app/Contents/MacOS/${name}`,
)
const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1',
]

export function findBrowser(): string {
  const { REINS_BROWSER: chosen } = process.env
  if (chosen && !existsSync(chosen))
    throw new Error(`REINS_BROWSER names ${chosen}, which does not exist. Set it to the path of Chromium or Chrome.`)
  const candidates = [
    chosen,
    ...ON_PATH.map(name => which.sync(name, { nothrow: true })),
    ...ON_MACOS,
    chromium.executablePath(),
  ]
  const found = candidates.find(path => path && existsSync(path))
  if (found) return found
  spawnSync(
    process.execPath,
    [join(ROOT, 'node_modules', 'playwright-core', 'cli.js'), 'install', '--no-shell', 'chromium'],
    { stdio: 'inherit', timeout: 180_000 },
  )
  if (existsSync(chromium.executablePath())) return chromium.executablePath()
  throw new Error(
    'The browser tests need Chromium, and it could not be downloaded. Install it (on Debian: apt-get install chromium), or set REINS_BROWSER to its path.',
  )
}

/** Playwright hides scroll bars unless it is told not to. */
export function launchBrowser(scrollbars = false): Promise<Browser> {
  return chromium.launch({
    executablePath: findBrowser(),
    args: OFFLINE,
    ignoreDefaultArgs: scrollbars ? ['--hide-scrollbars'] : [],
  })
}
