/** The items of a JSON array, kept as the bytes that are sent, so that each is encoded once. */
export class JsonList {
  private buffer = Buffer.alloc(0)
  private end = 0

  push(item: unknown): void {
    const json = (this.end ? ',' : '') + JSON.stringify(item)
    const needed = this.end + Buffer.byteLength(json)
    if (needed > this.buffer.length) {
      const grown = Buffer.allocUnsafe(needed * 2)
      this.buffer.copy(grown, 0, 0, this.end)
      this.buffer = grown
    }
    this.end += this.buffer.write(json, this.end)
  }

  /**
   * A request's body, in pieces: `opening`, then the array with `before` and `after` around its items, then `closing`.
   * Bytes that were given out are never overwritten, so a request may still be sending them.
   */
  within(
    opening: string,
    closing: string,
    { before = [], after = [] }: { before?: readonly unknown[]; after?: readonly unknown[] },
  ): Buffer[] {
    const [head = '', tail = ''] = [before, after].map(items => JSON.stringify(items).slice(1, -1))
    return [
      Buffer.from(`${opening}[${head}${head && (this.end || tail) ? ',' : ''}`),
      this.buffer.subarray(0, this.end),
      Buffer.from(`${this.end && tail ? ',' : ''}${tail}]${closing}`),
    ]
  }
}
