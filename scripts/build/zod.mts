/** Moves zod to a file of its own, which our code reaches through `src/boot/deferred-zod.ts`. */
import { join } from 'node:path'
import type { Plugin } from 'rolldown'
import { ROOT } from '../paths.mts'

const SOURCE = join(ROOT, 'src')
const [DEFERRER, MESSAGES] = ['deferred-zod.ts', 'zod-messages.ts'].map(file => join(SOURCE, 'boot', file))
const [DEFERRED, REAL, NOTHING] = ['\0reins:deferred-zod', '\0reins:zod', '\0reins:nothing']
const REAL_FILE = 'reins:zod-file'
const IMPORT = /^import \* as z from 'zod\/mini'$/m
// Plugins are handed the whole of zod, which would bring along its messages in sixty languages.
const LOCALES = /[/\\]zod[/\\]v4[/\\]locales[/\\]index\.js$/
const quote = JSON.stringify

export function zodPlugin(): Plugin {
  let real = ''
  return {
    name: 'reins-zod',
    buildStart() {
      real = this.emitFile({ type: 'chunk', id: REAL, name: 'zod' })
    },
    resolveId: {
      filter: { id: [/reins:(deferred-)?zod/, /zod-messages\.ts$/] },
      handler(id, importer) {
        if (id === REAL_FILE) return { id, external: true }
        if (id.endsWith('zod-messages.ts')) return importer === REAL ? null : NOTHING
        return id.startsWith('\0') ? id : `\0${id}`
      },
    },
    load: {
      filter: { id: [/reins:((deferred-)?zod|nothing)$/, LOCALES] },
      handler(id) {
        if (id === DEFERRED)
          return `import { deferZod } from ${quote(DEFERRER)}\nexport const z = deferZod(() => require(${quote(REAL_FILE)}).z)`
        if (id === REAL) return `import ${quote(MESSAGES)}\nexport * as z from 'zod/mini'`
        return id === NOTHING ? '' : "export { default as en } from './en.js'"
      },
    },
    transform: {
      filter: { code: IMPORT },
      handler: (code, id) =>
        id.startsWith(SOURCE) && id !== MESSAGES
          ? { code: code.replace(IMPORT, "import { z } from 'reins:deferred-zod'"), map: null }
          : null,
    },
    renderChunk(code) {
      return code.includes(REAL_FILE)
        ? { code: code.replace(REAL_FILE, `./${this.getFileName(real)}`), map: null }
        : null
    },
  }
}
