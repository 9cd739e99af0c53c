/** The whole build, and the extension package made from it. */
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { DIST, ROOT, VSIX } from '../paths.mts'
import { writeManifest } from './manifest.mts'
import { buildNode } from './node.mts'
import { writeNotices } from './notices.mts'
import { writePatchSchema } from './patch-schema.mts'
import { writeTypes } from './types.mts'
import { buildWebview } from './webview.mts'

export async function buildAll(): Promise<void> {
  rmSync(DIST, { recursive: true, force: true })
  writeManifest()
  const [node, webview] = await Promise.all([buildNode(), buildWebview()])
  // The model catalogue is data cut out of a package, so no module stands for it.
  writeNotices([...node, ...webview, join(ROOT, 'node_modules', '@pydantic', 'genai-prices', 'package.json')])
  await writePatchSchema()
  // Types take longer than all the rest. npm runs `prepare` before it packs, and when it installs from git.
  if (process.env.npm_lifecycle_event === 'prepare') writeTypes(join(DIST, 'types'))
}

export async function packageVsix(): Promise<void> {
  await buildAll()
  const { createVSIX } = await import('@vscode/vsce')
  // The extension has a page of its own, since VS Code cannot follow the README's links to pictures and docs.
  await createVSIX({
    cwd: ROOT,
    packagePath: VSIX,
    readmePath: 'media/extension.md',
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  })
}
