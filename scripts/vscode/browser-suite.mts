/** Runs the browser tests. A window can miss a key while it is still starting, so a file that fails gets one more try, and is named. */
import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { ROOT } from '../paths.mts'

const REPORT = join(ROOT, '.test-output', 'e2e.json')
const MOST_RETRIED = 3

function run(...args: string[]): void {
  execFileSync(
    process.execPath,
    [join(ROOT, 'node_modules', 'vitest', 'vitest.mjs'), 'run', '--project', 'e2e', ...args],
    { stdio: 'inherit' },
  )
}

export function runBrowserSuite(): void {
  mkdirSync(dirname(REPORT), { recursive: true })
  rmSync(REPORT, { force: true })
  try {
    run('--reporter=default', '--reporter=json', `--outputFile.json=${REPORT}`)
  } catch (error) {
    const { testResults } = JSON.parse(readFileSync(REPORT, 'utf8')) as {
      testResults: { name: string; status: string }[]
    }
    const failed = testResults.filter(({ status }) => status === 'failed').map(({ name }) => relative(ROOT, name))
    if (!failed.length || failed.length > MOST_RETRIED) throw error
    run(...failed)
    console.warn(`Flaky: these passed only on a second try: ${failed.join(', ')}`)
  }
}
