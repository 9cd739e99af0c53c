/** The product on a Chat Completions server that has rules of its own, which hold for every request. */
import { onTestFinished } from 'vitest'
import { bootApp, type AppOptions } from './app.ts'
import { says, startModel, type Reply, type WireRequest } from './model.ts'

export interface ServerOptions extends AppOptions {
  /** Gives the refusal, if the request breaks a rule. */
  rule(request: WireRequest): Reply | undefined | Promise<Reply | undefined>
  /** For the accepted requests of the loop. After the last, each gets "Done.". */
  replies?: (Reply | ((request: WireRequest) => Reply))[]
  provider?: 'openai-compatible' | 'deepseek-official'
}

export async function bootOnStrictServer({
  rule,
  replies = [],
  provider = 'openai-compatible',
  ...options
}: ServerOptions) {
  const server = await startModel()
  onTestFinished(server.close)
  const refused: WireRequest[] = []
  const accepted: WireRequest[] = []
  async function respond(request: WireRequest) {
    const refusal = await rule(request)
    if (refusal) {
      refused.push(request)
      return refusal
    }
    const isOfLoop = request.tools && !/Say OK\.$|replaced by your summary/.test(request.messages.at(-1).content)
    if (!isOfLoop) return says('Work went on.')
    accepted.push(request)
    const reply = replies.shift() ?? says('Done.')
    return typeof reply === 'function' ? reply(request) : reply
  }
  server.play(respond)
  server.onSideRequest = respond
  const boot = (more: AppOptions) =>
    bootApp({
      approve: true,
      env: { ...server.env, OPENAI_COMPATIBLE_BASE_URL: server.url, REINS_RETRY_DELAY_MS: '1' },
      patches: [{ id: 'agent-default-model', config: { provider, model: 'deepseek-flash' } }],
      ...more,
    })
  const app = await boot(options)
  async function restart() {
    await app.dispose()
    return boot({ scratch: app.scratch, resume: app.session.id })
  }
  return { ...app, refused, accepted, replies, restart }
}
