/** For adapters whose source gives one piece at a time: gathers what arrives together into one run. */
import { setImmediate } from 'node:timers/promises'
import type { BlockWriter } from './block-writer.ts'
import type { ChunkRun } from './service.ts'

/** `read` puts a piece into `writer`. The caller must end `source` if it stops early. */
export async function* inRuns<Piece>(
  source: AsyncIterable<Piece>,
  writer: BlockWriter,
  read: (piece: Piece) => void,
): AsyncGenerator<ChunkRun> {
  const state = { ended: false, unread: false, wake: (): void => undefined }
  const reading = (async () => {
    try {
      for await (const piece of source) {
        read(piece)
        state.unread = true
        state.wake()
      }
    } finally {
      state.ended = true
      state.wake()
    }
  })()
  reading.catch(() => undefined)
  do {
    if (!state.unread && !state.ended)
      await new Promise<void>(resolve => {
        state.wake = resolve
      })
    await setImmediate()
    state.unread = false
    yield writer.take()
  } while (!state.ended)
  yield writer.take()
  await reading
}
