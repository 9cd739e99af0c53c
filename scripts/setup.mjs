// Installs the dependencies if they are missing or older than the lock file.
import { execSync } from 'node:child_process'
import { statSync } from 'node:fs'

const modified = path => statSync(new URL(`../${path}`, import.meta.url), { throwIfNoEntry: false })?.mtimeMs ?? 0

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  console.error('Installing the dependencies.')
  execSync('npm install --no-save --no-audit --no-fund --loglevel=error', { stdio: 'inherit' })
}
