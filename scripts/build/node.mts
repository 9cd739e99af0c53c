/** Bundles the extension and the command from one module graph, so that whatever they load late shares one copy of everything. */
import { chmodSync, copyFileSync, renameSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { build, type BuildOptions, type Plugin } from 'esbuild'
import { DIST, ROOT } from '../paths.mts'
import { chunkOf, chunksOf, loadedWith, writeCommonJs, type Chunks, type Core } from './commonjs.mts'
import { CORDIS_FILE, patchedCordis } from './cordis.mts'
import { FILE_IMPORT, importedFile } from './file-imports.mts'
import { GENERATED, generateModule } from './generated.mts'
import { bundledFiles } from './notices.mts'
import { zodPlugin } from './zod.mts'

const MAIN = 'src/cli/main.ts'
const EXTENSION = 'src/editor/extension.ts'
const PRODUCT = 'src/editor/product.ts'
const DEBUG = Boolean(process.env.REINS_DEBUG)
/** The command requires Node 26, but it shares its files with the extension, which runs on VS Code's Node 22. */
const OUTPUT = { platform: 'node', target: 'node22', minify: !DEBUG, legalComments: 'none' } as const
const SINGLE_COPY = /^(.*node_modules[/\\](zod|@deepseek-ai[/\\]cordis))[/\\].*?(\.c)?js$/

/** Files of packages that are replaced, to leave out what Reins never uses. */
const STUBS: readonly (readonly [file: RegExp, contents: string])[] = [
  // Plugins are handed the whole of zod, which would bring along its messages in sixty languages.
  [/[/\\]zod[/\\]v4[/\\]locales[/\\]index\.js$/, "export { default as en } from './en.js'"],
  // Ajv is only the MCP SDK's default validator, and Reins always gives its own.
  [
    /@modelcontextprotocol[/\\]client[/\\]dist[/\\]shimsNode\.mjs$/,
    'export const CORS_IS_POSSIBLE = false\nexport class DefaultJsonSchemaValidator {}',
  ],
]

/** Returns the paths of the files that were bundled or copied. */
export async function buildNode(): Promise<string[]> {
  const imported = new Map<string, string>()
  const shared = {
    ...OUTPUT,
    absWorkingDir: ROOT,
    outdir: DIST,
    bundle: true,
    metafile: true,
    external: ['vscode'],
    mainFields: ['module', 'main'],
    inject: [join(import.meta.dirname, 'import-meta.mts')],
    plugins: [modulesPlugin(imported), zodPlugin],
  } satisfies BuildOptions
  const { metafile, outputFiles } = await build({
    ...shared,
    entryPoints: { main: MAIN, extension: EXTENSION },
    entryNames: '[name]-[hash]',
    format: 'esm',
    splitting: true,
    // A bundle's module asks each plugin for exports that only some have.
    logOverride: { 'import-is-undefined': 'silent' },
    write: false,
  })
  const files = bundledFiles(metafile)
  refuseSecondCopies(files)
  const chunks = chunksOf(metafile, outputFiles)
  const hash = await writeCommonJs(chunks, coreOf(chunks), { ...OUTPUT, outdir: DIST })
  renameSync(join(DIST, chunkOf(chunks, EXTENSION)), join(DIST, 'extension.js'))
  await build({
    ...shared,
    entryPoints: { cli: 'src/cli/launch.ts' },
    define: { BUILD_HASH: JSON.stringify(hash), MAIN_FILE: JSON.stringify(`./${chunkOf(chunks, MAIN)}`) },
  })
  chmodSync(join(DIST, 'cli.js'), 0o755)
  writeFileSync(join(DIST, 'package.json'), '{"type":"commonjs"}\n')
  for (const [name, source] of imported) {
    if (source.endsWith('.ts')) {
      // A thread shares no loaded code, so each is one file of just what it needs.
      const worker = await build({ ...shared, entryPoints: { [basename(name, '.js')]: source } })
      files.push(...bundledFiles(worker.metafile))
    } else {
      copyFileSync(source, join(DIST, name))
      files.push(source)
    }
  }
  return files
}

/** What both the command and the editor load to start Reins. What activation needs stays out, or it would load all the rest. */
function coreOf(chunks: Chunks): Core {
  const main = chunkOf(chunks, MAIN)
  const atStart = loadedWith(chunks, main)
  const forEditor = loadedWith(chunks, chunkOf(chunks, PRODUCT))
  const forActivation = loadedWith(chunks, chunkOf(chunks, EXTENSION))
  return {
    // The hash in the name of the main file covers all that it imports.
    file: main.replace('main', 'core'),
    members: [...atStart].filter(name => forEditor.has(name) && !forActivation.has(name)),
    atStart,
  }
}

/** `imported` gets the source of each asset and worker, by its name in the output. */
function modulesPlugin(imported: Map<string, string>): Plugin {
  return {
    name: 'reins',
    setup(plugin) {
      plugin.onResolve({ filter: GENERATED }, ({ path }) => ({ path, namespace: 'generated' }))
      plugin.onLoad({ filter: GENERATED, namespace: 'generated' }, ({ path }) => ({
        contents: generateModule(path),
        resolveDir: ROOT,
      }))
      plugin.onResolve({ filter: FILE_IMPORT }, ({ path, importer }) => {
        const source = importedFile(path, importer)
        const name = path.startsWith('asset:')
          ? basename(source)
          : `${basename(dirname(source))}-${basename(source, '.ts')}.js`
        imported.set(name, source)
        return { path: name, namespace: 'path' }
      })
      plugin.onLoad({ filter: /./, namespace: 'path' }, ({ path }) => ({
        contents: `import { join } from 'node:path'\nexport default join(__dirname, ${JSON.stringify(path)})`,
      }))
      plugin.onLoad({ filter: CORDIS_FILE }, ({ path }) => ({ contents: patchedCordis(path) }))
      for (const [filter, contents] of STUBS) plugin.onLoad({ filter }, () => ({ contents }))
    },
  }
}

/** esbuild puts each file in one output, so a second copy is a second install, or the CommonJS build beside the ES one. */
function refuseSecondCopies(files: readonly string[]): void {
  const copies = new Map<string, string>()
  for (const file of files) {
    const [, folder, name, commonJs = ''] = SINGLE_COPY.exec(file) ?? []
    if (!folder || !name) continue
    const copy = folder + commonJs
    if ((copies.get(name) ?? copy) !== copy)
      throw new Error(`The build holds two copies of ${name}; the second came in with ${file}.`)
    copies.set(name, copy)
  }
}
