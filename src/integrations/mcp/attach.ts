/** Servers that a front end or a plugin gives to one agent. They stop when it is disposed. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import { Server, waitFor } from './server.ts'

export async function attach(
  ctx: Context,
  agent: Agent,
  entries: Readonly<Record<string, unknown>>,
): Promise<Server[]> {
  const options = {
    scope: agent.ctx,
    folders: [agent.session.header.cwd ?? []].flat(),
    mayStart: () => Promise.resolve(true),
  }
  const servers = Object.entries(entries).map(
    ([name, entry]) => new Server(ctx, { name, entry, path: 'this session', inputs: [], literal: true }, options),
  )
  agent.ctx.effect(() => async () => {
    await Promise.all(servers.map(server => server.stop()))
  })
  agent.ctx
    .get('commands')
    ?.registerSource(`mcp ${Object.keys(entries).join(' ')}`, () =>
      Promise.resolve(servers.flatMap(server => server.commands)),
    )
  await waitFor(ctx, servers)
  return servers
}
