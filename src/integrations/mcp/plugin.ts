/** The provider of `ctx.mcp`, and the command `/mcp`. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/commands/service.ts'
import type {} from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import { translatable } from '../../base/phrase.ts'
import type {} from '../../policy/redaction/service.ts'
import { groupsByCheckout, groupsByFolder } from './folder-groups.ts'
import { Group, serverFiles } from './group.ts'
import type { Server } from './server.ts'
import { describeServers, type Mcp } from './service.ts'

export const name = 'mcp'
export const inject = ['app', 'tools', 'commands', 'systemPrompt', 'trust', 'subprocess']
export const Config = z.prefault(z.strictObject({ perFolder: z._default(z.boolean(), false) }), {})

export function apply(ctx: Context, { perFolder }: z.output<typeof Config>): void {
  /** Whether a front end waits for the servers, as all but the editor do. */
  let headless = false
  const open = (scope: Context, folders: () => readonly string[]): Group => {
    const group = new Group(scope, folders)
    scope.commands.registerSource(name, async () => {
      if (headless) await group.hub?.settled()
      return group.hub?.commands() ?? []
    })
    return group
  }
  const groups = perFolder ? groupsByFolder(ctx, open) : groupsByCheckout(ctx, open)
  const each = async (act: (group: Group) => Promise<void> | undefined): Promise<void> => {
    await Promise.all(groups.all().map(async group => act(group)))
  }
  const attached = new WeakMap<Agent, readonly Server[]>()

  const mcp: Mcp = {
    refresh: ({ ask = false } = {}) => each(group => group.refresh(ask)),
    settled: () => each(group => group.hub?.settled()),
    list: () => groups.all().flatMap(group => group.hub?.list() ?? []),
    restart: server => each(group => group.restart(server)),
    attach: async (agent, entries) => {
      if (!Object.keys(entries).length) return
      const servers = await (await import('./attach.ts')).attach(ctx, agent, entries)
      attached.set(agent, [...(attached.get(agent) ?? []), ...servers])
    },
  }
  ctx.provide('mcp', mcp)

  ctx.on('headless/flags', async agent => {
    headless = true
    const group = groups.of(agent)
    await group?.refresh(true)
    if (!group?.hub) return
    group.hub.holdFirstRequest(agent)
    // A server's instructions go out with the first request.
    await ctx.get('redaction')?.prepare(agent)
  })
  ctx.on('agent/status', ({ agent, status }) => {
    if (status !== 'running' || agent.session.header.origin) return
    const group = groups.of(agent)
    group?.refresh(!headless).catch((error: unknown) => ctx.logger.error(error))
  })
  ctx.on('trust/collect', async (folder, found) => {
    const files = serverFiles(ctx, [folder])
    if (!files.length) return
    const { readServerFiles } = await import('./config.ts')
    found.push(...readServerFiles(files).flatMap(({ declaration }) => declaration ?? []))
  })

  ctx.commands.register({
    name: 'mcp',
    description: translatable('List the MCP servers, or restart one'),
    hint: translatable('[restart NAME]'),
    run: async ({ agent, args }) => {
      const [, server] = /^restart\s+(.+)$/.exec(args) ?? []
      if (args && !server) throw new Error('Write /mcp, or /mcp restart NAME.')
      const group = groups.of(agent)
      if (server) await group?.restart(server)
      else await group?.refresh(false)
      if (headless || server) await group?.hub?.settled()
      return describeServers([
        ...(group?.hub?.list() ?? []),
        ...(attached.get(agent)?.map(({ status }) => status) ?? []),
      ])
    },
  })
}
