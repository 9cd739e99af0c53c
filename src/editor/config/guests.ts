/** Mounts a plugin that another extension brings. */
import type { Context, Plugin } from '@deepseek-ai/cordis'
import { missingServices } from '../../boot/tree.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'

export async function mountGuest(ctx: Context, plugin: Plugin, config: unknown): Promise<{ dispose(): Promise<void> }> {
  const fiber = ctx.plugin(plugin, config)
  try {
    await fiber.await()
    if (!fiber.store) throw new Error(`it needs ${missingServices(fiber).join(', ')}, which no running row provides.`)
  } catch (error) {
    await fiber.dispose()
    throw new ReinsError('PLUGIN_FAILED', `The plugin "${fiber.name}" did not start: ${messageOf(error)}`, {
      cause: error,
    })
  }
  return {
    dispose: async () => {
      await fiber.dispose()
    },
  }
}
