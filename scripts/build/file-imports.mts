/**
 * Two imports that give a path instead of a module: `asset:<package>/<file>` for a file such as a WebAssembly binary,
 * and `worker:./<file>.ts` for the entry of a worker thread.
 */
import { dirname, join, resolve } from 'node:path'
import { ROOT } from '../paths.mts'

export const FILE_IMPORT = /^(asset|worker):/

export function importedFile(id: string, importer: string): string {
  const path = id.replace(FILE_IMPORT, '')
  return id.startsWith('asset:') ? join(ROOT, 'node_modules', path) : resolve(dirname(importer), path)
}
