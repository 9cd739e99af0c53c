/** Azure OpenAI, through its v1 Responses API. A model is named by its deployment. */
import { codeOf, FailureError } from '../../../base/errors.ts'
import { fetchJson, type Endpoint, type Signer } from '../../http/client.ts'
import type { SdkPrompt } from '../../sdk/prompt.ts'
import { streamResponses, vendor as openai } from '../openai.ts'
import type { Account, ListedModel, Vendor } from '../vendor.ts'

/** The later versions of this API list only the models that could be deployed. */
const DEPLOYMENTS = '/deployments?api-version=2023-03-15-preview'
const OPENAI_NAME = /^(?:gpt-|o\d)/
const EFFORTS = ['low', 'medium', 'high']

export const vendor: Vendor<SdkPrompt> = {
  ...openai,
  headers: key => ({ 'api-key': key }),
  async connect(account) {
    const baseUrl = `${resourceOf(account)}/openai/v1`
    return account.key ? { baseUrl } : { baseUrl, sign: await entraSigner(account, baseUrl) }
  },
  describe: id => (OPENAI_NAME.test(id) ? openai.describe(id) : { id, efforts: EFFORTS, inputs: ['text', 'image'] }),
  checkKey: (endpoint, signal) => fetchJson(endpoint, '/models', signal),
  list,
  async inspect(endpoint, deployment, signal) {
    const found = (await list(endpoint, signal)).find(({ id }) => id === deployment)
    return found?.efforts?.length ? { ...found, api: 'reasoning' } : found
  },
  // The SDK knows a reasoning model by its name, which a deployment need not have.
  stream: (exchange, history) => streamResponses(exchange, history, Boolean(exchange.request.reasoningEffort)),
  apis: {
    reasoning: { ...openai, stream: (exchange, history: SdkPrompt) => streamResponses(exchange, history, true) },
  },
}

/** Takes the resource's name, its endpoint, or the whole address of a deployment that the portal shows. */
function resourceOf({ baseUrl = '' }: Account): string {
  if (/^[\w-]+$/.test(baseUrl)) return `https://${baseUrl}.openai.azure.com`
  if (baseUrl) return baseUrl.replace(/(?<!\/)\/openai(?:[/?].*)?$/, '')
  throw new FailureError({
    code: 'MISSING_CREDENTIAL',
    message: 'No endpoint is set for Azure OpenAI. Set the provider up, or set AZURE_OPENAI_ENDPOINT.',
  })
}

async function entraSigner({ env }: Account, baseUrl: string): Promise<Signer> {
  const given = env.AZURE_OPENAI_AD_TOKEN?.trim()
  if (given) return async () => ({ authorization: `Bearer ${given}` })
  const { DefaultAzureCredential, getBearerTokenProvider } = await import('@azure/identity')
  const domain = /\.azure\.(us|cn)\//.exec(baseUrl)?.[1] ?? 'com'
  const token = getBearerTokenProvider(
    new DefaultAzureCredential(),
    `https://cognitiveservices.azure.${domain}/.default`,
  )
  return async () => ({ authorization: `Bearer ${await token()}` })
}

async function list(endpoint: Endpoint, signal: AbortSignal): Promise<ListedModel[]> {
  const unversioned = { ...endpoint, baseUrl: endpoint.baseUrl.replace(/\/v1$/, '') }
  try {
    const { data = [] } = await fetchJson<{ data: { id: string; model: string }[] }>(unversioned, DEPLOYMENTS, signal)
    return data.map(({ id, model }) => ({ ...openai.describe(model), id, label: id }))
  } catch (error) {
    // Microsoft has retired that version, so a resource need not answer it.
    if (['HTTP_404', 'HTTP_410', 'INVALID_REQUEST'].includes(codeOf(error) ?? '')) return []
    throw error
  }
}
