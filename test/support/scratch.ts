/** Scratch folders with files in them. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'

export type Files = Record<string, string | Uint8Array>

export function writeFiles(dir: string, files: Files) {
  mkdirSync(dir, { recursive: true })
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true })
    writeFileSync(join(dir, name), content)
  }
}

/** A workspace, a Reins home and a user's home, side by side. `env` holds nothing of the real user's. */
export function makeScratch(files: Files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'reins-test-')))
  const [workspace, home, userHome] = ['project', 'reins-home', 'user'].map(name => join(dir, name))
  writeFiles(workspace, files)
  mkdirSync(userHome)
  const env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    SystemRoot: process.env.SystemRoot,
    LANG: 'C.UTF-8',
    HOME: userHome,
    REINS_HOME: home,
    REINS_RETRY_DELAY_MS: '1',
    // The clouds' credential libraries would otherwise look for a metadata service.
    AWS_EC2_METADATA_DISABLED: 'true',
    METADATA_SERVER_DETECTION: 'none',
    AZURE_TOKEN_CREDENTIALS: 'EnvironmentCredential',
  }
  return {
    dir,
    workspace,
    home,
    userHome,
    env,
    remove: () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }),
  }
}
export type Scratch = ReturnType<typeof makeScratch>
