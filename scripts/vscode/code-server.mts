/** Installs and starts code-server, a real VS Code that is used through a browser. */
import { execSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { rgPath } from '@vscode/ripgrep'
import { CACHE } from '../paths.mts'

const VERSION = '4.117.0'
/** code-server runs only on the Node of its VS Code, and so does the extension inside it. */
const NODE_VERSION = '22.24.0'
const ENTRY = join('out', 'node', 'entry.js')
const START_TIMEOUT_MS = 90_000
const QUIET_FLAGS = [
  '--disable-telemetry',
  '--disable-update-check',
  '--disable-getting-started-override',
  '--disable-proxy',
  '--ignore-last-opened',
]
const CLEAN_WINDOW = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.tips.enabled': false,
  // As on the desktop; in a browser VS Code saves by itself.
  'files.autoSave': 'off',
  'chat.disableAIFeatures': true,
  'typescript.disableAutomaticTypeAcquisition': true,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'extensions.autoCheckUpdates': false,
  'git.openRepositoryInParentFolders': 'never',
}

export interface CodeServerOptions {
  /** A scratch folder for the server's own data. */
  readonly dir: string
  readonly extensionsDir: string
  readonly env: Readonly<Record<string, string | undefined>>
  readonly settings?: object | undefined
  readonly password?: string
  /** Leaves workspace trust on, so that folders open untrusted. */
  readonly trust?: boolean | undefined
}

export interface CodeServer {
  readonly origin: string
  stop(): Promise<void>
}

/** Installs a package from npm into a folder of the cache, unless it is there, and gives that folder. */
function installed(name: string, version: string, complete: (staging: string) => void): string {
  const home = join(CACHE, `${name}-${version}`)
  if (existsSync(home)) return home
  console.error(`Installing ${name} ${version} in ${home}`)
  const staging = `${home}.${process.pid}`
  try {
    mkdirSync(staging, { recursive: true })
    writeFileSync(join(staging, 'package.json'), JSON.stringify({ allowScripts: { node: true } }))
    npm(staging, `install --ignore-scripts ${name}@${version}`)
    complete(staging)
    renameSync(staging, home)
  } finally {
    rmSync(staging, { recursive: true, force: true })
  }
  return home
}

function npm(cwd: string, args: string): void {
  execSync(`npm ${args} --no-audit --no-fund --loglevel=error`, { cwd, stdio: ['ignore', 2, 2] })
}

function node(): string {
  if (process.platform === 'win32')
    throw new Error('code-server does not run on Windows. Install VS Code, or run this under WSL.')
  const home = installed('node', NODE_VERSION, staging => npm(staging, 'rebuild node'))
  return join(home, 'node_modules', 'node', 'bin', 'node')
}

/** The server's entry script. Unless `REINS_CODE_SERVER` names an installed one's folder, the first call installs it from npm, which takes about a minute and 600 MB. */
function entry(): string {
  if (process.env.REINS_CODE_SERVER) return join(process.env.REINS_CODE_SERVER, ENTRY)
  const home = installed('code-server', VERSION, staging => {
    const vscode = join(staging, 'node_modules', 'code-server', 'lib', 'vscode')
    for (const folder of [vscode, join(vscode, 'extensions')])
      npm(folder, 'install --ignore-scripts --omit=dev --legacy-peer-deps')
    cpSync(rgPath, join(vscode, 'node_modules', '@vscode', 'ripgrep', 'bin', 'rg'))
  })
  return join(home, 'node_modules', 'code-server', ENTRY)
}

function launch({ dir, extensionsDir, env }: CodeServerOptions, args: string[]): ReturnType<typeof spawn> {
  const folders = [
    '--config',
    join(dir, 'config.yaml'),
    '--user-data-dir',
    join(dir, 'data'),
    '--extensions-dir',
    extensionsDir,
  ]
  mkdirSync(dir, { recursive: true })
  writeFileSync(join(dir, 'config.yaml'), 'cert: false\n')
  return spawn(node(), [entry(), ...folders, ...args], {
    env: { ...env, EXTENSIONS_GALLERY: '{}', XDG_DATA_HOME: join(dir, 'xdg') },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  })
}

export async function installExtension(options: CodeServerOptions, vsix: string): Promise<void> {
  const child = launch(options, ['--install-extension', vsix])
  let output = ''
  for (const stream of [child.stdout, child.stderr])
    stream?.on('data', data => {
      output += String(data)
    })
  const [code] = (await once(child, 'close')) as [number]
  if (code !== 0) throw new Error(`code-server could not install ${vsix}:\n${output}`)
}

export async function startCodeServer(options: CodeServerOptions): Promise<CodeServer> {
  const { dir, settings, password, trust } = options
  mkdirSync(join(dir, 'data', 'User'), { recursive: true })
  writeFileSync(join(dir, 'data', 'User', 'settings.json'), JSON.stringify({ ...CLEAN_WINDOW, ...settings }))
  const args = [
    '--bind-addr',
    '127.0.0.1:0',
    '--auth',
    password ? 'password' : 'none',
    ...QUIET_FLAGS,
    ...(trust ? [] : ['--disable-workspace-trust']),
  ]
  const child = launch({ ...options, env: { ...options.env, PASSWORD: password } }, args)
  const exited = once(child, 'exit')
  const kill = (): void => {
    try {
      process.kill(-Number(child.pid), 'SIGKILL')
    } catch {
      // It has already gone.
    }
  }
  process.once('exit', kill)
  const stop = async (): Promise<void> => {
    process.off('exit', kill)
    kill()
    await exited
  }
  let output = ''
  const listening = new Promise<string>((resolve, reject) => {
    const fail = (): void => {
      reject(new Error(`code-server did not start:\n${output}`))
    }
    setTimeout(fail, START_TIMEOUT_MS).unref()
    void exited.then(fail)
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on('data', data => {
        output = (output + String(data)).slice(-10_000)
        const origin = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(output)?.[1]
        if (origin) resolve(origin)
      })
    }
  })
  try {
    return { origin: await listening, stop }
  } catch (error) {
    await stop()
    throw error
  }
}
