/** The extension's entry. Activation registers stand-ins only; Reins itself loads when one of them is used. */
import type { Context, Plugin } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type { Booted } from '../boot/boot.ts'
import type * as Library from '../boot/library.ts'
import { messageOf } from '../base/errors.ts'
import { registerAssists } from './assist/early.ts'
import { Commands } from './commands.ts'
import { registerPanels } from './panel/early.ts'
import { restoreReview } from './review/early.ts'
import type { EarlyHost } from './service.ts'
import { registerTree } from './tree/early.ts'

/** What other extensions get from `activate`. */
export interface ReinsApi {
  /** The root context, once every row is mounted. */
  context(): Promise<Context>
  /** What a plugin in a patch file gets from `import … from 'reins'`: the classes of the running product. */
  library(): Promise<typeof Library>
  /** Resolves once the plugin runs. Disposing of the result undoes all that it registered. */
  mount(plugin: Plugin, config?: unknown): Promise<{ dispose(): Promise<void> }>
}

let booting: Promise<Booted> | undefined

export function activate(extension: vscode.ExtensionContext): ReinsApi {
  const output = vscode.window.createOutputChannel('Reins', { log: true })
  const start = async (): Promise<Booted> => {
    try {
      const booted = await (await import('./product.ts')).bootProduct(extension, commands, output)
      output.info(`Reins ${booted.ctx.app.version} started. Sessions are kept in ${booted.ctx.app.storageDir}`)
      return booted
    } catch (error) {
      // The next use tries again, so mending the configuration needs no reload.
      booting = undefined
      output.error(messageOf(error))
      throw error
    }
  }
  const product = async (): Promise<Context> => {
    booting ??= start()
    return (await booting).ctx
  }
  const host: EarlyHost = { extension, product }
  const commands: Commands = new Commands(host)
  commands.serve('reins.showLog', () => {
    output.show()
  })
  commands.serve('reins.showConfiguration', async () =>
    (await import('./product.ts')).showConfiguration(extension, output),
  )
  commands.serve('reins.editConfiguration', async () => (await import('./product.ts')).editConfiguration(extension))
  extension.subscriptions.push(output)
  for (const register of [registerPanels, registerAssists, registerTree, restoreReview]) register(host)
  return {
    context: product,
    library: () => import('../boot/library.ts'),
    mount: async (plugin, config) => (await import('./config/guests.ts')).mountGuest(await product(), plugin, config),
  }
}

export async function deactivate(): Promise<void> {
  await (await booting)?.dispose()
}
