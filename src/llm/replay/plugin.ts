/** The `replay` provider: a model that plays a script. The model name is the script's path, or `demo`. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import type {} from '../service.ts'

export const name = 'llm-replay'
export const inject = ['app', 'llm']

export function apply(ctx: Context): void {
  const { app } = ctx
  ctx.llm.registerAdapter({
    providers: [{ id: 'replay', label: 'Scripted replay', defaultModel: 'demo' }],
    listModels: () => Promise.resolve([{ id: 'demo', label: 'Scripted demo', inputs: ['text'] }]),
    async *stream(request) {
      const { loadScript, play } = await import('./player.ts')
      yield* play(await loadScript(request.model, app), request)
    },
  })
}
