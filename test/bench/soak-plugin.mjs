/** A front end that runs session after session in one process, and prints what the process holds after each. */
import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'

export const inject = ['app', 'agents', 'sessions', 'commands', 'cmdlineArgs']

const children = () =>
  readdirSync('/proc/self/task').flatMap(task =>
    readFileSync(`/proc/self/task/${task}/children`, 'utf8').split(' ').filter(Boolean),
  ).length

export function apply(ctx) {
  async function session() {
    const handle = await ctx.agents.create({ meta: { cwd: ctx.app.roots()[0] } })
    const { agent } = handle
    for (const text of ['Work', 'Work again']) {
      await ctx.sessions.write(agent.session, () =>
        agent.followup({
          id: crypto.randomUUID(),
          role: 'user',
          content: [{ type: 'text', text }],
          source: { kind: 'user' },
        }),
      )
      await agent.whenIdle()
    }
    await ctx.commands.execute(agent, '/compact')
    const failed =
      agent.session.ofType('tool/result').find(({ data }) => data.error) ??
      agent.session.ofType('turn/end').find(({ data }) => data.reason.kind !== 'completed')
    if (failed) throw new Error(JSON.stringify(failed))
    await handle.dispose()
  }
  ctx.provide('frontEnd', {
    async run() {
      for (const end = Date.now() + 60_000 * Number(ctx.cmdlineArgs[0]); Date.now() < end;) {
        await session()
        await setTimeout(2000)
        globalThis.gc()
        const { heapUsed, rss } = process.memoryUsage()
        console.log(
          JSON.stringify({
            heap: heapUsed / 1e6,
            rss: rss / 1e6,
            handles: readdirSync('/proc/self/fd').length,
            children: children(),
          }),
        )
      }
      return 0
    },
  })
}
