/** Long work shares the thread with the agent and the editor, so it stops for them every few milliseconds. */

const SLICE_MS = 10

export class Pacer {
  private since = Date.now()

  get due(): boolean {
    return Date.now() - this.since >= SLICE_MS
  }

  async pause(signal?: AbortSignal): Promise<void> {
    await new Promise(resolve => {
      setImmediate(resolve)
    })
    signal?.throwIfAborted()
    this.since = Date.now()
  }
}
