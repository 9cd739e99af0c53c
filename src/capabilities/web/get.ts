/** One GET, bounded in time and size. It follows no redirect. */
import type { IncomingHttpHeaders, IncomingMessage, RequestOptions } from 'node:http'
import { pipeline, type Readable, type Transform } from 'node:stream'
import { createBrotliDecompress, createGunzip } from 'node:zlib'
import type { Context } from '@deepseek-ai/cordis'
import { ToolError } from '../../agent/tools/service.ts'
import type {} from '../../boot/service.ts'
import type {} from '../../llm/http/service.ts'
import { messageOf } from '../../base/errors.ts'

export interface Reply {
  readonly status: number
  readonly headers: IncomingHttpHeaders
  readonly body: Buffer
  readonly truncated: boolean
}
export interface GetOptions extends Pick<RequestOptions, 'lookup'> {
  readonly headers: Readonly<Record<string, string>>
  readonly signal: AbortSignal
}

/** Counted after decompression. */
const MAX_BYTES = 5 << 20
const TIMEOUT_MS = 30_000
const DECOMPRESSORS = new Map<string | undefined, () => Transform>([
  ['gzip', createGunzip],
  ['br', createBrotliDecompress],
])

export async function get({ app, proxy }: Context, url: URL, { headers, signal, lookup }: GetOptions): Promise<Reply> {
  const { default: client } = url.protocol === 'https:' ? await import('node:https') : await import('node:http')
  const deadline = new AbortController()
  const timer = setTimeout(() => {
    deadline.abort()
  }, TIMEOUT_MS)
  try {
    const options: RequestOptions = {
      lookup,
      // Never a pooled connection, which was not made through this `lookup`.
      agent: (await proxy.agentFor(url)) ?? false,
      headers: { 'user-agent': `Reins/${app.version}`, 'accept-encoding': 'gzip, br', ...headers },
      signal: AbortSignal.any([signal, deadline.signal]),
    }
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      client.get(url, options, resolve).on('error', reject)
    })
    const { statusCode: status = 0 } = response
    const body = status >= 300 && status < 400 ? { body: Buffer.alloc(0), truncated: false } : await readBody(response)
    response.destroy()
    return { status, headers: response.headers, ...body }
  } catch (error) {
    signal.throwIfAborted()
    const cause = deadline.signal.aborted ? `it took more than ${TIMEOUT_MS / 1000} seconds` : messageOf(error)
    throw new ToolError('WEB_UNREACHABLE', `Could not read from ${url.host}: ${cause}.`)
  } finally {
    clearTimeout(timer)
  }
}

async function readBody(response: IncomingMessage): Promise<Pick<Reply, 'body' | 'truncated'>> {
  const decompressor = DECOMPRESSORS.get(response.headers['content-encoding']?.toLowerCase())?.()
  // A failure reaches the loop below, through the last stream.
  const stream: Readable = decompressor ? pipeline(response, decompressor, () => undefined) : response
  const pieces: Buffer[] = []
  let size = 0
  for await (const piece of stream as AsyncIterable<Buffer>) {
    pieces.push(piece)
    size += piece.length
    if (size > MAX_BYTES) break
  }
  return { body: Buffer.concat(pieces, Math.min(size, MAX_BYTES)), truncated: size > MAX_BYTES }
}
