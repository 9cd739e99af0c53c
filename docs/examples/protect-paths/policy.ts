/** Refuses the file tools any write in the given folders of the project. It does not limit commands. */
import { sep } from 'node:path'
import type { Context } from 'reins'
import * as z from 'zod'

export const name = 'protect-paths'
export const inject = ['fs']
export const Config = z.strictObject({ folders: z.array(z.string()) })

export function apply(ctx: Context, { folders }: z.output<typeof Config>): void {
  ctx.on(
    'tools/access',
    async ({ agent }, accesses, next) => {
      const real = (path: string): Promise<string> => ctx.fs.realPath(ctx.fs.resolve(path, agent.session.header.cwd))
      for (const access of accesses) {
        if (access.kind !== 'write') continue
        for (const folder of folders) {
          if ((await real(access.path)).startsWith((await real(folder)) + sep))
            return { kind: 'deny', reason: `${folder} is protected. Ask the user to make this change.` }
        }
      }
      return next()
    },
    { prepend: true },
  )
}
