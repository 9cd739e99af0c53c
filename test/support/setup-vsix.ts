/** Packages the extension and installs it, once for all browser tests. */
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { packageVsix } from '../../scripts/build/all.mts'
import { VSIX } from '../../scripts/paths.mts'
import { findBrowser } from '../../scripts/vscode/browser.mts'
import { installExtension } from '../../scripts/vscode/code-server.mts'
import { makeScratch } from './scratch.ts'
import { INSTALLED_EXTENSIONS } from './workbench.ts'

export async function setup() {
  findBrowser()
  await packageVsix()
  rmSync(INSTALLED_EXTENSIONS, { recursive: true, force: true })
  const scratch = makeScratch()
  await installExtension(
    { dir: join(scratch.dir, 'server'), extensionsDir: INSTALLED_EXTENSIONS, env: scratch.env },
    VSIX,
  ).finally(scratch.remove)
}
