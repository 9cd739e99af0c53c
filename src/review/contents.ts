/** What files hold, whether text or not: read from the workspace, put back into it, and kept as blobs. */
import { appendFile, chmod, mkdir, readlink, symlink, unlink } from 'node:fs/promises'
import { dirname } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../boot/service.ts'
import type { FileSystem, TextFile } from '../capabilities/fs/service.ts'
import { codeOf, ReinsError } from '../base/errors.ts'
import { defined } from '../base/json.ts'
import type { Blobs } from '../storage/blobs/service.ts'
import { noteWrites } from './commands/journal.ts'
import type { FileVersion, LineCounts, LoggedChange, Transition } from './events.ts'
import { cachePaths } from './paths.ts'
import type { Change, Content, FileStatus } from './service.ts'
import { countChanges } from './text/lines.ts'
import { unsavedText, type Versions } from './versions.ts'

const NOT_TEXT = ['FS_NOT_TEXT', 'FS_TOO_LARGE', 'FS_ENCODING']
const BATCH_SIZE = 16

const stored = new WeakMap<object, Promise<string>>()

export const contentOf = (file: TextFile, mode?: number): Content => ({ bytes: file.bytes, file, mode })
export const linkTo = (target: Uint8Array): Content => ({ bytes: target, file: undefined, link: true })
export const involvesLink = ({ before, after }: Record<'before' | 'after', { readonly link?: true } | null>): boolean =>
  Boolean(before?.link ?? after?.link)

/** Empty for no file, and undefined for a binary one. */
export const textIn = (content: Content | null): string | undefined => (content ? content.file?.text : '')

export function sameContent(a: Content | null, b: Content | null): boolean {
  if (!a || !b) return a === b
  if (a.link !== b.link) return false
  if (a.bytes && b.bytes) return Buffer.compare(a.bytes, b.bytes) === 0
  return a.file?.text === b.file?.text
}

export function sameMode(a: Pick<Content, 'mode'> | null, b: Pick<Content, 'mode'> | null): boolean {
  return a?.mode === undefined || b?.mode === undefined || a.mode === b.mode
}

export function sameVersions(a: Versions, b: Versions): boolean {
  return sameContent(a.disk, b.disk) && sameContent(a.buffer ?? null, b.buffer ?? null)
}

/** `wanted`, less the access that the user has taken from others since the file was `left` with a mode. */
export function restrictedMode(wanted: number, left: number | undefined, actual: number): number {
  return wanted & ~((left ?? wanted) & ~actual & 0o077)
}

export function statusOf(before: object | null | undefined, after: object | null | undefined): FileStatus {
  if (!after) return 'deleted'
  return before ? 'modified' : 'created'
}

/** A file may stand where a folder has to come back, so deletions go first. */
export function deletionsFirst<T extends Change>(changes: readonly T[]): T[] {
  return changes.toSorted((a, b) => Number(Boolean(a.after)) - Number(Boolean(b.after)))
}

export function countsOf(before: Content | null, after: Content | null): LineCounts {
  const [old, next] = [textIn(before), textIn(after)]
  return old === undefined || next === undefined ? { added: 0, removed: 0 } : countChanges(old, next)
}

/** Like `Promise.all` over a map, without opening thousands of files at once. */
export async function mapInBatches<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = []
  for (let at = 0; at < items.length; at += BATCH_SIZE)
    results.push(...(await Promise.all(items.slice(at, at + BATCH_SIZE).map(work))))
  return results
}

function ignoreBinary(error: unknown): undefined {
  if (!NOT_TEXT.includes(codeOf(error) ?? '')) throw error
  return undefined
}

export class Contents {
  private readonly ctx: Context
  private readonly fs: FileSystem
  private readonly blobs: Blobs
  private readonly home: string

  constructor(ctx: Context) {
    this.ctx = ctx
    this.fs = ctx.fs
    this.blobs = ctx.blobs
    this.home = ctx.app.home
  }

  /** What the user sees. A link is followed, unless the link itself is wanted. */
  async read(path: string, linkItself = false): Promise<Content | null> {
    const target = linkItself ? await readlink(path, 'buffer').catch(() => undefined) : undefined
    if (target) return linkTo(target)
    try {
      const file = await this.fs.readText(path)
      return file ? contentOf(file) : null
    } catch (error) {
      ignoreBinary(error)
      return (await this.fs.stat(path))?.kind === 'file'
        ? { bytes: await this.fs.readBytes(path), file: undefined }
        : null
    }
  }

  async versions(path: string, linkItself = false): Promise<Versions> {
    const visible = await this.read(path, linkItself)
    return visible?.file?.unsaved ? { disk: await this.readDisk(path), buffer: visible } : { disk: visible }
  }

  async readDisk(path: string): Promise<Content | null> {
    if ((await this.fs.stat(path))?.kind !== 'file') return null
    return this.fromBytes(path, await this.fs.readBytes(path))
  }

  async modeOf(path: string): Promise<number | undefined> {
    return (await this.fs.stat(path))?.mode
  }

  async fromBytes(path: string, bytes: Uint8Array, mode?: number): Promise<Content> {
    return { bytes, mode, file: await this.fs.decode(path, bytes).catch(ignoreBinary) }
  }

