/** Finds dsh 0.1.0-rc.8 in `PEERS_DIR`, or installs it into a cache folder. */
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { ROOT } from '../../scripts/paths.mts'

export const SHARED = join(ROOT, '..', 'shared')
export const DSH_LOADER = join(import.meta.dirname, 'dsh-loader.mjs')

const peers = resolve(
  process.env.PEERS_DIR || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'reins', 'peers'),
)
const packages = join(peers, 'dsh', 'node_modules', '@deepseek-ai')

/** The folder of dsh's packages, if it is installed. */
export function findDsh() {
  return existsSync(join(packages, 'dsh', 'lib', 'bin.js')) ? packages : undefined
}

export function requireDsh() {
  const installer = join(SHARED, 'bench', 'install-peers.sh')
  if (!findDsh() && !process.env.PEERS_DIR && existsSync(installer)) {
    console.warn(`Installing dsh into ${peers}.`)
    execFileSync('sh', [installer, peers, 'dsh'], { stdio: 'inherit' })
  }
  const found = findDsh()
  if (!found)
    throw new Error(
      `dsh IS NOT INSTALLED in ${peers}, so compatibility with it was NOT checked. Run: ${installer} ${peers} dsh`,
    )
  return found
}
