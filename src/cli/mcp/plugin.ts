/** `reins mcp`: starts the servers that are declared here, and says how each one fares. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import { describeServers } from '../../integrations/mcp/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { print } from '../print.ts'

export const name = 'mcp-command'
export const inject = ['cmdlineArgs', 'mcp']

export function apply(ctx: Context): void {
  ctx.provide('frontEnd', { run: () => run(ctx) })
}

async function run({ cmdlineArgs, mcp }: Context): Promise<number> {
  if (cmdlineArgs.some(arg => arg !== 'list' && arg !== '--json'))
    throw new ReinsError('USAGE', 'Usage: reins mcp [list] [--json]')
  await mcp.refresh({ ask: true })
  await mcp.settled()
  const servers = mcp.list()
  print(cmdlineArgs.includes('--json') ? JSON.stringify(servers) : describeServers(servers))
  return servers.every(({ state }) => state === 'ready' || state === 'disabled') ? 0 : 1
}
