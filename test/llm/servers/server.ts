/** A loopback provider that refuses whatever the real one would, and otherwise plays a script. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { bootApp, type AppOptions } from '../../support/app.ts'
import { frame, KEY, type Checks, type Dialect, type Reply } from './dialect.ts'

export const answers = ([status, body]: [number, object], headers = {}): Reply => ({
  raw: response => response.writeHead(status, headers).end(JSON.stringify(body)),
})
export const streams = (...events: unknown[]): Reply => ({
  raw: response => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.map(frame).join('')),
})

export async function startProvider(dialect: Dialect, script: Reply[] = []) {
  const signatures = new Map<unknown, string>()
  const provider = {
    script,
    origin: '',
    env: {},
    bodies: [],
    received: [] as { path: string; body: string }[],
    sideBodies: [],
    paths: [] as string[],
    refusals: [] as string[],
    forgetSignatures: () => signatures.clear(),
  }
  const sign = (content = '') => {
    const signature = `${dialect.provider}-signature-${crypto.randomUUID()}`
    signatures.set(signature, content)
    return signature
  }

  function complaints(raw: string) {
    const found: string[] = []
    const checks: Checks = {
      require: (rule, complaint, source) => {
        if (!rule) found.push(`${complaint} (${source})`)
      },
      signed: (signature, content = '') => signatures.get(signature) === content,
    }
    const body = JSON.parse(raw, (_key, value) => {
      checks.require(
        typeof value !== 'string' || value.isWellFormed(),
        'The request body is not valid JSON: half a surrogate pair',
        'RFC 8259, section 8.2',
      )
      return value
    })
    dialect.check(body, checks)
    return found
  }

  const server = createServer(async (request, response) => {
    const raw = await text(request)
    const body = raw.startsWith('{') ? JSON.parse(raw) : undefined
    provider.paths.push(request.url)
    if (dialect.keyOf(request.headers, request, raw) !== KEY) return answers(dialect.errors.key).raw(response)
    if (!dialect.path.test(request.url)) {
      const other = dialect.other(request.url.split('?')[0], body)
      return answers(other ? [200, other] : [404, {}]).raw(response)
    }
    const tools = body.tools ?? body.toolConfig
    provider[tools ? 'bodies' : 'sideBodies'].push(body)
    if (tools) provider.received.push({ path: request.url, body: raw })
    const [refusal] = complaints(raw)
    if (refusal) provider.refusals.push(refusal)
    const reply = refusal
      ? answers([400, { error: { message: refusal } }])
      : tools
        ? (script.shift() ?? answers([404, { error: 'The script has ended' }]))
        : { text: 'A title' }
    if (reply.raw) return reply.raw(response)
    const [content, ending] = dialect.events({ reply, id: crypto.randomUUID().slice(0, 8), sign })
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    const frames = [...content, ...(reply.cut ? [] : ending)].map(dialect.frame ?? frame)
    response.write(Buffer.concat(frames.map(piece => Buffer.from(piece))), () => {
      if (reply.cut === 'reset') response.destroy()
      else if (reply.cut !== 'stall') response.end()
      else
        response.once(
          'close',
          clearInterval.bind(
            null,
            setInterval(() => response.write(dialect.frame ? '\n' : ': keep-alive\n\n'), 20),
          ),
        )
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  provider.origin = `http://127.0.0.1:${server.address().port}`
  provider.env = dialect.env(provider.origin)
  return provider
}

/** The product, with the dialect's model as its default and no other provider set up. */
export async function bootOn(dialect: Dialect, script: Reply[] = [], options: AppOptions = {}, running?) {
  const provider = running ?? (await startProvider(dialect, script))
  const patches = [
    { id: 'agent-default-model', config: { provider: dialect.provider, model: dialect.model } },
    ...(options.patches ?? []),
  ]
  const app = await bootApp({
    approve: true,
    ...options,
    patches,
    env: { DEEPSEEK_API_KEY: undefined, ...provider.env, ...options.env },
  })
  return { ...app, provider }
}
