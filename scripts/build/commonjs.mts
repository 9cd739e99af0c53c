/**
 * Turns split ES modules into the CommonJS files that VS Code and the code cache need, which esbuild cannot split itself.
 * Splitting cuts what every start loads into some seventy chunks, by which late file shares which part. Those are joined
 * again as the core, which takes 4 ms off a start.
 */
import { createHash } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { build, type BuildOptions, type Metafile, type OutputFile, type Plugin } from 'esbuild'
import { LATE_MODULES, lateModule } from './late-modules.mts'

export interface Chunk {
  readonly text: string
  readonly entryPoint: string | undefined
  /** The names of the chunks that must run before it. */
  readonly imports: readonly string[]
  readonly exports: readonly string[]
  /** A CommonJS package that is imported late. Splitting gives it only a default export, and its importer may want named ones. */
  readonly isCommonJs: boolean
}
/** By file name. */
export type Chunks = ReadonlyMap<string, Chunk>

export interface Core {
  readonly file: string
  /** The names of the chunks to join. */
  readonly members: readonly string[]
  /** The names of the chunks that the command loads at every start, the members among them. */
  readonly atStart: ReadonlySet<string>
}

const quote = JSON.stringify

export function chunksOf({ inputs, outputs }: Metafile, outputFiles: readonly OutputFile[]): Chunks {
  const texts = new Map(outputFiles.map(({ path, text }) => [basename(path), text]))
  const chunks = new Map<string, Chunk>()
  for (const [path, { entryPoint, imports, exports }] of Object.entries(outputs)) {
    const name = basename(path)
    const eager = imports.filter(({ kind, external }) => kind === 'import-statement' && !external)
    chunks.set(name, {
      text: texts.get(name) ?? '',
      entryPoint,
      imports: eager.map(({ path }) => basename(path)),
      exports,
      isCommonJs: inputs[entryPoint ?? '']?.format === 'cjs',
    })
  }
  return chunks
}

/** The chunk of a source file that is an entry or is imported late. */
export function chunkOf(chunks: Chunks, source: string): string {
  for (const [name, { entryPoint }] of chunks) if (entryPoint === source) return name
  throw new Error(`${source} has no file of its own in the build.`)
}

/** The chunk, and all that runs before it. */
export function loadedWith(chunks: Chunks, name: string): Set<string> {
  const loaded = new Set([name])
  for (const each of loaded) for (const next of chunks.get(each)?.imports ?? []) loaded.add(next)
  return loaded
}

/** Returns a hash of all that it wrote. The hashes in the names do not cover this pass. */
export async function writeCommonJs(chunks: Chunks, core: Core, options: BuildOptions): Promise<string> {
  const others = [...chunks.keys()].filter(name => !core.members.includes(name))
  const { outputFiles } = await build({
    ...options,
    write: false,
    entryPoints: [core.file, ...others].map(name => ({ in: `./${name}`, out: basename(name, '.js') })),
    bundle: true,
    format: 'cjs',
    // The first pass has given its warnings, and knew which of them were about packages.
    logLevel: 'error',
    supported: { 'dynamic-import': false },
    plugins: [chunksPlugin(chunks, core)],
  })
  const hash = createHash('sha256')
  for (const { path, contents } of outputFiles) {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, contents)
    hash.update(contents)
  }
  return hash.digest('hex').slice(0, 16)
}

function chunksPlugin(chunks: Chunks, core: Core): Plugin {
  return {
    name: 'reins-chunks',
    setup(plugin) {
      plugin.onResolve({ filter: /./ }, ({ path, importer, kind, namespace }) => {
        const name = basename(path)
        if (kind === 'entry-point' && chunks.get(name)?.isCommonJs) return { path: name, namespace: 'unwrapped' }
        if (kind === 'entry-point' || namespace === 'unwrapped') return { path: name, namespace: 'chunk' }
        const isStatic = kind === 'import-statement'
        if (isStatic && LATE_MODULES.has(path) && core.atStart.has(importer)) return { path, namespace: 'late' }
        if (!core.members.includes(name)) return { path, external: true }
        if (!isStatic) return { path: name, namespace: 'from-core' }
        const isJoined = importer === core.file || core.members.includes(importer)
        return { path: name, namespace: isJoined ? 'chunk' : 'by-name' }
      })
      plugin.onLoad({ filter: /./, namespace: 'chunk' }, ({ path }) => ({
        contents: chunks.get(path)?.text ?? coreEntry(chunks, core),
      }))
      plugin.onLoad({ filter: /./, namespace: 'unwrapped' }, ({ path }) => ({
        contents: `module.exports = require(${quote(`./${path}`)}).default`,
      }))
      plugin.onLoad({ filter: /./, namespace: 'late' }, ({ path }) => ({ contents: lateModule(path) }))
      const exportsOf = (name: string): string => `require(${quote(`./${core.file}`)})[${quote(name)}]()`
      plugin.onLoad({ filter: /./, namespace: 'from-core' }, ({ path }) => ({
        contents: `module.exports = ${exportsOf(path)}`,
      }))
      // Where only names are imported, they are inherited: esbuild would wrap each of a module's own in a getter.
      plugin.onLoad({ filter: /./, namespace: 'by-name' }, ({ path }) => ({
        contents: `module.exports = Object.create(${exportsOf(path)})`,
      }))
    },
  }
}

/** For each member, a function that gives its exports, so that a start makes only those that another file asks for. */
function coreEntry(chunks: Chunks, { members }: Core): string {
  return members
    .map((name, at) => {
      const getters = chunks.get(name)?.exports.map(key => `get ${key}() { return chunk${at}.${key} }`) ?? []
      return `import * as chunk${at} from ${quote(`./${name}`)}
        const exports${at} = () => ({ __esModule: true, ${getters.join(', ')} })
        export { exports${at} as ${quote(name)} }`
    })
    .join('\n')
}
