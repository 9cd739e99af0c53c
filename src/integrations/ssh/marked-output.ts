/**
 * The output of a remote script, which begins with `<mark><pid>;` and has `<mark><status>;` where the script ended.
 * What a login script printed before the first is dropped. What a background process prints after the second is kept.
 */
import { Transform, type TransformCallback } from 'node:stream'

export class MarkedOutput extends Transform {
  private readonly settle: ((value: number | undefined) => void)[] = []
  /** Each is undefined if the output ends without it. */
  readonly pid = new Promise<number | undefined>(resolve => {
    this.settle.push(resolve)
  })
  readonly status = new Promise<number | undefined>(resolve => {
    this.settle.push(resolve)
  })
  private readonly mark: string
  private held = ''

  constructor(mark: string) {
    super()
    this.mark = mark
    this.once('close', () => {
      this.giveUp()
    })
  }

  override _transform(chunk: Buffer, _encoding: BufferEncoding, done: TransformCallback): void {
    let rest = this.held + chunk.toString('latin1')
    while (this.settle.length) {
      const at = rest.indexOf(this.mark)
      const end = at < 0 ? -1 : rest.indexOf(';', at)
      if (end < 0) break
      this.pass(rest.slice(0, at))
      this.settle.shift()?.(Number(rest.slice(at + this.mark.length, end)))
      rest = rest.slice(end + 1)
    }
    const last = rest.lastIndexOf(this.mark.charAt(0))
    const mayBeMark = last >= 0 && this.mark.startsWith(rest.slice(last, last + this.mark.length))
    const cut = mayBeMark && this.settle.length ? last : rest.length
    this.pass(rest.slice(0, cut))
    this.held = rest.slice(cut)
    done()
  }

  override _flush(done: TransformCallback): void {
    this.pass(this.held)
    this.giveUp()
    done()
  }

  private pass(text: string): void {
    if (text && this.settle.length < 2) this.push(text, 'latin1')
  }

  private giveUp(): void {
    for (const settle of this.settle.splice(0)) settle(undefined)
  }
}
