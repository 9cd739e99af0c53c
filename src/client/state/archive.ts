/** Whether the session on view is archived. */
import type {} from '../../history/workspace/service.ts'
import type { Source } from './feed.ts'

export const archive: Source = {
  watch: ({ ctx }, changed) => [ctx.on('workspace/archived', changed)],
  async read({ ctx, sessionId }) {
    if (sessionId === undefined) return { archived: false }
    const list = await ctx.get('workspaceRegistry')?.list()
    return { archived: list?.archivedSessionIds.includes(sessionId) ?? false }
  },
}
