/** What a client of the `sdk` profile can ask for. */
import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { JSONRPCClient } from 'json-rpc-2.0'
import * as z from 'zod/mini'
import type { AgentOptions } from '../../agent/service.ts'
import type {} from '../../llm/service.ts'
import { codeOf, describeIssues, ReinsError } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { routeAsks } from '../../client/asks.ts'
import type { Conversation } from '../../client/conversation.ts'
import { textOf } from '../../session/messages.ts'
import { contentOf } from '../serving/content.ts'
import { ServedSessions } from '../serving/sessions.ts'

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
const InSession = z.object({ sessionId: word })
const Prompt = z.extend(InSession, { contentBlocks: z.array(Part), steer: z.optional(z.boolean()) })
const Cancel = z.extend(InSession, { keepQueue: z._default(z.boolean(), false) })
const Queued = z.extend(InSession, { messageId: word })
const Edit = z.extend(Queued, { text: word })
const Rewind = z.extend(InSession, {
  seq: z.int().check(z.minimum(0)),
  files: z.boolean(),
  conversation: z.boolean(),
  onConflict: z.optional(z.enum(['keep', 'overwrite'])),
})
const Decision = z.object({ outcome: z.enum(['allowed-once', 'rejected', 'cancelled']) })

type Methods = Record<string, (params: unknown) => Promise<object>>

/** `inCommand` holds, by session id, the conversation whose slash command is running. */
export function sdkMethods(ctx: Context, client: JSONRPCClient, inCommand: Map<unknown, Conversation>): Methods {
  const sessions = new ServedSessions(ctx)
  let setup: { cwd: string; agentOptions: AgentOptions; asks: boolean } | undefined

  routeAsks(ctx, {
    serves: () => setup?.asks === true,
    async approve({ id, agent, toolName, callId, reason, prompt }) {
      const asked = { sessionId: agent.id, approvalId: id, toolName, callId, reason, prompt }
      return read(Decision, await client.request('approval/request', asked))
    },
  })

  /** A stored session is resumed. With `create`, any other id starts one. */
  async function open(sessionId: string, { create = false } = {}): Promise<Conversation> {
    if (!setup) throw new ReinsError('NOT_INITIALIZED', 'Send initialize first.')
    const { cwd, agentOptions } = setup
    try {
      if (!ctx.agents.get(sessionId)) await sessions.resume(cwd, { sessionId, agentOptions })
    } catch (error) {
      if (!create || codeOf(error) !== 'SESSION_NOT_FOUND') throw error
      await sessions.create(cwd, { sessionId, agentOptions })
    }
    return sessions.conversation(sessionId)
  }

  /** A method on a session that exists. */
  function inSession<Params extends { sessionId: string }>(
    schema: z.ZodMiniType<Params>,
    act: (conversation: Conversation, params: Params) => Promise<object>,
  ): (params: unknown) => Promise<object> {
    return async given => {
      const params = read(schema, given)
      return act(await open(params.sessionId), params)
    }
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
      const { sessionId, contentBlocks, steer } = read(Prompt, params)
      const content = await contentOf(ctx, contentBlocks)
      const conversation = await open(sessionId, { create: true })
      if (await conversation.isCommand(textOf(content))) inCommand.set(sessionId, conversation)
      return conversation.send(content, { steer }).finally(() => inCommand.delete(sessionId))
    },
    async 'session/cancel'(params) {
      const { sessionId, keepQueue } = read(Cancel, params)
      if (!ctx.agents.get(sessionId))
        throw new ReinsError('SESSION_NOT_FOUND', `Session ${sessionId} is not open here.`)
      await sessions.conversation(sessionId).stop({ keepQueue })
      return {}
    },
    'session/retry': inSession(InSession, async conversation => {
      await conversation.retry()
      return {}
    }),
    'session/rewind': inSession(Rewind, async (conversation, { seq, ...options }) => {
      const { rewindSeq, fork } = await conversation.rewind(seq, options)
      return { filesChanged: rewindSeq !== undefined, forkSessionId: fork?.id }
    }),
    'queue/edit': inSession(Edit, async (conversation, { messageId, text }) => ({
      messageId: await conversation.editQueued(messageId, text),
    })),
    'queue/steer': inSession(Queued, async (conversation, { messageId }) => ({
      messageId: await conversation.steerQueued(messageId),
    })),
    'queue/run': inSession(Queued, async (conversation, { messageId }) => ({
      messageId: await conversation.runQueued(messageId),
    })),
    'queue/release': inSession(InSession, async conversation => {
      await conversation.releaseQueue()
      return {}
    }),
    'queue/remove': inSession(Queued, async (conversation, { messageId }) => ({
      removed: await conversation.removeQueued(messageId),
    })),
  }
}

function read<Value>(schema: z.ZodMiniType<Value>, params: unknown): Value {
  const { data, error } = schema.safeParse(params)
  if (error) throw new ReinsError('USAGE', describeIssues(error.issues))
  return data
}
