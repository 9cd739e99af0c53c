/** `ctx.subprocess` on the other machine. */
import { text } from 'node:stream/consumers'
import type { ProcessExit, RunningProcess, SpawnOptions, Subprocess } from '../../capabilities/shell/service.ts'
import { once } from '../../base/lazy.ts'
import { within } from '../../base/waiting.ts'
import type { Connection } from './connection.ts'

const GRACE_MS = 3000
const WHICH = 'command -v -- "$1" || true'
const START = `cd -- "$1" || exit 126; shift
for name in $(env | sed -n 's/^\\([A-Za-z_][A-Za-z0-9_]*\\)=.*/\\1/p' | grep -iE '(KEYS?|SECRETS?|TOKEN|PASSWORDS?)[0-9]*(_|$)'); do unset "$name"; done
exec env "$@"`
const SIGNAL = 'kill -s "$1" -- "-$2" 2>/dev/null || true'

export function remoteSubprocess(connection: Connection, platform: NodeJS.Platform): Subprocess {
  const found = new Map<string, string>()
  return {
    platform,
    async which(program) {
      const path = found.get(program) ?? (await connection.run(WHICH, [program])).toString().trim()
      if (path) found.set(program, path)
      return path || undefined
    },
    spawn: options => startProcess(connection, options),
  }
}

async function startProcess(
  connection: Connection,
  { argv, cwd, env = {}, stdin, signal }: SpawnOptions,
): Promise<RunningProcess> {
  signal?.throwIfAborted()
  const { ssh, output, closed } = await connection.start(START, [
    cwd,
    ...Object.entries(env).map(pair => pair.join('=')),
    ...argv,
  ])
  if (!stdin) ssh.stdin.end()
  const group = await output.pid
  if (group === undefined) throw connection.failure(await text(ssh.stderr))

  let killing = false
  const exited = output.status.then((code): ProcessExit =>
    code === undefined ? { code: null, signal: killing ? 'SIGTERM' : 'SIGHUP' } : { code, signal: null },
  )
  // Ending ssh would leave the remote processes running.
  const send = (name: string): Promise<unknown> => connection.run(SIGNAL, [name, String(group)]).catch(() => undefined)
  const kill = once(async () => {
    killing = true
    if (ssh.exitCode === null) {
      await send('TERM')
      await within(GRACE_MS, closed)
    }
    await send('KILL')
    ssh.kill('SIGKILL')
    await closed
    // Output that nobody reads any more must not keep `exited` waiting.
    output.resume()
  })
  const onAbort = (): void => void kill()
  if (signal?.aborted) onAbort()
  signal?.addEventListener('abort', onAbort)
  void closed.then(() => signal?.removeEventListener('abort', onAbort))
  return { stdin: stdin ? ssh.stdin : null, stdout: output, stderr: ssh.stderr, exited, kill }
}
