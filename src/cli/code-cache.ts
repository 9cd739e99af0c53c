/**
 * Loads the command's own files with V8's code cache. Node's compile cache is written as a file loads, before its functions
 * have been compiled; this one is written after a run, so the next run compiles nothing that this one used.
 */
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join, sep } from 'node:path'
import { Script } from 'node:vm'

const KEEP_MS = 14 * 24 * 60 * 60 * 1000
const WORTHWHILE_GROWTH = 1.02
/** The files that the build's hash covers. */
const HASHED_FILE = /^\.\/[\w.-]+-[\w-]{8}\.js$/

type Wrapper = (
  exports: unknown,
  require: (id: string) => unknown,
  module: object,
  filename: string,
  dirname: string,
) => void

export class CodeCache {
  private readonly modules = new Map<string, { exports: unknown }>()
  private readonly scripts = new Map<string, Script>()
  private readonly dir: string
  private readonly buildHash: string
  private missed = false

  /** V8 checks only the length of a source, so cached code serves only the build that wrote it. */
  constructor(dir: string, buildHash: string) {
    this.dir = dir
    this.buildHash = buildHash
  }

  readonly require = (id: string): unknown => {
    if (!HASHED_FILE.test(id)) return process.getBuiltinModule(id) ?? module.require(id)
    let loaded = this.modules.get(id)
    if (!loaded) {
      loaded = { exports: {} }
      this.modules.set(id, loaded)
      const filename = __dirname + sep + id.slice('./'.length)
      const wrapper = this.compile(id, filename).runInThisContext() as Wrapper
      wrapper.call(loaded.exports, loaded.exports, this.require, loaded, filename, __dirname)
    }
    return loaded.exports
  }

  /** The first run of its `kind`, and one that loaded a new file, has also called new functions of the old files, so those are written again too. */
  save(kind: string): void {
    const isNew = this.missed || !existsSync(this.pathOf(kind))
    const due = [...this.scripts].filter(([, script]) => isNew || script.cachedDataRejected)
    if (!due.length) return
    try {
      mkdirSync(this.dir, { recursive: true, mode: 0o700 })
      const drafts = new Map<string, string>()
      for (const [id, script] of due) {
        const path = this.pathOf(id)
        const data = script.createCachedData()
        if (script.cachedDataRejected === false && data.length <= statSync(path).size * WORTHWHILE_GROWTH) continue
        drafts.set(path, `${path}.${process.pid}`)
        writeFileSync(`${path}.${process.pid}`, data)
      }
      // V8 trusts the bytes, so a file is either whole or absent. Synced together, they wait for the journal once.
      for (const draft of drafts.values()) writeFileSync(draft, '', { flag: 'a', flush: true })
      for (const [path, draft] of drafts) renameSync(draft, path)
      writeFileSync(this.pathOf(kind), '')
      for (const name of readdirSync(this.dir))
        if (statSync(join(this.dir, name)).mtimeMs < Date.now() - KEEP_MS) rmSync(join(this.dir, name))
    } catch {
      /* Without a cache the next start is slower, and no more. */
    }
  }

  private compile(id: string, filename: string): Script {
    let cachedData: Buffer | undefined
    try {
      if (existsSync(this.pathOf(id))) cachedData = readFileSync(this.pathOf(id))
    } catch {
      /* As above. */
    }
    const script = new Script(
      `(function (exports, require, module, __filename, __dirname) {${readFileSync(filename, 'utf8')}\n})`,
      { filename, cachedData },
    )
    this.missed ||= !cachedData
    this.scripts.set(id, script)
    return script
  }

  /** Not by `join`, which takes a millisecond of every start. */
  private pathOf(id: string): string {
    return `${this.dir}${sep}${id.slice('./'.length)}-${this.buildHash}-${process.version}-${process.arch}`
  }
}
