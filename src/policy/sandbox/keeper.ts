/** What a session's commands share: a temporary folder, a cache in it, and a loopback. All go when the session or Reins does. */
import { quote, type Subprocess } from '../../capabilities/shell/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { GIT_WRAPPER } from './git-wrapper.ts'
import { HelperShell } from './helper-shell.ts'
import type { Runner } from './layout.ts'

/** `bin` holds the wrapper for git and the copies of settings. It lies outside `temp`, so that no command can change what a later one runs. */
export interface Keeper {
  readonly shell: HelperShell
  readonly pid: string
  readonly temp: string
  readonly bin: string
  readonly env: Readonly<Record<string, string>>
}

/** Downloaded programs, which are no use if a command cannot find them. They stay read-only. */
const INSTALLED_IN_CACHE = 'ms-playwright Cypress puppeteer huggingface'
/** Tools that do not follow `XDG_CACHE_HOME` everywhere. */
const CACHES = {
  npm_config_cache: 'npm',
  YARN_CACHE_FOLDER: 'yarn',
  BUN_INSTALL_CACHE_DIR: 'bun',
  PIP_CACHE_DIR: 'pip',
  GOCACHE: 'go-build',
  CCACHE_DIR: 'ccache',
}

export async function startKeeper(subprocess: Subprocess, runner: Runner, home: string): Promise<Keeper> {
  const shell = await HelperShell.start(subprocess, runner.keeperArgv)
  // npm's settings are masked for their tokens. A copy of the harmless ones keeps the user's registry.
  const [pid, temp, bin] = await shell.run(`home=${quote(home)}
    made=$(mktemp -d /tmp/reins-XXXXXXXXXX) && temp=$(cd "$made" && pwd -P) && bin=$(mktemp -d "$temp-XXXXXX") && {
      trap 'chmod -R u+rwX "$temp"; rm -rf "$temp" "$bin"' EXIT; trap '' HUP TERM PIPE
      mkdir "$temp/.cache"
      printf %s ${quote(GIT_WRAPPER)} >"$bin/git" && chmod +x "$bin/git"
      for name in ${INSTALLED_IN_CACHE}; do [ -d "$home/.cache/$name" ] && ln -s "$home/.cache/$name" "$temp/.cache/$name"; done
      grep -E '^ *[@a-z][-a-z0-9:]* *=' "$home/.npmrc" | grep -Eiv '://[^/]*@|auth|token|pass|key|^ *(otp|cache)' >"$temp/.npmrc"
      printf '%s\\0' $$ "$temp" "$bin"
    }`)
  if (!pid || !temp || !bin) {
    await shell.close()
    throw new ReinsError(
      'SANDBOX_UNAVAILABLE',
      'The sandbox could not make a folder in /tmp. Ask the user to check that it is writable and not full.',
    )
  }
  const caches = Object.fromEntries(
    Object.entries(CACHES).map(([variable, name]) => [variable, `${temp}/.cache/${name}`]),
  )
  return {
    shell,
    pid,
    temp,
    bin,
    env: { ...caches, TMPDIR: temp, TMP: temp, TEMP: temp, XDG_CACHE_HOME: `${temp}/.cache` },
  }
}
