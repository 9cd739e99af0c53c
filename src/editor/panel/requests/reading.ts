/** Requests that only look: rows, the trajectory, and what the composer offers. */
import type {} from '../../../context/attachments/service.ts'
import { describeEvent, listEvents, timelineOf } from '../../../view/trajectory.ts'
import { longestPath } from '../files.ts'
import type { Handlers } from './handlers.ts'

export const readingHandlers = {
  ready: view => view.connect(),
  focused: () => undefined,
  page: (view, { from, count }) => view.page(from, count),
  find: (view, { query }) => {
    view.flush()
    return view.transcript?.find(query) ?? []
  },
  longestPath: (view, { paths }) => longestPath(view, paths),
  timeline: ({ session }) => (session ? timelineOf(session) : []),
  events: ({ session }, { query, from, to }) =>
    session ? listEvents(session, query, from, to) : { lines: [], next: undefined },
  event: ({ session }, { seq }) => (session ? describeEvent(session, seq) : ''),
  mentions: async ({ ctx, cwd, sessionId }, { query }) =>
    (await import('../mentions/suggest.ts')).suggest(ctx, query, cwd, sessionId),
  commands: async ({ ctx, agent }) =>
    (await ctx.commands.list(agent)).map(({ name, description, hint }) => ({ name, description, hint })),
  async image({ ctx }, { image }) {
    const bytes = await ctx.get('attachments')?.readImage(image)
    return bytes && `data:${image.mediaType};base64,${Buffer.from(bytes).toString('base64')}`
  },
} satisfies Partial<Handlers>
