/** Finds the instruction files that apply to a folder, and reads them. */
import { readdirSync } from 'node:fs'
import { readFile, stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { attempt } from '../../base/errors.ts'
import { contains, type FileSystem } from '../../capabilities/fs/service.ts'

export interface InstructionFile {
  readonly path: string
  readonly text: string
  readonly digest: string
}
type Warn = (path: string, error: unknown) => void

const NAMES = ['agents.md', 'claude.md', 'agents.local.md', 'claude.local.md']
const MAX_FILE_BYTES = 1 << 20
const DOCUMENT = /(?:\.(?:md|mdc|txt)|rules)$/i

export function isInstructionName(name: string): boolean {
  return NAMES.includes(name.toLowerCase())
}

/** From `root` down to `folder`. */
export function foldersBetween(root: string, folder: string): string[] {
  return contains(folder, root) || !contains(root, folder) ? [root] : [...foldersBetween(root, dirname(folder)), folder]
}

/** The nearest folder at or above `folder` that holds `.git`, else `folder` itself. */
export async function projectRoot(fs: FileSystem, folder: string): Promise<string> {
  for (let at = folder; ; at = dirname(at)) {
    if (await fs.stat(join(at, '.git')).catch(() => undefined)) return at
    if (dirname(at) === at) return folder
  }
}

/** Files of one folder with the same text count once. */
export async function readFolder(fs: FileSystem, root: string, folder: string, warn: Warn): Promise<InstructionFile[]> {
  const entries = await fs.listDir(folder).catch(() => [])
  const files = new Map<string, InstructionFile>()
  for (const name of inOrder(entries.map(entry => entry.name))) {
    const path = join(folder, name)
    try {
      // A repository must not be able to send the user's other files to a model by linking to them.
      const [real, realRoot] = await Promise.all([fs.realPath(path), fs.realPath(root)])
      if (!contains(realRoot, real) || !DOCUMENT.test(real))
        throw new Error('it links to something that is not a document of the project')
      checkSize(await fs.stat(path))
      const file = await instructionFile(path, (await fs.readText(path))?.text)
      if (file && !files.has(file.digest)) files.set(file.digest, file)
    } catch (error) {
      warn(path, error)
    }
  }
  return [...files.values()]
}

/** The home is on this machine, wherever `ctx.fs` points. */
export async function readHome(fs: FileSystem, home: string, warn: Warn): Promise<InstructionFile[]> {
  const name = attempt(() => readdirSync(home))?.find(entry => entry.toLowerCase() === NAMES[0])
  if (!name) return []
  const path = join(home, name)
  try {
    checkSize(await stat(path))
    const file = await instructionFile(path, (await fs.decode(path, await readFile(path))).text)
    return file ? [file] : []
  } catch (error) {
    warn(path, error)
    return []
  }
}

function checkSize({ size }: { size: number } = { size: 0 }): void {
  if (size > MAX_FILE_BYTES) throw new Error('it is larger than 1 MiB')
}

function inOrder(names: string[]): string[] {
  return names.filter(isInstructionName).sort((a, b) => NAMES.indexOf(a.toLowerCase()) - NAMES.indexOf(b.toLowerCase()))
}

async function instructionFile(path: string, raw = ''): Promise<InstructionFile | undefined> {
  const text = raw.replaceAll('\r\n', '\n').trim()
  if (!text) return undefined
  const { createHash } = await import('node:crypto')
  return { path, text, digest: createHash('sha256').update(text).digest('hex').slice(0, 16) }
}
