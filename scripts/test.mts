/** `npm test`: lint, types, and every suite that needs nothing from outside the repository. */
import { execSync } from 'node:child_process'
import { delimiter } from 'node:path'
import which from 'which'
import { runBrowserSuite } from './vscode/browser-suite.mts'
import { findBrowser } from './vscode/browser.mts'

/** The programs that the suites run, and the Debian package of each. */
const PACKAGES = {
  bwrap: 'bubblewrap',
  sshd: 'openssh-server',
  git: 'git',
  gcc: 'gcc',
  make: 'make',
  python3: 'python3',
  vim: 'vim',
}

/** At once, since a missing program would otherwise show minutes later, as failures that do not name it. */
function requirePrograms(): void {
  const path = [process.env.PATH, '/usr/sbin'].join(delimiter)
  const missing = Object.entries(PACKAGES)
    .filter(([program]) => !which.sync(program, { path, nothrow: true }))
    .map(([, name]) => name)
  if (missing.length && process.platform === 'linux')
    throw new Error(`The tests need programs that are missing. On Debian: apt-get install ${missing.join(' ')}`)
  findBrowser()
}

const started = Date.now()
try {
  requirePrograms()
  for (const command of [
    'npm run -s lint',
    'npm run -s types',
    'vitest run --project unit --project cli --project host',
  ]) {
    console.log(`> ${command}`)
    execSync(command, { stdio: 'inherit' })
  }
  runBrowserSuite()
} catch (error) {
  console.error((error as Error).message)
  process.exitCode = 1
}
console.log(`${process.exitCode ? 'Failed' : 'Passed'} after ${Math.round((Date.now() - started) / 1000)} s.`)
