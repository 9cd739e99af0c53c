/** LM Studio. A model's context is that of its loaded instance, which is often far below what it was trained for. */
import { defined } from '../../base/json.ts'
import { FREE } from '../../context/usage/service.ts'
import { tokens, type WireModel as ChatModel } from '../chat/models.ts'
import { chatVendor } from '../chat/vendor.ts'
import { fetchJson, type Endpoint } from '../http/client.ts'
import type { ListedModel, Vendor } from '../providers/vendor.ts'
import { estimatedApi } from './estimated.ts'
import { serverRoot } from './window.ts'

interface WireModel {
  type: string
  key: string
  display_name?: string
  loaded_instances?: { config?: { context_length?: number } }[]
  capabilities?: { vision?: boolean }
}

export const GUARDED_API = 'lmstudio'
const guarded = estimatedApi('Load the model again in LM Studio with a larger context length.')

/** Whether an entry of `/v1/models` is LM Studio's. */
export function lists({ owned_by: owner }: ChatModel): boolean {
  return owner === 'organization_owner'
}

export const vendor: Vendor = {
  ...chatVendor,
  ...guarded,
  apis: { [GUARDED_API]: guarded },
  baseUrl: serverRoot,
  chatPath: '/v1/chat/completions',
  list,
  async inspect(endpoint, model, signal) {
    const find = async (): Promise<ListedModel | undefined> =>
      (await list(endpoint, signal)).find(({ id }) => id === model)
    const listed = await find()
    if (!listed || listed.contextWindow) return listed
    await fetchJson(endpoint, '/api/v1/models/load', signal, { model })
    return find()
  },
}

async function list(endpoint: Endpoint, signal: AbortSignal): Promise<ListedModel[]> {
  const { models = [] } = await fetchJson<{ models: WireModel[] }>(endpoint, '/api/v1/models', signal)
  return models
    .filter(({ type }) => type === 'llm')
    .map(model =>
      defined({
        id: model.key,
        label: model.display_name,
        contextWindow: tokens(model.loaded_instances?.[0]?.config?.context_length),
        inputs: model.capabilities?.vision ? undefined : ['text' as const],
        price: FREE,
      }),
    )
}
