/** Finds out, by trying it, which sandbox works on the machine that runs the commands. */
import { text } from 'node:stream/consumers'
import { translatable } from '../../base/phrase.ts'
import type { Subprocess } from '../../capabilities/shell/service.ts'
import { messageOf } from '../../base/errors.ts'
import { bubblewrap } from './bubblewrap.ts'
import { HelperShell } from './helper-shell.ts'
import type { Runner } from './layout.ts'
import { seatbelt } from './seatbelt.ts'

const PATIENCE_MS = 20_000
const INSTALL = translatable(
  'To get one, install bubblewrap and util-linux (on Debian or Ubuntu: sudo apt install bubblewrap), then restart Reins.',
)
const ALLOW_NAMESPACES =
  'It needs unprivileged user namespaces, which some containers and AppArmor profiles forbid. See docs/security.md.'

/** The runner, or advice on how to get one. */
export async function probe(subprocess: Subprocess): Promise<Runner | string> {
  if (subprocess.platform === 'win32')
    return translatable('Windows has none. To get one, open the folder in WSL or a container that has bubblewrap.')
  const [bwrap, nsenter, sandboxExec] = await Promise.all(
    ['bwrap', 'nsenter', 'sandbox-exec'].map(program => subprocess.which(program)),
  )
  const runner = bwrap && nsenter ? bubblewrap(bwrap, nsenter) : sandboxExec && seatbelt(sandboxExec)
  if (!runner) return INSTALL
  const failure = await tryOut(runner, subprocess).catch(messageOf)
  return failure === undefined
    ? runner
    : `${runner.name} did not start (${failure}). ${runner.name === 'bubblewrap' ? ALLOW_NAMESPACES : 'It cannot run inside another sandbox.'}`
}

/** Runs an empty command as a session would. Gives what went wrong, if anything did. */
async function tryOut(runner: Runner, subprocess: Subprocess): Promise<string | undefined> {
  const keeper = await HelperShell.start(subprocess, runner.keeperArgv)
  try {
    const [pid] = await keeper.run("printf '%s\\0' $$").catch(() => [])
    // A keeper that failed says nothing of why, so it is started again to hear that.
    const wrapper = pid
      ? runner.argv(
          {
            cwd: '/',
            home: '/',
            temp: '/tmp',
            network: false,
            visible: ['/'],
            links: [],
            writable: [],
            guarded: [],
            masked: [],
            copies: new Map(),
          },
          pid,
        )
      : runner.keeperArgv
    const child = await subprocess.spawn({
      argv: [...wrapper, '/bin/sh', '-c', ':'],
      cwd: '/',
      signal: AbortSignal.timeout(PATIENCE_MS),
    })
    child.stdout.resume()
    const [{ code }, errors] = await Promise.all([child.exited, text(child.stderr)])
    return pid && code === 0 ? undefined : errors.trim() || `exit code ${code}`
  } finally {
    await keeper.close()
  }
}
