/** A command's output, in bounded memory however much there is. Once it outgrows what the model is shown, all of it goes to a file. */
import { once } from 'node:events'
import type { Writable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { stripVTControlCharacters } from 'node:util'

const HEAD_CHARS = 8000
const TAIL_CHARS = 22_000
const SHOWN_CHARS = HEAD_CHARS + TAIL_CHARS
/** A command that never stops must not fill the disk. */
const MAX_SPILLED_CHARS = 2 * 2 ** 30

export interface Spill {
  readonly path: string
  readonly stream: Writable
}

export class Output {
  private readonly openSpill: () => Promise<Spill | undefined>
  private readonly listeners = new Set<(text: string) => void>()
  private total = 0
  /** The last `SHOWN_CHARS`. */
  private recent = ''
  /** How much has come since the last read, and how it began. */
  private unread = 0
  private head = ''
  private opening: Promise<Spill | undefined> | undefined
  private spill: Spill | undefined

  constructor(openSpill: () => Promise<Spill | undefined>) {
    this.openSpill = openSpill
  }

  /** Wait for it before adding more: that is what slows a command down to the speed of the disk. */
  async add(piece: string): Promise<void> {
    const earlier = this.recent
    this.total += piece.length
    this.unread += piece.length
    this.head += piece.slice(0, HEAD_CHARS - this.head.length)
    this.recent = (piece.length < SHOWN_CHARS ? earlier + piece : piece).slice(-SHOWN_CHARS)
    for (const listener of this.listeners) listener(piece)
    if (this.total <= SHOWN_CHARS || this.total > MAX_SPILLED_CHARS) return
    this.opening ??= this.startSpill(earlier)
    const stream = (await this.opening)?.stream
    if (stream && !stream.destroyed && !stream.write(piece)) await once(stream, 'drain').catch(() => undefined)
  }

  read(): string {
    const { unread, head, recent, spill } = this
    this.unread = 0
    this.head = ''
    if (unread <= SHOWN_CHARS) return plain(recent.slice(recent.length - unread))
    const where =
      !spill || spill.stream.errored
        ? 'They could not be saved.'
        : `${this.total > MAX_SPILLED_CHARS ? 'The first 2 GB' : 'All'} of the output is in ${spill.path}; use grep or read on it.`
    return `${plain(head)}\n[${unread - SHOWN_CHARS} characters are left out. ${where}]\n${plain(recent.slice(-TAIL_CHARS))}`
  }

  watch(listener: (text: string) => void): () => void {
    if (this.recent) listener(this.recent)
    this.listeners.add(listener)
    return () => this.listeners.delete(listener)
  }

  async close(): Promise<void> {
    const stream = (await this.opening)?.stream
    if (stream) await finished(stream.end()).catch(() => undefined)
  }

  private async startSpill(earlier: string): Promise<Spill | undefined> {
    this.spill = await this.openSpill().catch(() => undefined)
    this.spill?.stream.on('error', () => undefined).write(earlier)
    return this.spill
  }
}

/** As a terminal would leave it: no colours, and of a line that was redrawn only its last state. */
function plain(text: string): string {
  // Stripping is quadratic in the number of unfinished sequences, so each is stripped alone.
  return text
    .split(/(?=\p{Cc}\])/u)
    .map(stripVTControlCharacters)
    .join('')
    .split('\n')
    .map(line => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .replaceAll('\0', '')
    .toWellFormed()
}
