/** Bundles the panel's page into `dist/webview`. Every style sheet under `webview-ui` goes into one. */
import { copyFileSync, globSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build, type OutputChunk } from 'rolldown'
import { DIST, ROOT } from '../paths.mts'

const CODICONS = join(ROOT, 'node_modules', '@vscode', 'codicons', 'dist')

/** Returns the ids of the modules that were bundled. */
export async function buildWebview(): Promise<string[]> {
  const dir = join(DIST, 'webview')
  const { output } = await build({
    cwd: ROOT,
    input: { main: 'webview-ui/main.tsx' },
    platform: 'browser',
    tsconfig: 'webview-ui/tsconfig.json',
    output: { dir, format: 'esm', minify: true },
  })
  const sheets = [
    join(CODICONS, 'codicon.css'),
    ...globSync('webview-ui/**/*.css', { cwd: ROOT })
      .sort()
      .map(file => join(ROOT, file)),
  ]
  writeFileSync(join(dir, 'main.css'), sheets.map(file => readFileSync(file, 'utf8')).join('\n'))
  copyFileSync(join(CODICONS, 'codicon.ttf'), join(dir, 'codicon.ttf'))
  return [
    join(CODICONS, 'codicon.css'),
    ...output.filter((file): file is OutputChunk => file.type === 'chunk').flatMap(chunk => chunk.moduleIds),
  ]
}
