/** The `ssh` row: provides `ctx.disk` and `ctx.subprocess` together, for a machine that the system's `ssh` reaches. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/prompt/service.ts'
import { expandHome } from '../../boot/service.ts'
import { Connection } from './connection.ts'
import { remoteDisk } from './disk.ts'
import { remoteSubprocess } from './subprocess.ts'

export const name = 'ssh'
export const inject = ['app', 'systemPrompt']
export const Config = z.strictObject({
  host: z
    .string({ error: 'Set REINS_SSH_HOST, or host in the config of this row' })
    .check(z.regex(/^[^\s-]\S*$/, 'Give it as ssh takes it: [user@]host')),
  /** Relative to the remote user's home. */
  folder: z._default(z.string(), '.'),
  /** More arguments for `ssh`, such as `[-p, "2222"]`. */
  args: z._default(z.array(z.string()), []),
})

const LOCATE = 'cd && printf "%s\\0" "$HOME" && cd -- "$1" && printf "%s\\0%s" "$(pwd -P)" "$(uname -s)"'

export async function apply(ctx: Context, { host, folder, args }: z.output<typeof Config>): Promise<void> {
  const { app } = ctx
  const connection = new Connection(host, args, app.env)
  ctx.effect(() => () => connection.close())
  const [home = '/', root = '/', system = ''] = (await connection.run(LOCATE, [expandHome(folder, '.')]))
    .toString()
    .split('\0')

  ctx.provide('disk', remoteDisk(connection, home))
  ctx.provide('subprocess', remoteSubprocess(connection, system === 'Darwin' ? 'darwin' : 'linux'))
  ctx.effect(() => {
    const { roots } = app
    app.roots = () => [root]
    return () => {
      app.roots = roots
    }
  })
  ctx.systemPrompt.context({
    name: 'machine',
    order: 1,
    text: () => `Files and commands are on ${host}, which runs ${system}, and not on the user's own machine.`,
  })
}
