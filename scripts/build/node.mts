/** Bundles the extension and the command from one module graph, so that whatever they load late shares one copy of everything. */
import { chmodSync, copyFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build, type BuildOptions, type OutputChunk, type OutputOptions } from 'rolldown'
import { DIST, ROOT } from '../paths.mts'
import { bundlesPlugin } from './bundles.mts'
import { cordisPlugin } from './cordis.mts'
import { fileImportsPlugin } from './file-imports.mts'
import { mcpSdkPlugin } from './mcp-sdk.mts'
import { modelCataloguePlugin } from './model-catalogue.mts'
import { startUpChunk } from './start-up.mts'
import { toolInputsPlugin } from './tool-inputs.mts'
import { zodPlugin } from './zod.mts'

const TARGET = 'node20'
const HASHED = '[name]-[hash].js'
/** The Zstandard library reads this file from the folder of the code that loads it. Only in a browser does it `require` it. */
const ZSTD_BINARY = 'wasm-zstd.wasm'
const SINGLE_COPY = /^(.*node_modules[/\\](zod|@deepseek-ai[/\\]cordis))[/\\].*?(\.c)?js$/

/** Returns the ids of the modules that were bundled. */
export async function buildNode(): Promise<string[]> {
  const debug = Boolean(process.env.REINS_DEBUG)
  const shared = { cwd: ROOT, platform: 'node', external: ['vscode', `./${ZSTD_BINARY}`] } satisfies BuildOptions
  // One character beyond ASCII makes Node decode a whole file slowly, and V8 keep it at two bytes a character.
  const minify = !debug && { compress: true, mangle: true, codegen: { removeWhitespace: true, asciiOnly: true } }
  const format = {
    dir: DIST,
    format: 'cjs',
    dynamicImportInCjs: false,
    minify,
    sourcemap: debug,
  } satisfies OutputOptions
  const startUp = startUpChunk()
  const workers = new Map<string, string>()
  const { output } = await build({
    ...shared,
    input: { main: 'src/cli/main.ts', extension: 'src/editor/extension.ts' },
    preserveEntrySignatures: 'allow-extension',
    transform: { target: TARGET },
    plugins: [
      bundlesPlugin({ split: true }),
      modelCataloguePlugin(),
      toolInputsPlugin(),
      fileImportsPlugin(workers),
      zodPlugin(),
      cordisPlugin(),
      mcpSdkPlugin(),
      startUp.plugin,
    ],
    output: {
      ...format,
      entryFileNames: ({ name }) => (name === 'main' ? HASHED : '[name].js'),
      chunkFileNames: HASHED,
      codeSplitting: startUp.codeSplitting,
    },
  })
  const chunks = output.filter((file): file is OutputChunk => file.type === 'chunk')
  const main = chunks.find(({ isEntry, name }) => isEntry && name === 'main')?.fileName
  await build({
    ...shared,
    input: { cli: 'src/cli/launch.ts' },
    transform: { target: TARGET, define: { MAIN_FILE: JSON.stringify(`./${main}`) } },
    output: format,
  })
  copyFileSync(join(ROOT, 'node_modules/@foxglove/wasm-zstd/dist', ZSTD_BINARY), join(DIST, ZSTD_BINARY))
  writeFileSync(join(DIST, 'package.json'), '{"type":"commonjs"}\n')
  chmodSync(join(DIST, 'cli.js'), 0o755)
  const modules = chunks.flatMap(chunk => chunk.moduleIds)
  refuseSecondCopies(modules)
  // A thread shares no loaded code, so each is one file of just what it needs.
  for (const [entryFileNames, input] of workers) {
    const worker = await build({
      ...shared,
      input,
      transform: { target: TARGET },
      plugins: [fileImportsPlugin(workers)],
      output: { ...format, entryFileNames, codeSplitting: false },
    })
    modules.push(...worker.output[0].moduleIds)
  }
  return modules
}

function refuseSecondCopies(modules: readonly string[]): void {
  const copies = new Map<string, string>()
  for (const id of modules) {
    const [, folder, name, commonJs = ''] = SINGLE_COPY.exec(id) ?? []
    if (!folder || !name) continue
    const copy = folder + commonJs
    if ((copies.get(name) ?? copy) !== copy)
      throw new Error(`The build holds two copies of ${name}; the second came in with ${id}.`)
    copies.set(name, copy)
  }
  const twice = modules.find((id, at) => modules.indexOf(id) < at && !id.startsWith('\0'))
  if (twice) throw new Error(`${twice} is in two output files.`)
}
