// A dsh plugin that resumes a stored session and runs one turn, which dsh's own headless profile cannot do.
export const name = 'resume'
export const inject = ['agents', 'sessions', 'sessionPersistence', 'agentDefaultModel']

export function apply(ctx, { sessionId, text }) {
  const run = async () => {
    await ctx.get('loader').await()
    const { provider, model } = ctx.agentDefaultModel.currentSelection()
    const { agent } = await ctx.agents.resume({ resumeSessionId: sessionId, agentOptions: { provider, model } })
    agent.followup({
      id: crypto.randomUUID(),
      role: 'user',
      content: [{ type: 'text', text }],
      source: { kind: 'user' },
    })
    await agent.whenIdle()
    await ctx.sessions.flush(agent.session)
    console.log(JSON.stringify(agent.session.events.findLast(({ type }) => type === 'turn/end').data.reason))
  }
  run().then(
    () => ctx.get('appExit')(0),
    error => {
      console.error(error)
      ctx.get('appExit')(1)
    },
  )
}
