/** Runs a module inside a real extension host: desktop VS Code where it can be had, else code-server. */
import { once } from 'node:events'
import { cpSync, existsSync, globSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import { basename, join } from 'node:path'
import { downloadAndUnzipVSCode, runTests } from '@vscode/test-electron'
import { build } from 'esbuild'
import { CACHE, ROOT } from '../../scripts/paths.mts'
import { launchBrowser } from '../../scripts/vscode/browser.mts'
import { startCodeServer } from '../../scripts/vscode/code-server.mts'
import { makeScratch } from './scratch.ts'

export interface HostResult {
  name: string
  ms: number
  error?: string
}
interface HostRun {
  dir: string
  suite: string
  workspace: string
  extensions: string[]
  env: Record<string, string | undefined>
}

/** `files` register their cases with `hostTest`. The workspace has two roots, and the extensions in `test/host/fixtures` are loaded too. */
export async function runInHost(files: string[], moreEnv: Record<string, string> = {}): Promise<HostResult[]> {
  const scratch = makeScratch()
  try {
    const [entry, suite, report, workspace] = ['entry.ts', 'suite.cjs', 'report.json', 'test.code-workspace'].map(
      name => join(scratch.dir, name),
    )
    const harness = join(ROOT, 'test', 'host', 'harness.ts')
    writeFileSync(
      entry,
      [`export { run } from ${JSON.stringify(harness)}`, ...files.map(file => `import ${JSON.stringify(file)}`)].join(
        '\n',
      ),
    )
    await build({
      entryPoints: [entry],
      bundle: true,
      platform: 'node',
      external: ['vscode'],
      outfile: suite,
    })
    const second = makeScratch()
    writeFileSync(
      workspace,
      JSON.stringify({ folders: [{ path: scratch.workspace }, { path: second.workspace, name: 'second' }] }),
    )
    const port = await freePort()
    const env = {
      ...scratch.env,
      DEEPSEEK_BASE_URL: `http://127.0.0.1:${port}/v1`,
      DEEPSEEK_API_KEY: 'test-key',
      ...moreEnv,
      REINS_HOST_PORT: `${port}`,
      REINS_HOST_REPORT: report,
      REINS_HOST_ONLY: process.env.REINS_HOST_ONLY,
    }
    const run = {
      dir: scratch.dir,
      suite,
      workspace,
      env,
      extensions: [ROOT, ...globSync(join(ROOT, 'test', 'host', 'fixtures', '*'))],
    }
    const desktop = await findDesktop()
    console.log(`Extension host: ${desktop ? 'desktop VS Code' : 'code-server'}`)
    await (desktop ? inDesktop(desktop, run) : inCodeServer(run)).finally(second.remove)
    if (!existsSync(report)) throw new Error('The extension host ended before the suite did.')
    return JSON.parse(readFileSync(report, 'utf8'))
  } finally {
    scratch.remove()
  }
}

/** REINS_TEST_HOST may be `desktop` or `code-server`. Desktop VS Code needs a display and a download. */
async function findDesktop() {
  const { REINS_TEST_HOST: wanted, DISPLAY, WAYLAND_DISPLAY } = process.env
  const download = () => downloadAndUnzipVSCode({ cachePath: join(CACHE, 'vscode') })
  if (wanted) return wanted === 'desktop' ? download() : undefined
  return process.platform !== 'linux' || DISPLAY || WAYLAND_DISPLAY ? download().catch(() => undefined) : undefined
}

async function inDesktop(vscodeExecutablePath: string, { dir, suite, workspace, extensions, env }: HostRun) {
  const launchArgs = [
    workspace,
    '--disable-extensions',
    '--disable-workspace-trust',
    `--user-data-dir=${join(dir, 'data')}`,
  ]
  const { HOME: _keepRealHome, ...extensionTestsEnv } = env
  await runTests({
    vscodeExecutablePath,
    extensionDevelopmentPath: extensions,
    extensionTestsPath: suite,
    extensionTestsEnv,
    launchArgs,
  })
}

async function inCodeServer({ dir, suite, workspace, extensions: [product, ...fixtures], env }: HostRun) {
  // A browser window takes only one extension under development, so the fixtures are installed.
  for (const fixture of fixtures) cpSync(fixture, join(dir, 'extensions', basename(fixture)), { recursive: true })
  const [server, browser] = await Promise.all([
    startCodeServer({ dir: join(dir, 'server'), extensionsDir: join(dir, 'extensions'), env }),
    launchBrowser(),
  ])
  try {
    const page = await browser.newPage()
    const remote = (path: string) => `vscode-remote://${new URL(server.origin).host}${path}`
    const payload = JSON.stringify([
      ['extensionDevelopmentPath', remote(product)],
      ['extensionTestsPath', remote(suite)],
    ])
    let finish
    await page.exposeFunction('codeAutomationExit', code => finish(code))
    await page.exposeFunction('codeAutomationLog', () => {})
    // On a busy machine the browser sometimes fails to read the workspace file. The suite then ends before its first case.
    for (let tries = 0; tries < 3 && !existsSync(env.REINS_HOST_REPORT); tries++) {
      const finished = new Promise(resolve => {
        finish = resolve
      })
      await page.goto(`${server.origin}/?${new URLSearchParams({ workspace, payload })}`)
      if (typeof (await Promise.race([finished, once(AbortSignal.timeout(280_000), 'abort')])) !== 'number') break
    }
  } finally {
    await browser.close()
    await server.stop()
  }
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await new Promise(resolve => server.close(resolve))
  return port
}
