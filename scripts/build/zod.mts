/**
 * Keeps zod's compiler, serialiser and namespace objects out of a start: 60 KB, and 2.6 of 111 ms of CPU time as the median
 * of 60 starts. Plugins and some packages take zod whole, and esbuild then loads all that an index file re-exports for everyone
 * who imports through it. So our source gets its own, shorter instance of those index files, which hold no code and no state.
 */
import { readFileSync } from 'node:fs'
import type { Plugin } from 'esbuild'

const BY_NAME = '?by-name'
const INDEX_FILE = /[/\\]zod[/\\].*(index|external)\.js$/
const UNUSED_EXPORT = /^export .*(?:compile|serialize)\.js";$|\b(?:compile|withParser|INVALID|ZodCompile\w+), /gm
const OUR_SOURCE = /[/\\]src[/\\](?!boot[/\\]outside\.ts$).*\.ts$/
const ZOD_MINI = /[/\\]zod[/\\]v4[/\\]mini[/\\](?!index|external)/

export const zodPlugin: Plugin = {
  name: 'reins-zod',
  setup(plugin) {
    plugin.onResolve({ filter: /^zod\/(mini|v4\/core)$|(core\/index|external)\.js$/ }, async args => {
      const { path, importer, resolveDir, kind } = args
      if (args.pluginData !== BY_NAME && !OUR_SOURCE.test(importer) && !ZOD_MINI.test(importer)) return undefined
      const found = await plugin.resolve(path, { resolveDir, kind })
      return INDEX_FILE.test(found.path) ? { ...found, suffix: BY_NAME } : found
    })
    plugin.onLoad({ filter: INDEX_FILE }, ({ path, suffix }) =>
      suffix === BY_NAME
        ? { contents: readFileSync(path, 'utf8').replace(UNUSED_EXPORT, ''), pluginData: BY_NAME }
        : undefined,
    )
  },
}
