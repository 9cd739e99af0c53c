/**
 * Two imports that give a path instead of a module: `asset:<package>/<file>` for a file such as a WebAssembly binary,
 * and `worker:./<file>.ts` for the entry of a worker thread.
 */
import { readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import type { Plugin } from 'rolldown'
import { ROOT } from '../paths.mts'

const PREFIXED = /^\0?(asset|worker):(.*)$/

/** Without `workers`, as in tests, the files stay where they are. With it, assets go to the output folder, and it gets the source of each worker by the name to build it under. */
export function fileImportsPlugin(workers?: Map<string, string>): Plugin {
  return {
    name: 'reins-file-imports',
    resolveId(id, importer = ROOT) {
      const [, kind, path = ''] = PREFIXED.exec(id) ?? []
      return kind
        ? `\0${kind}:${kind === 'asset' ? join(ROOT, 'node_modules', path) : resolve(dirname(importer), path)}?path`
        : null
    },
    load(id) {
      const [, kind, path = ''] = PREFIXED.exec(id.replace(/\?path$/, '')) ?? []
      if (!kind) return null
      if (!workers) return `export default ${JSON.stringify(path)}`
      const fileName = kind === 'asset' ? basename(path) : `${basename(dirname(path))}-${basename(path, '.ts')}.js`
      if (kind === 'asset') this.emitFile({ type: 'asset', fileName, source: readFileSync(path) })
      else workers.set(fileName, path)
      return `import { join } from 'node:path'\nexport default join(__dirname, ${JSON.stringify(fileName)})`
    },
  }
}
