/** `fetch` for a server on HTTP, by the way that requests to a model take. Node's own knows nothing of `ctx.proxy`. */
import type { IncomingMessage } from 'node:http'
import { Readable } from 'node:stream'
import type { Context } from '@deepseek-ai/cordis'
import type { FetchLike } from '@modelcontextprotocol/client'
import type {} from '../../llm/http/service.ts'

const NO_BODY = [204, 205, 304]

/** Through a proxy it follows no redirect and sends only text, which is all that the SDK asks of it. */
export function proxiedFetch(ctx: Context): FetchLike {
  return async (address, init = {}) => {
    const url = new URL(address)
    const agent = await ctx.get('proxy')?.agentFor(url)
    if (!agent) return fetch(url, init)
    const { default: client } = url.protocol === 'https:' ? await import('node:https') : await import('node:http')
    const { method, signal } = init
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      signal?.throwIfAborted()
      const request = client.request(
        url,
        { agent, method, headers: Object.fromEntries(new Headers(init.headers)) },
        resolve,
      )
      const abort = (): void => {
        request.destroy()
      }
      signal?.addEventListener('abort', abort)
      request.on('close', () => signal?.removeEventListener('abort', abort))
      request
        .on('error', cause => {
          reject(signal?.aborted ? (signal.reason as Error) : new TypeError('fetch failed', { cause }))
        })
        .end(init.body)
    })
    const { statusCode: status = 0, statusMessage: statusText = '' } = reply
    const headers = Object.entries(reply.headersDistinct).map(([name, values = []]): [string, string] => [
      name,
      values.join(', '),
    ])
    if (NO_BODY.includes(status)) reply.resume()
    return new Response(NO_BODY.includes(status) ? null : (Readable.toWeb(reply) as ReadableStream), {
      status,
      statusText,
      headers,
    })
  }
}
