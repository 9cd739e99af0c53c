/** The session tools, with which the agent looks things up in this workspace's earlier sessions and in its own compacted past. */
import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution } from '../../agent/tools/service.ts'
import { translatable } from '../../base/phrase.ts'
import type {} from '../../boot/service.ts'
import { EventReadInput, EventSearchInput, SessionSearchInput } from './inputs.ts'
import type { Recall } from './recall.ts'

export const name = 'tool-session-query'
export const inject = ['app', 'tools', 'sessionQuery']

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
