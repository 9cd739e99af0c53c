/** Ollama. The context that it gives a model depends on the machine, and is known only once the model is loaded. */
import { defined } from '../../base/json.ts'
import { FREE } from '../../context/usage/service.ts'
import { tokens, type WireModel } from '../chat/models.ts'
import { chatVendor } from '../chat/vendor.ts'
import { fetchJson, type Endpoint } from '../http/client.ts'
import type { Vendor } from '../providers/vendor.ts'
import { estimatedApi } from './estimated.ts'
import { HOW_TO_RAISE, NEVER_CUT, ollamaChat } from './ollama-chat.ts'
import { serverRoot } from './window.ts'

interface Shown {
  capabilities: string[]
  parameters: string
  model_info: Record<string, unknown>
  remote_host: string
}
interface Models {
  models: { name: string; context_length?: number }[]
}

const DEFAULT_PORT = 11_434
/** Earlier versions ignore `NEVER_CUT`. */
const FIRST_THAT_REFUSES = '0.12.6'

export const GUARDED_API = 'ollama-v1'
const guarded = estimatedApi(HOW_TO_RAISE)

/** Whether an entry of `/v1/models` is Ollama's: every name has a tag, and its owner is its namespace. */
export function lists({ id, owned_by: owner = '' }: WireModel): boolean {
  return id.includes(':') && owner === (id.split('/').at(-2) ?? 'library')
}

export const vendor: Vendor = {
  ...chatVendor,
  ...guarded,
  apis: { [GUARDED_API]: guarded, ollama: ollamaChat },
  chatPath: '/api/chat',
  baseUrl(address) {
    // OLLAMA_HOST is also the address that the server listens on, so it may be just `0.0.0.0` or `:8080`.
    const [, host = '', port = `:${DEFAULT_PORT}`, path = ''] = /^(\[.*\]|[^:/]*)(:\d+)?(\/.*)?$/.exec(address) ?? []
    const url = address.includes('://') ? address : `http://${host || '127.0.0.1'}${port}${path}`
    return serverRoot(url.replace('//0.0.0.0', '//127.0.0.1'))
  },
  list: async (endpoint, signal) =>
    (await fetchJson<Models>(endpoint, '/api/tags', signal)).models?.map(({ name }) => ({ id: name })) ?? [],
  async inspect(endpoint, model, signal) {
    const shown = await fetchJson<Shown>(endpoint, '/api/show', signal, { model })
    const { capabilities, parameters = '', model_info: facts = {}, remote_host: remote } = shown
    const hosted = Boolean(remote) || new URL(endpoint.baseUrl).hostname === 'ollama.com'
    const trained = tokens(Object.entries(facts).find(([name]) => name.endsWith('.context_length'))?.[1])
    const configured = tokens(Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]))
    const { version = '' } = await fetchJson<{ version: string }>(endpoint, '/api/version', signal).catch(() => ({
      version: '',
    }))
    return defined({
      api: version.localeCompare(FIRST_THAT_REFUSES, 'en', { numeric: true }) >= 0 ? 'ollama' : undefined,
      contextWindow: hosted
        ? trained
        : ((await loadedContext(endpoint, model, signal)) ?? (configured && Math.min(configured, trained ?? Infinity))),
      inputs: capabilities?.includes('vision') === false ? ['text' as const] : undefined,
      efforts: capabilities?.includes('thinking') === false ? [] : undefined,
      price: hosted ? undefined : FREE,
    })
  },
}

/** A request with no prompt loads the model as the chat request will, even if another client has it loaded with another size. */
async function loadedContext(endpoint: Endpoint, model: string, signal: AbortSignal): Promise<number | undefined> {
  await fetchJson(endpoint, '/api/generate', signal, { model, stream: false, ...NEVER_CUT }).catch(() => undefined)
  const { models } = await fetchJson<Models>(endpoint, '/api/ps', signal).catch((): Partial<Models> => ({}))
  signal.throwIfAborted()
  const names = [model, `${model}:latest`].map(name => name.toLowerCase())
  return tokens(models?.find(({ name }) => names.includes(name.toLowerCase()))?.context_length)
}
