/** What a client of the `sdk` profile can ask for. */
import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { JSONRPCClient } from 'json-rpc-2.0'
import * as z from 'zod/mini'
import type { Agent, AgentOptions } from '../../agent/service.ts'
import type {} from '../../llm/service.ts'
import type {} from '../../policy/approval/service.ts'
import { codeOf, describeIssues, ReinsError } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { promptMessage } from '../serving/content.ts'
import { ClientSessions } from '../serving/sessions.ts'

/** The protocol fixes this name. */
const SERVER_NAME = 'deepseek-harness-sdk-runtime'

const word = z.string().check(z.minLength(1))
const Initialize = z.object({
  cwd: word,
  provider: z.optional(word),
  model: z.optional(word),
  reasoningEffort: z.optional(word),
  maxTokens: z.optional(z.int().check(z.minimum(1))),
  approvalRequests: z.optional(z.boolean()),
})
const Part = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('image'), data: word }),
])
const Prompt = z.object({ sessionId: word, contentBlocks: z.array(Part) })
const Cancel = z.object({ sessionId: word })
const Decision = z.object({ outcome: z.enum(['allowed-once', 'rejected', 'cancelled']) })

export function sdkMethods(ctx: Context, client: JSONRPCClient): Record<string, (params: unknown) => Promise<object>> {
  const sessions = new ClientSessions(ctx)
  let setup: { cwd: string; agentOptions: AgentOptions; asks: boolean } | undefined

  ctx.on('approval/request', async ({ agent, toolName, callId, reason, prompt }, next) =>
    setup?.asks
      ? read(
          Decision,
          await client.request('approval/request', { sessionId: agent.id, toolName, callId, reason, prompt }),
        )
      : next(),
  )

  async function agentFor(sessionId: string): Promise<Agent> {
    if (!setup) throw new ReinsError('NOT_INITIALIZED', 'Send initialize first.')
    const { cwd, agentOptions } = setup
    return (
      ctx.agents.get(sessionId) ??
      (
        await sessions.resume(cwd, { sessionId, agentOptions }).catch((error: unknown) => {
          if (codeOf(error) !== 'SESSION_NOT_FOUND') throw error
          return sessions.create(cwd, { sessionId, agentOptions })
        })
      ).agent
    )
  }

  return {
    async 'initialize'(params) {
      if (setup) throw new ReinsError('ALREADY_INITIALIZED', 'initialize can be sent only once.')
      const { cwd, approvalRequests = false, ...options } = read(Initialize, params)
      const { provider, model, reasoningEffort } = options
      if (provider && model) await ctx.llm.checkSelection(defined({ provider, model, reasoningEffort }))
      else if (provider ?? model ?? reasoningEffort)
        throw new ReinsError('USAGE', 'Give both provider and model, or neither for the default model.')
      setup = { cwd: await sessions.enter(resolve(cwd)), agentOptions: defined(options), asks: approvalRequests }
      return { serverInfo: { name: SERVER_NAME, version: ctx.app.version, product: 'reins' } }
    },
    async 'session/prompt'(params) {
      const { sessionId, contentBlocks } = read(Prompt, params)
      const message = await promptMessage(ctx, contentBlocks)
      const agent = await agentFor(sessionId)
      await ctx.sessions.write(agent.session, () => {
        agent.followup(message)
      })
      return { messageId: message.id }
    },
    async 'session/cancel'(params) {
      const { sessionId } = read(Cancel, params)
      const agent = ctx.agents.get(sessionId)
      if (!agent) throw new ReinsError('SESSION_NOT_FOUND', `Session ${sessionId} is not open here.`)
      await ctx.sessions.write(agent.session, () => {
        agent.cancel({ kind: 'user' })
      })
      return {}
    },
  }
}

function read<Value>(schema: z.ZodMiniType<Value>, params: unknown): Value {
  const { data, error } = schema.safeParse(params)
  if (error) throw new ReinsError('USAGE', describeIssues(error.issues))
  return data
}
