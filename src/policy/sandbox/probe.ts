/** Finds out, by trying it, which sandbox works on the machine that runs the commands. */
import { text } from 'node:stream/consumers'
import { translatable } from '../../base/phrase.ts'
import type { Subprocess } from '../../capabilities/shell/service.ts'
import { messageOf } from '../../base/errors.ts'
import { bubblewrap } from './bubblewrap.ts'
import { Layout, type Runner } from './layout.ts'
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
  if (bwrap && nsenter) return tryOut(bubblewrap(bwrap, nsenter), subprocess, ALLOW_NAMESPACES)
  if (sandboxExec) return tryOut(seatbelt(sandboxExec), subprocess, 'It cannot run inside another sandbox.')
  return INSTALL
}

/** Runs an empty command inside a keeper's namespaces, as a session would. */
async function tryOut(runner: Runner, subprocess: Subprocess, advice: string): Promise<Runner | string> {
  const layout = new Layout()
  layout.add({ path: '/', rights: 'read' })
  const launch = { layout, cwd: '/', home: '/', temp: '/tmp', network: false, keeperPid: undefined }
  const argv = [...(runner.keeperArgv?.() ?? []), ...runner.argv(launch), '/bin/sh', '-c', ':']
  try {
    const child = await subprocess.spawn({ argv, cwd: '/', signal: AbortSignal.timeout(PATIENCE_MS) })
    child.stdout.resume()
    const [{ code }, errors] = await Promise.all([child.exited, text(child.stderr)])
    await child.kill()
    return code === 0 ? runner : `${runner.name} did not start (${errors.trim() || `exit code ${code}`}). ${advice}`
  } catch (error) {
    return `${runner.name} did not start (${messageOf(error)}). ${advice}`
  }
}
