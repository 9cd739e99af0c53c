/** Writes the declarations that plugins are checked against: the library, and the definition of every service. */
import { globSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import type * as TypeScript from 'typescript'
import { ROOT } from '../paths.mts'

export function writeTypes(outDir: string): void {
  const ts = createRequire(import.meta.url)('typescript') as typeof TypeScript
  const rootDir = join(ROOT, 'src')
  // The editor's definitions would make every plugin's author install the types of VS Code.
  const definitions = globSync('**/{service,events}.ts', { cwd: rootDir })
    .map(file => file.replaceAll('\\', '/'))
    .filter(file => !file.startsWith('editor/'))
    .sort()
  const { options } = ts.parseJsonConfigFileContent(
    { ...ts.readConfigFile(join(ROOT, 'tsconfig.json'), path => ts.sys.readFile(path)).config, include: [] },
    ts.sys,
    ROOT,
  )
  const roots = ['boot/library.ts', 'boot/generated.d.ts', ...definitions].map(file => join(rootDir, file))
  const { diagnostics } = ts
    .createProgram(roots, { ...options, noEmit: false, declaration: true, emitDeclarationOnly: true, rootDir, outDir })
    .emit()
  if (diagnostics.length) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)))
  writeFileSync(
    join(outDir, 'index.d.ts'),
    `${definitions.map(file => `import './${file}'\n`).join('')}export * from './boot/library.ts'\n`,
  )
}
