/** The session tools, with which the agent looks things up in this workspace's earlier sessions and in its own compacted past. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type { ToolExecution } from '../../agent/tools/service.ts'
import { translatable } from '../../base/phrase.ts'
import type {} from '../../boot/service.ts'
import type { Recall } from './recall.ts'

export const name = 'tool-session-query'
export const inject = ['app', 'tools', 'sessionQuery']

const sessionId = z.optional(z.string()).check(z.describe('This session, unless given.'))
const count = z.optional(z.int().check(z.minimum(0), z.maximum(50)))

const SessionSearchInput = z.lazy(() =>
  z.object({
    query: z.optional(z.string()).check(z.describe('Literal text. Leave out to list recent sessions.')),
    cursor: z.optional(z.string()),
  }),
)
const EventSearchInput = z.lazy(() =>
  z.object({
    query: z.string().check(z.minLength(1)),
    session_id: sessionId,
    cursor: z.optional(z.string()),
  }),
)
const EventReadInput = z.object({
  seq: z.int().check(z.minimum(0)),
  session_id: sessionId,
  before: count,
  after: count,
})

export function apply(ctx: Context): void {
  const recall = async (exec: ToolExecution): Promise<Recall> => new (await import('./recall.ts')).Recall(ctx, exec)
  const common = { rare: true, isConcurrencySafe: () => true }
  ctx.tools.register({
    ...common,
    name: 'session_search',
    description: 'Find earlier sessions of this workspace.',
    input: SessionSearchInput,
    presentCall: ({ query }) => ({ title: translatable('Search sessions'), icon: 'history', detail: query }),
    execute: async ({ query, cursor }, exec) => (await recall(exec)).searchSessions(query, cursor),
  })
  ctx.tools.register({
    ...common,
    name: 'session_event_search',
    description: 'Search one session, also what compaction hid.',
    input: EventSearchInput,
    presentCall: ({ query }) => ({ title: translatable("Search a session's log"), icon: 'history', detail: query }),
    execute: async ({ session_id, query, cursor }, exec) =>
      (await recall(exec)).searchEvents(session_id, query, cursor),
  })
  ctx.tools.register({
    ...common,
    name: 'session_event_read',
    description: "Read a session's message, and those around it.",
    input: EventReadInput,
    presentCall: () => ({ title: translatable("Read a session's log"), icon: 'history' }),
    execute: async ({ session_id, seq, before = 0, after = 0 }, exec) =>
      (await recall(exec)).read(session_id, seq, before, after),
  })
}
