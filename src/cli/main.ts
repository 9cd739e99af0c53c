/** Chooses the profile that the command line asks for, boots it, and runs its front end. */
import { realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join, resolve } from 'node:path'
import { bundle as base } from 'reins:bundle/base'
import { bundle as headless } from 'reins:bundle/headless'
import { optionalBundles, version } from 'reins:bundles'
import { boot, compose, type BootOptions, type LogLevel } from '../boot/boot.ts'
import { abbreviateHome, resolveHome } from '../boot/home.ts'
import { bundleNames, createProfile, loadBundles } from '../boot/profile.ts'
import { composeRows, isRelative } from '../boot/rows.ts'
import { ConfigError, type App } from '../boot/service.ts'
import { messageOf } from '../base/errors.ts'
import { HELP } from './help.ts'
import { parseLauncherArgs } from './launcher-args.ts'
import { rowsForSessions } from './sessions/rows.ts'

const LOADED = { base, headless }

/** `onServed` hears when a front end has run to a good end, and which one. */
export async function main(argv: readonly string[], onServed: (frontEnd: string) => void): Promise<void> {
  process.exitCode = await run(argv, onServed).catch((error: unknown) => {
    process.stderr.write(`reins: ${describe(error)}\n`)
    return 1
  })
}

async function run(argv: readonly string[], onServed: (frontEnd: string) => void): Promise<number> {
  const { action, patchFiles, rest, ...args } = parseLauncherArgs(argv)
  // A first word such as `sessions` is a command if a bundle serves it, and otherwise the start of a task.
  const named = `command-${rest[0] ?? ''}`
  const command = Object.hasOwn(optionalBundles, named) ? named : undefined
  if (command) rest.shift()
  if (action === 'version') return print(`${version}\n`)
  if (action === 'help' && command !== 'command-sessions') return print(HELP)
  if (action === 'help') rest.unshift('--help')
  const app = describeApp(args.profile ?? 'headless')
  const readOptions = async (): Promise<BootOptions> => {
    const names = [...bundleNames(app, LOADED), ...args.bundles.map(name => (isRelative(name) ? resolve(name) : name))]
    const bundles = await loadBundles(
      app,
      command ? names.map(name => (name === 'headless' ? command : name)) : names,
      LOADED,
    )
    const select: BootOptions['select'] =
      command === 'command-sessions' ? rows => rowsForSessions(rows, rest) : undefined
    return {
      app,
      bundles,
      select,
      library: [base, headless],
      patchFiles,
      services: { cmdlineArgs: Object.freeze(rest) },
      log,
    }
  }
  const options = await readOptions()
  if (action === 'dump-config' || action === 'dump-default-config') {
    const layers = options.bundles.map(({ layer }) => layer)
    const rows = action === 'dump-config' ? await compose(options) : composeRows(layers, () => undefined)
    return print((await import('../boot/patch-file.ts')).dumpRows(rows, app.home))
  }

  const product = await boot(options)
  try {
    const frontEnd = product.ctx.get('frontEnd')
    if (!frontEnd)
      throw new ConfigError(
        `The profile "${app.profile}" has no row that provides frontEnd, so there is nothing to run. To add a bundle to a profile, use --bundle.`,
      )
    // One task is over before an edit could take effect. Any other front end keeps running.
    if (!command && !options.bundles.includes(headless)) {
      const { watchConfiguration } = await import('../boot/reload.ts')
      watchConfiguration(product, options, readOptions, {
        reloaded: ids => {
          log('info', `The configuration was reloaded: ${ids.join(', ')}`)
        },
        failed: error => {
          log('error', `The earlier configuration stays in force. ${describe(error)}`)
        },
      })
    }
    const code = await frontEnd.run()
    if (!command) createProfile(app)
    if (!code) onServed(command ?? app.profile)
    return code
  } finally {
    await product.dispose(async failure =>
      (await import('./unsaved.ts')).waitToSave(product.ctx.get('sessions'), failure),
    )
  }
}

function describe(error: unknown): string {
  return error instanceof ConfigError ? abbreviateHome(error.message, resolveHome(process.env)) : messageOf(error)
}

function log(level: LogLevel, text: string): void {
  if (level === 'error' || level === 'warn' || process.env.REINS_DEBUG) process.stderr.write(`reins: ${text}\n`)
}

function describeApp(profile: string): App {
  const home = resolveHome(process.env)
  const roots = [realpathSync('.')]
  const installDir = dirname(__dirname)
  return {
    version,
    profile,
    home,
    installDir,
    storageDir: home,
    env: process.env,
    roots: () => roots,
    trusted: () => true,
    get programDirs() {
      return (
        createRequire(__filename)
          .resolve.paths('@vscode/ripgrep')
          ?.map(folder => join(folder, `@vscode/ripgrep-${process.platform}-${process.arch}`, 'bin')) ?? []
      )
    },
  }
}

function print(text: string): number {
  process.stdout.write(text)
  return 0
}
