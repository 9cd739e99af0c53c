/** Gives the tests the modules that the build gives the product. */
import type { Plugin } from 'vitest/config'
import { CORDIS_FILE, patchedCordis } from './cordis.mts'
import { FILE_IMPORT, importedFile } from './file-imports.mts'
import { GENERATED, generateModule } from './generated.mts'

/** By Vite's convention, an id that is no file starts with a null character. */
const MODULE = '\0module:'
const PATH = '\0path:'

export const vitestPlugin: Plugin = {
  name: 'reins',
  resolveId(id, importer = '') {
    if (GENERATED.test(id)) return MODULE + id
    // Encoded, so that Vite does not go by the file's extension or folder.
    if (FILE_IMPORT.test(id)) return PATH + Buffer.from(importedFile(id, importer)).toString('hex')
    return null
  },
  load(id) {
    if (id.startsWith(MODULE)) return generateModule(id.slice(MODULE.length))
    if (id.startsWith(PATH))
      return `export default ${JSON.stringify(Buffer.from(id.slice(PATH.length), 'hex').toString())}`
    return CORDIS_FILE.test(id) ? patchedCordis(id) : null
  },
}
