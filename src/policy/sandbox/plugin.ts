/** The provider of `ctx.sandboxPolicy`. Nothing is loaded or probed until it is asked. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { getOrCreate, lazy } from '../../base/lazy.ts'
import { rootOf } from '../../session/lineage.ts'
import type { Session } from '../../session/session.ts'
import type { Sandbox } from './sandbox.ts'
import type { SandboxPolicy } from './service.ts'
import { TempFolder } from './temp.ts'

export const name = 'sandbox'
export const inject = [
  'app',
  'fs',
  'subprocess',
  'tracker',
  'sessions',
  'approval',
  'allowRules',
  'permissionPresets',
  'planMode',
]

export function apply(ctx: Context): void {
  const store = lazy(() => ctx.fs.realPath(join(ctx.app.home, 'sandbox')))
  const temps = new WeakMap<Session, TempFolder>()
  const tempOf = (session: Session, folder: string): TempFolder => {
    const root = rootOf(session, ctx.sessions)
    return getOrCreate(temps, root, () => new TempFolder(join(folder, 'tmp'), root.header))
  }
  const sandbox = lazy(async (): Promise<Sandbox> => {
    const [{ Sandbox }, folder] = await Promise.all([import('./sandbox.ts'), store.get()])
    const loaded = new Sandbox(ctx, folder, session => tempOf(session, folder))
    ctx.on('fs/locate', (path, session) =>
      loaded.runner?.keeperArgv && loaded.confines(session) ? tempOf(session, folder).locate(path) : undefined,
    )
    return loaded
  })
  const policy: SandboxPolicy = {
    ...sandbox.methods('status', 'confine'),
    serves: async (session, host) => (await sandbox.loaded)?.serves(session, host) ?? false,
    tempFolder: async session => tempOf(session, await store.get()).path,
  }
  ctx.provide('sandboxPolicy', policy)
  ctx.on(
    'tools/pre-execute',
    ({ access, agent }, next) => {
      const isCommand = access.some(({ kind }) => kind === 'command') && ctx.app.trusted()
      // The command meets a failure again, and reports it.
      if (isCommand)
        sandbox
          .get()
          .then(loaded => loaded.prepare(agent.session))
          .catch(() => undefined)
      return next()
    },
    { prepend: true },
  )
}
