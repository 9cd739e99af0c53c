/** Any server that speaks Chat Completions. Ollama and LM Studio, which would cut a long prompt there, are recognised and treated as their own providers treat them. */
import { codeOf } from '../../base/errors.ts'
import type { ChatHistory } from '../chat/history.ts'
import { fetchChatModels, listChatModels, listedModel } from '../chat/models.ts'
import { chatVendor } from '../chat/vendor.ts'
import { LIST_TIMEOUT_MS, limitedTo } from '../http/client.ts'
import * as lmstudio from '../local/lmstudio.ts'
import * as ollama from '../local/ollama.ts'
import { serverRoot, withinWindow } from '../local/window.ts'
import type { Vendor } from './vendor.ts'

const LOCAL_SERVERS = [ollama, lmstudio]

export const vendor: Vendor<ChatHistory> = {
  ...chatVendor,
  apis: Object.fromEntries(LOCAL_SERVERS.flatMap(server => Object.entries(server.vendor.apis ?? {}))),
  list: listChatModels,
  chatPath: '/chat/completions',
  async inspect(endpoint, model, signal) {
    const models = await fetchChatModels(endpoint, limitedTo(LIST_TIMEOUT_MS, signal))
    const local = models.length ? LOCAL_SERVERS.find(server => models.every(listed => server.lists(listed))) : undefined
    if (!local) return models.filter(({ id }) => id === model).map(listedModel)[0]
    // A proxy may pass on only `/v1`. The context is then unknown, and the guard says so.
    const facts = await local.vendor
      .inspect?.({ ...endpoint, baseUrl: serverRoot(endpoint.baseUrl) }, model, signal)
      .catch((error: unknown) => {
        if (codeOf(error) === 'TRANSPORT') throw error
      })
    return { api: local.GUARDED_API, ...facts }
  },
  stream: (exchange, history) =>
    withinWindow(exchange, chatVendor.stream(exchange, history), 'Start the server with a larger context.'),
}
