/** The provider of `ctx.sandboxPolicy`. Nothing is loaded or probed until it is asked. */
import type { Context } from '@deepseek-ai/cordis'
import type { Sandbox } from './sandbox.ts'
import type { SandboxPolicy } from './service.ts'

export const name = 'sandbox'
export const inject = ['app', 'fs', 'subprocess', 'approval', 'permissionPresets', 'planMode']

export function apply(ctx: Context): void {
  let sandbox: Sandbox | undefined
  const load = async (): Promise<Sandbox> => {
    const { Sandbox } = await import('./sandbox.ts')
    return (sandbox ??= new Sandbox(ctx))
  }
  const policy: SandboxPolicy = {
    status: async () => (sandbox ?? (await load())).status(),
    confine: async (agent, command, cwd, grants) => (sandbox ?? (await load())).confine(agent, command, cwd, grants),
    seenByCommands: async (agent, path) => (sandbox ?? (await load())).seenByCommands(agent, path),
    tempFolder: agent => sandbox?.tempFolder(agent),
  }
  ctx.provide('sandboxPolicy', policy)
}
