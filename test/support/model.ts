/** A scripted Chat Completions server on loopback. Requests with no tools, such as titles, do not use up the script. */
import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { setTimeout } from 'node:timers/promises'

export interface WireMessage {
  role: string
  content: string
  tool_call_id?: string
  reasoning_content?: string
  tool_calls?: { id: string; function: { name: string; arguments: string } }[]
}
export interface WireRequest {
  model: string
  messages: WireMessage[]
  tools?: { function: { name: string } }[]
  [key: string]: unknown
}
export interface Reply {
  reasoning?: string
  text?: string
  calls?: [name: string, args: object | string][]
  finish?: string
  usage?: object
  /** The pause after each word. */
  delayMs?: number
  /** The reply stays unfinished until this settles. */
  hold?: Promise<unknown>
  /** Answers in its own way. */
  raw?: (response: ServerResponse) => void
}
export type Responder = (request: WireRequest) => Reply | Promise<Reply>
export type Script = (Reply | Responder)[] | Responder

export const says = (text: string, more: Reply = {}): Reply => ({ text, ...more })
export const calls = (name: string, args: object | string, more: Reply = {}): Reply => ({
  calls: [[name, args]],
  ...more,
})
export const fails = (status: number, message: string, headers = {}): Reply => ({
  raw: response => response.writeHead(status, headers).end(JSON.stringify({ error: { message } })),
})
export const FOREVER = new Promise(() => {})

export async function startModel(initial: Script = [], port = 0) {
  let script = Array.isArray(initial) ? [...initial] : initial
  let callCount = 0
  const model = {
    url: '',
    env: {} as Record<string, string>,
    /** The requests that carried tools, and their bodies as sent. */
    requests: [] as WireRequest[],
    bodies: [] as string[],
    sideRequests: [] as WireRequest[],
    keys: [] as (string | undefined)[],
    onSideRequest: (() => says('Scripted title')) as Responder,
    /** Replaces what is left of the script. */
    play(next: Script) {
      script = Array.isArray(next) ? [...next] : next
    },
    async close() {
      server.closeAllConnections()
      await new Promise(resolve => server.close(resolve))
    },
  }

  async function stream(response: ServerResponse, reply: Reply, promptChars: number) {
    const send = (event: object) => response.write(`data: ${JSON.stringify(event)}\n\n`)
    const delta = (value: object) => send({ choices: [{ index: 0, delta: value }] })
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
    for (const [key, text] of [
      ['reasoning_content', reply.reasoning],
      ['content', reply.text],
    ] as const) {
      for (const word of text?.split(/(?<=\s)/) ?? []) {
        delta({ [key]: word })
        if (reply.delayMs) await setTimeout(reply.delayMs)
      }
    }
    reply.calls?.forEach(([name, args], index) =>
      delta({
        tool_calls: [
          {
            index,
            id: `call_${++callCount}`,
            type: 'function',
            function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
          },
        ],
      }),
    )
    await reply.hold
    const usage = reply.usage ?? { prompt_tokens: Math.ceil(promptChars / 4), completion_tokens: 10 }
    send({
      choices: [{ index: 0, delta: {}, finish_reason: reply.finish ?? (reply.calls ? 'tool_calls' : 'stop') }],
      usage,
    })
    response.end('data: [DONE]\n\n')
  }

  const server = createServer(async (incoming, response) => {
    if (incoming.method === 'GET')
      return void response.end(
        JSON.stringify({ object: 'list', data: [{ id: 'deepseek-flash' }, { id: 'deepseek-v4-pro' }] }),
      )
    const pieces = await incoming.toArray().catch(() => undefined)
    if (!pieces) return
    const body = Buffer.concat(pieces).toString()
    const request: WireRequest = JSON.parse(body)
    model.keys.push(incoming.headers.authorization)
    if (request.tools) model.bodies.push(body)
    model[request.tools ? 'requests' : 'sideRequests'].push(request)
    const next = !request.tools
      ? model.onSideRequest
      : Array.isArray(script)
        ? (script.shift() ?? fails(404, "The test's script has ended"))
        : script
    const reply = typeof next === 'function' ? await next(request) : next
    if (reply.raw) reply.raw(response)
    else await stream(response, reply, body.length)
  })
  await once(server.listen(port, '127.0.0.1'), 'listening')
  model.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  model.env = { DEEPSEEK_BASE_URL: model.url, DEEPSEEK_API_KEY: 'test-key' }
  return model
}
export type ScriptedModel = Awaited<ReturnType<typeof startModel>>
