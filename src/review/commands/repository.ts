/**
 * Reads a repository's index and objects, so that a file which Git already holds need not be copied. Git runs on a
 * private folder with no configuration, so it starts no hook, filter or monitor, and writes nothing in the repository.
 */
import { execFile, spawn, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync, linkSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { devNull } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import pLimit from 'p-limit'
import { textAt } from '../../base/disk.ts'
import { attempt } from '../../base/errors.ts'

/** In one of the 256 folders of loose objects. Git's own estimate for when a repository is due to be packed. */
const FEW_LOOSE = 27
const SETTINGS = '^core\\.(autocrlf|excludesfile|attributesfile)$'
const CONVERTING_ATTRIBUTE = /\s(?:text|eol|crlf|filter|ident|working-tree-encoding)\b/
/** Every other conversion changes the size of a file. */
const FILTERED = ['.', ':(exclude,attr:!filter !working-tree-encoding)']
const ID_START = 'H 100644 '.length

export interface GitOptions {
  readonly program: string
  /** The user's, for finding their settings. */
  readonly env: NodeJS.ProcessEnv
  readonly userHome: string
  /** Where the private folders go. */
  readonly stores: string
  readonly signal: AbortSignal
}

/** A blob that held the same bytes as a file when the index was read, unless `size` is not the file's. */
export interface GitBlob {
  readonly repository: Repository
  readonly id: string
  size: number | undefined
}

/** The top of the checkout that holds a folder. */
export function checkoutOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder
  return dirname(folder) === folder ? undefined : checkoutOf(dirname(folder))
}

export class Repository {
  readonly openedAt = Date.now()
  /** The ignore files outside the checkout. Known once the index has been read. */
  excludeFiles: string[] = []
  /** Whether its blobs outlive whatever a command does to the repository. */
  isPinned = false
  private readonly options: GitOptions
  private readonly top: string
  private readonly common: string
  private readonly store: string
  private readonly env: NodeJS.ProcessEnv
  private readonly inOrder = pLimit(1)
  private reader: BlobReader | undefined

  constructor(top: string, options: GitOptions) {
    const pointer = /^gitdir: (.+)/.exec(textAt(join(top, '.git')))
    const gitDir = resolve(top, pointer?.[1] ?? '.git')
    this.options = options
    this.top = top
    this.common = resolve(gitDir, textAt(join(gitDir, 'commondir')).trim())
    this.store = join(options.stores, `${process.pid}-${randomUUID()}`)
    this.env = {
      GIT_CONFIG_GLOBAL: devNull,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_DIR: this.store,
      GIT_WORK_TREE: top,
      GIT_INDEX_FILE: join(gitDir, 'index'),
    }
  }

  exists(): boolean {
    return existsSync(join(this.common, 'objects'))
  }

  /** The tracked files in a folder of the checkout, by their names in it. One that has to be copied has no blob. */
  async readIndex(folder: string): Promise<Map<string, GitBlob | undefined>> {
    this.makeStore()
    const running = Promise.all([
      this.git(folder, ['ls-files', '-z', '-v', '--stage', '--cached', '--modified']),
      this.readSettings(),
    ])
    const loose = this.pin()
    const [listing, settings] = await running
    const userFile = (name: string): string =>
      join(this.options.env.XDG_CONFIG_HOME ?? join(this.options.userHome, '.config'), 'git', name)
    this.excludeFiles = [settings.get('core.excludesfile') ?? userFile('ignore'), join(this.common, 'info', 'exclude')]

    const files = new Map<string, GitBlob | undefined>()
    const userAttributes = settings.get('core.attributesfile') ?? userFile('attributes')
    const attributeFiles = [userAttributes, join(this.common, 'info', 'attributes'), join(this.top, '.gitattributes')]
    for (let inner = folder; inner !== this.top; inner = dirname(inner))
      attributeFiles.push(join(inner, '.gitattributes'))
    // An entry is a tag, a mode, an id, a stage and a name. A modified file is listed a second time, with another tag.
    const idEnd = listing.indexOf(' ', ID_START)
    for (const entry of listing.split('\0').slice(0, -1)) {
      const id = entry.slice(ID_START, idEnd)
      const name = entry.slice(idEnd + ' 0\t'.length)
      const isLoose = loose.size > 0 && loose.has(id)
      const isUsable = entry.startsWith('H 100') && !isLoose
      files.set(name, isUsable ? { repository: this, id, size: undefined } : undefined)
      if (name.endsWith('.gitattributes')) attributeFiles.push(join(folder, name))
    }
    if (settings.has('core.autocrlf') || attributeFiles.some(file => CONVERTING_ATTRIBUTE.test(textAt(file)))) {
      await this.allowForConversions(folder, files, userAttributes)
    }
    return files
  }

  /** Undefined if the repository has lost it. */
  read(id: string): Promise<Buffer | undefined> {
    return this.inOrder(() => {
      this.reader ??= new BlobReader(
        spawn(this.options.program, ['cat-file', '--batch'], { cwd: this.store, env: this.env, windowsHide: true }),
      )
      return this.reader.read(id)
    })
  }

