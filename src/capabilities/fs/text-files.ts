/** Files as the user sees them: an editor's unsaved text where there is some, else the decoded bytes of the disk. */
import { ToolError } from '../../agent/tools/service.ts'
import { KeyedQueue } from '../../base/queue.ts'
import { decode, encode, versionOf } from './codec.ts'
import { checkIntent, notFound, staleVersion } from './intent.ts'
import type { Disk, TextFile, UnsavedBuffer, WriteIntent } from './service.ts'

const MAX_TEXT_MIB = 64
const MAX_TEXT_BYTES = MAX_TEXT_MIB << 20

export class TextFiles {
  private readonly disk: Disk
  private readonly locks = new KeyedQueue()
  private readonly hints = new Map<string, string>()

  constructor(disk: Disk) {
    this.disk = disk
  }

  async read(path: string, hint?: string): Promise<TextFile | undefined> {
    const buffer = await this.bufferOf(path)
    if (buffer) return unsavedFile(buffer)
    const bytes = await this.load(path)
    const file = bytes && (await this.decode(path, bytes, hint))
    if (hint !== undefined && file?.encoding === hint) this.hints.set(path, hint)
    return file
  }

  decode(path: string, bytes: Uint8Array, hint: string | undefined = this.hints.get(path)): Promise<TextFile> {
    return decode(path, bytes, { setting: this.disk.buffers?.encodingOf(path), hint })
  }

  encode(path: string, text: string, like: TextFile | undefined): Promise<Uint8Array> {
    return encode(path, text, like, this.disk.buffers?.encodingOf(path))
  }

  edit(path: string, edit: (text: string) => string, intent: WriteIntent): Promise<TextFile> {
    return this.update(
      path,
      old => {
        if (!old) throw notFound(path)
        return edit(old.text)
      },
      intent,
    )
  }

  async update(path: string, plan: (old: TextFile | undefined) => string, intent: WriteIntent): Promise<TextFile> {
    return this.locks.run(await this.disk.realPath(path), async () => {
      const old = await this.read(path)
      checkIntent(path, old, intent)
      const planned = plan(old)
      const text = old?.bom ? planned.replace(/^\uFEFF/, '') : planned
      if (text === old?.text) return old
      const bytes = await this.encode(path, text, old)
      const buffer = await this.bufferOf(path)
      if (Boolean(buffer) !== Boolean(old?.unsaved)) throw staleVersion(path)
      if (buffer && old) {
        if (!(await buffer.replace(old.text, text))) throw staleVersion(path)
        return unsavedFile(buffer)
      }
      await this.write(path, old, text, bytes)
      const file = await this.decode(path, bytes)
      if (file.text === text || !old || old.doubtful) return file
      // The change took away what the encoding was told by.
      this.hints.set(path, old.encoding)
      return this.decode(path, bytes)
    })
  }

  /** Typing that overtakes the write makes this a file with unsaved text after all. Its old bytes go back, or the user's save would conflict. */
  private async write(path: string, old: TextFile | undefined, text: string, bytes: Uint8Array): Promise<void> {
    const { disk } = this
    const write = (): Promise<void> => disk.writeBytes(path, bytes)
    const buffer = await this.among(disk.buffers?.visible(), path)
    if (!buffer || !old?.bytes) return write()
    if (await buffer.follow(old.text, text, write)) return
    if (!Buffer.compare(await disk.readBytes(path), bytes)) await disk.writeBytes(path, old.bytes)
    throw staleVersion(path)
  }

  private bufferOf(path: string): Promise<UnsavedBuffer | undefined> {
    return this.among(this.disk.buffers?.unsaved(), path)
  }

  /** The editor may have the file open under another name, through a link or in other case. */
  private async among<T extends { readonly path: string }>(
    buffers: readonly T[] | undefined,
    path: string,
  ): Promise<T | undefined> {
    if (!buffers?.length) return undefined
    const [real, ...others] = await Promise.all(
      [path, ...buffers.map(buffer => buffer.path)].map(each => this.disk.realPath(each).catch(() => each)),
    )
    return buffers.find(buffer => buffer.path === path) ?? buffers.find((_, at) => others[at] === real)
  }

  private async load(path: string): Promise<Uint8Array | undefined> {
    const { disk } = this
    const loaded = await disk.load?.(path, MAX_TEXT_BYTES)
    const stat = disk.load ? loaded?.stat : await disk.stat(path)
    if (!stat) return undefined
    if (stat.kind !== 'file')
      throw new ToolError(
        'FS_NOT_TEXT',
        stat.kind === 'directory' ? `${path} is a folder.` : `${path} is not a regular file.`,
      )
    if (stat.size > MAX_TEXT_BYTES) {
      throw new ToolError(
        'FS_TOO_LARGE',
        `${path} has ${stat.size} bytes, and the limit is ${MAX_TEXT_MIB} MiB. Use grep, or a command such as sed -n '1,200p', to get the part you need.`,
      )
    }
    return loaded?.bytes ?? disk.readBytes(path)
  }
}

function unsavedFile(buffer: UnsavedBuffer): TextFile {
  const text = buffer.text()
  return { text, version: versionOf(text), encoding: buffer.encoding, bom: buffer.bom, unsaved: true }
}