  /** `text` in the encoding of `like`, if it fits that. */
  async fromText(path: string, text: string, like: Content | null): Promise<Content> {
    const bytes = await this.fs.encode(path, text, like?.file).catch(ignoreBinary)
    return {
      bytes,
      mode: like?.mode,
      file: defined({ encoding: 'utf8', bom: false, ...like?.file, text, bytes, version: '', unsaved: !bytes }),
    }
  }

  /** What is wanted, in the form that each version takes: bytes for the disk, and text for a buffer, which cannot be deleted. */
  async fitted(
    path: string,
    current: Versions,
    wanted: { disk: Content | null; buffer: Content | null | undefined },
  ): Promise<Versions> {
    let { disk } = wanted
    if (disk?.file && !disk.bytes) {
      const bytes = await this.fs.encode(path, disk.file.text, current.disk?.file ?? disk.file)
      disk = await this.fromBytes(path, bytes, disk.mode)
    }
    if (wanted.buffer === undefined) return { disk }
    const text = textIn(wanted.buffer)
    if (text !== undefined) return { disk, buffer: unsavedText(text) }
    throw new ReinsError(
      'FS_UNSAVED',
      `${path} has unsaved text, and cannot be replaced by a binary file. Save or close it first.`,
    )
  }

  /** Makes the file, which was just read as `current`, hold `target`, which is `fitted`. Unsaved text stays unsaved. */
  async write(path: string, current: Versions, target: Versions): Promise<void> {
    noteWrites(this.home, [path])
    const unsaved = current.buffer?.file
    if (!unsaved) return this.writeDisk(path, current.disk, target.disk)
    const text = target.buffer?.file?.text ?? unsaved.text
    if (text !== unsaved.text) await this.fs.writeText(path, text, { kind: 'replace', version: unsaved.version })
    const stat = await this.fs.stat(path)
    // As bytes, since a write of text would go to the buffer.
    await this.writeDisk(path, current.disk && { ...current.disk, file: undefined }, target.disk)
    if (stat && !sameContent(current.disk, target.disk)) await this.ctx.parallel('fs/merged', path, stat.mtimeMs)
  }

  private async writeDisk(path: string, current: Content | null, target: Content | null): Promise<void> {
    const [old, next] = [current?.file, target?.file]
    if (current?.link || target?.link) {
      if (current) await unlink(path)
      if (!target?.link) return target ? this.writeDisk(path, null, target) : undefined
      await mkdir(dirname(path), { recursive: true })
      return symlink(Buffer.from(target.bytes ?? []), path)
    }
    if (old && (await this.canWriteAsText(path, current, target)))
      await this.fs.writeText(path, next?.text ?? '', { kind: 'replace', version: old.version })
    else if (target && !sameContent(current, target))
      await this.fs.writeBytes(path, target.bytes ?? new Uint8Array(), target.mode)
    if (!target) return this.fs.remove(path)
    if (target.mode === undefined) return
    const actual = (await this.modeOf(path)) ?? target.mode
    if (actual !== target.mode) await chmod(path, restrictedMode(target.mode, current?.mode, actual))
  }

  /** Whether that gives the same bytes. It is preferred, since it is refused if the file has changed meanwhile. */
  private async canWriteAsText(path: string, current: Content | null, target: Content | null): Promise<boolean> {
    if (!target?.file) return false
    const { bytes } = await this.fromText(path, target.file.text, current)
    return sameContent(target, { file: undefined, bytes })
  }

  async put(content: Uint8Array | string): Promise<string> {
    const { root, ownBlobs } = cachePaths(this.home)
    const [id] = await Promise.all([this.blobs.put(content), mkdir(root, { recursive: true, mode: 0o700 })])
    await appendFile(ownBlobs, `${id}\n`)
    return id
  }

  async get(id: string): Promise<Buffer> {
    const bytes = await this.blobs.get(id)
    if (!bytes) throw new ReinsError('BLOB_MISSING', 'Its saved copy is no longer in the Reins home.')
    return bytes
  }

  async store(content: Content | null): Promise<FileVersion | null> {
    if (!content) return null
    const key = content.bytes ?? content.file ?? content
    const storing = stored.get(key) ?? this.put(content.bytes ?? content.file?.text ?? '')
    stored.set(key, storing)
    storing.catch(() => stored.delete(key))
    return defined({
      blob: await storing,
      unsaved: content.bytes ? undefined : (true as const),
      mode: content.mode,
      link: content.link,
    })
  }

  async load(path: string, version: FileVersion | null): Promise<Content | null> {
    if (!version) return null
    const bytes = await this.get(version.blob)
    if (version.link) return linkTo(bytes)
    if (!version.unsaved) return this.fromBytes(path, bytes, version.mode)
    return { ...unsavedText(bytes.toString()), mode: version.mode }
  }

  /** The changes as a log keeps them. Their blobs are durable when this resolves. */
  logged(changes: readonly Change[]): Promise<LoggedChange[]> {
    return mapInBatches(changes, async change => {
      const { path, before, after, movedFrom, shared } = change
      const [own, other] = await Promise.all([this.storeBoth(change), change.other && this.storeBoth(change.other)])
      return defined({ path, ...own, other, movedFrom, shared, ...countsOf(before, after) })
    })
  }

  private async storeBoth(transition: Transition<Content>): Promise<Transition<FileVersion>> {
    const [before, after] = await Promise.all([this.store(transition.before), this.store(transition.after)])
    return { before, after }
  }
}