  /** Ends the process that `read` keeps. */
  release(): void {
    this.reader?.close()
    this.reader = undefined
  }

  close(): void {
    this.release()
    attempt(() => {
      rmSync(this.store, { recursive: true, force: true })
    })
  }

  private makeStore(): void {
    for (const folder of ['refs', 'info', 'objects/info', 'objects/pack']) {
      mkdirSync(join(this.store, folder), { recursive: true, mode: 0o700 })
    }
    writeFileSync(join(this.store, 'HEAD'), 'ref: refs/heads/main\n')
    writeFileSync(join(this.store, 'info', 'attributes'), textAt(join(this.common, 'info', 'attributes')))
    writeFileSync(join(this.store, 'objects', 'info', 'alternates'), `${join(this.common, 'objects')}\n`)
  }

  /** Keeps the packs by hard links, and gives the ids of the loose objects, which are no cheaper to keep than files to copy. */
  private pin(): Set<string> {
    const objects = join(this.common, 'objects')
    const namesIn = (folder: string): string[] => attempt(() => readdirSync(join(objects, folder))) ?? []
    if (namesIn('17').length > FEW_LOOSE) return new Set()
    // In this order, an object that Git packs meanwhile is in one list at least.
    const folders = namesIn('').filter(name => name.length === 2)
    const loose = new Set(folders.flatMap(folder => namesIn(folder).map(name => folder + name)))
    attempt(() => {
      for (const name of namesIn('pack').filter(each => /\.(?:pack|idx)$/.test(each))) {
        linkSync(join(objects, 'pack', name), join(this.store, 'objects', 'pack', name))
      }
      this.isPinned = true
    })
    return loose
  }

  /** `git config` only reads, so it alone runs on the repository itself. It fails if nothing is set. */
  private async readSettings(): Promise<Map<string, string>> {
    const args = ['config', '-z', '--type=path', '--get-regexp', SETTINGS]
    const output = await this.git(this.top, args, '', this.options.env).catch(() => '')
    return new Map([...output.matchAll(/([^\n\0]+)\n([^\0]*)\0/g)].map(([, key = '', value = '']) => [key, value]))
  }

  /** Git may have changed line endings or more on the way into a blob, and calls such a file unmodified. */
  private async allowForConversions(
    folder: string,
    files: Map<string, GitBlob | undefined>,
    userAttributes: string,
  ): Promise<void> {
    const blobs = [...files.values()].filter(blob => blob !== undefined)
    const [filtered, sizes] = await Promise.all([
      this.git(folder, ['-c', `core.attributesFile=${userAttributes}`, 'ls-files', '-z', '--', ...FILTERED]),
      this.git(
        folder,
        ['cat-file', '--buffer', '--batch-check=%(objectsize)'],
        blobs.map(({ id }) => `${id}\n`).join(''),
      ),
    ])
    const lines = sizes.split('\n')
    for (const [at, blob] of blobs.entries()) blob.size = Number(lines[at])
    for (const name of filtered.split('\0').slice(0, -1)) files.set(name, undefined)
  }

  private git(cwd: string, args: string[], input = '', env = this.env): Promise<string> {
    const { program, signal } = this.options
    return new Promise((succeed, fail) => {
      const child = execFile(
        program,
        args,
        { cwd, env, signal, maxBuffer: Infinity, windowsHide: true },
        (error, output) => {
          if (error) fail(new Error(error.message))
          else succeed(output)
        },
      )
      // If Git stops reading, its exit says why.
      child.stdin?.on('error', () => undefined).end(input)
    })
  }
}

/** Talks to `git cat-file --batch`, one blob at a time. */
class BlobReader {
  private readonly child: ChildProcessWithoutNullStreams
  private readonly output: AsyncIterator<Buffer, undefined>

  constructor(child: ChildProcessWithoutNullStreams) {
    this.child = child
    this.output = child.stdout[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>
    // A failure shows as the end of the output.
    child.on('error', () => undefined)
    child.stdin.on('error', () => undefined)
    child.stderr.resume()
  }

  async read(id: string): Promise<Buffer | undefined> {
    this.child.stdin.write(`${id}\n`)
    const chunks: Buffer[] = []
    let received = 0
    let start = 0
    let end = Infinity
    while (received <= end) {
      const { value: chunk } = await this.output.next()
      if (!chunk) return undefined
      chunks.push(chunk)
      received += chunk.length
      if (start) continue
      const head = Buffer.concat(chunks)
      start = head.indexOf('\n') + 1
      if (!start) continue
      const [, kind, size] = head.toString('latin1', 0, start - 1).split(' ')
      if (kind !== 'blob') return undefined
      end = start + Number(size)
    }
    return Buffer.concat(chunks).subarray(start, end)
  }

  close(): void {
    this.child.stdin.end()
  }
}
