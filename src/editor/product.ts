/** Boots the `vscode` profile in the extension host. */
import { join } from 'node:path'
import { bundle as base } from 'reins:bundle/base'
import { bundle as editorBundle } from 'reins:bundle/vscode'
import { version } from 'reins:bundles'
import * as vscode from 'vscode'
import { boot, compose, type Booted, type BootOptions } from '../boot/boot.ts'
import { resolveHome } from '../boot/home.ts'
import { bundleNames, createProfile, loadBundles, userPatchFiles } from '../boot/profile.ts'
import { watchConfiguration } from '../boot/reload.ts'
import type { App } from '../boot/service.ts'
import type { Commands } from './commands.ts'
import { openPatchFile, showRows } from './config/documents.ts'
import { ConfigProblems } from './config/problems.ts'
import type { Editor } from './service.ts'

const LOADED = { base, vscode: editorBundle }

let problems: ConfigProblems | undefined

export async function bootProduct(
  extension: vscode.ExtensionContext,
  commands: Commands,
  output: vscode.LogOutputChannel,
): Promise<Booted> {
  const editor: Editor = {
    extension,
    command: (ctx, id, handler) => {
      ctx.effect(() => commands.serve(id, handler))
    },
    own: (ctx, ...items) => {
      ctx.effect(() => () => {
        for (const item of items) item.dispose()
      })
    },
  }
  const app = describeApp(extension)
  problems ??= new ConfigProblems(extension, output, app.home)
  try {
    const options = { ...(await readOptions(app, output)), services: { editor, cmdlineArgs: Object.freeze([]) } }
    const booted = await boot(options)
    problems.clear()
    createProfile(app)
    watchConfiguration(booted, options, () => readOptions(app, output), problems)
    return booted
  } catch (error) {
    problems.mark(error)
    throw error
  }
}

/** Needs no boot, so that it also helps with a configuration that does not start. */
export async function showConfiguration(
  extension: vscode.ExtensionContext,
  output: vscode.LogOutputChannel,
): Promise<void> {
  const app = describeApp(extension)
  const rows = await compose(await readOptions(app, output))
  await showRows(extension, (await import('../boot/patch-file.ts')).dumpRows(rows, app.home))
}

export function editConfiguration(extension: vscode.ExtensionContext): Promise<void> {
  return openPatchFile(...userPatchFiles(describeApp(extension)))
}

async function readOptions(app: App, output: vscode.LogOutputChannel): Promise<BootOptions> {
  return {
    app,
    bundles: await loadBundles(app, bundleNames(app, LOADED), LOADED),
    library: [base, editorBundle],
    log: (level, text) => {
      output[level](text)
    },
  }
}

function describeApp(extension: vscode.ExtensionContext): App {
  const home = resolveHome(process.env, vscode.workspace.getConfiguration('reins').get('home'))
  const ripgrep = [join('ripgrep', 'bin'), join('ripgrep-universal', 'bin', `${process.platform}-${process.arch}`)]
  return {
    version,
    profile: 'vscode',
    home,
    storageDir: extension.storageUri?.fsPath ?? home,
    installDir: extension.extensionPath,
    env: process.env,
    programDirs: ['node_modules', 'node_modules.asar.unpacked'].flatMap(modules =>
      ripgrep.map(folder => join(vscode.env.appRoot, modules, '@vscode', folder)),
    ),
    roots: () =>
      vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === 'file').map(({ uri }) => uri.fsPath) ?? [],
    trusted: () => vscode.workspace.isTrusted,
  }
}
