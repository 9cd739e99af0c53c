/** Joins the deltas that one network read delivers into one event, because the SDK spends ten times as much on an event as parsing it takes. */
import type { IncomingMessage } from 'node:http'
import { createParser } from 'eventsource-parser'
import { isRecord, parseJson } from '../../base/json.ts'

/** `holder[key]` is the event's piece of text. Events with the same `block` continue one another. */
export interface Delta {
  readonly holder: Record<string, unknown>
  readonly key: string
  readonly block: string
}
/** Undefined for an event that must reach the SDK as it is. Of joined events, only the last keeps its other fields. */
export type DeltaOf = (event: Record<string, unknown>) => Delta | undefined

/** As in the SDK. */
const MAX_EVENT_CHARS = 64 * 1024 * 1024

export function withJoinedDeltas(response: IncomingMessage, deltaOf: DeltaOf): ReadableStream<Uint8Array> {
  let events = ''
  let open: { event: unknown; delta: Delta; text: string } | undefined
  const close = (): void => {
    if (!open) return
    open.delta.holder[open.delta.key] = open.text
    events += `data: ${JSON.stringify(open.event)}\n\n`
    open = undefined
  }
  const parser = createParser({
    maxBufferSize: MAX_EVENT_CHARS,
    onEvent({ data }) {
      const event = parseJson(data)
      const delta = isRecord(event) ? deltaOf(event) : undefined
      const text = delta?.holder[delta.key]
      if (typeof text !== 'string' || delta?.block !== open?.delta.block) close()
      if (delta && typeof text === 'string') open = { event, delta, text: (open?.text ?? '') + text }
      else events += `data: ${data.replaceAll('\n', '\ndata: ')}\n\n`
    },
  })
  const reads: AsyncIterator<string> = response.setEncoding('utf8')[Symbol.asyncIterator]()
  return new ReadableStream(
    {
      async pull(controller) {
        while (!events) {
          const read = await reads.next()
          if (read.done) return controller.close()
          parser.feed(read.value)
          close()
        }
        controller.enqueue(Buffer.from(events))
        events = ''
      },
      cancel: () => void response.destroy(),
    },
    // Reading ahead would let a broken connection discard events that had already arrived.
    { highWaterMark: 0 },
  )
}
