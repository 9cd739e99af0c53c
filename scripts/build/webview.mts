/** Bundles the panel's page into `dist/webview`. Every style sheet under `webview-ui` goes into one. */
import { copyFileSync, globSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { DIST, ROOT } from '../paths.mts'
import { bundledFiles } from './notices.mts'

const CODICONS = join(ROOT, 'node_modules', '@vscode', 'codicons', 'dist')
const TEMML = join(ROOT, 'node_modules', 'temml', 'dist')

/** Returns the paths of the files that were bundled. */
export async function buildWebview(): Promise<string[]> {
  const dir = join(DIST, 'webview')
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ['webview-ui/main.tsx'],
    tsconfig: 'webview-ui/tsconfig.json',
    outdir: dir,
    bundle: true,
    format: 'esm',
    splitting: true,
    minify: true,
    metafile: true,
  })
  const sheets = [
    join(CODICONS, 'codicon.css'),
    join(TEMML, 'Temml-Local.css'),
    ...globSync('webview-ui/**/*.css', { cwd: ROOT })
      .sort()
      .map(file => join(ROOT, file)),
  ]
  writeFileSync(join(dir, 'main.css'), sheets.map(file => readFileSync(file, 'utf8')).join('\n'))
  copyFileSync(join(CODICONS, 'codicon.ttf'), join(dir, 'codicon.ttf'))
  copyFileSync(join(TEMML, 'Temml.woff2'), join(dir, 'Temml.woff2'))
  return [join(CODICONS, 'codicon.css'), ...bundledFiles(metafile)]
}
