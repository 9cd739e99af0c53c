/** Amazon Bedrock, through its Converse API, which serves every vendor's models there. */
import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock'
import { loadSharedConfigFiles } from '@smithy/core/config'
import { AwsV4Signer } from 'aws4fetch'
import entries from 'reins:catalogue/aws'
import { defined, type JsonObject } from '../../../base/json.ts'
import { catalogueOf } from '../../catalogue/lookup.ts'
import { fetchJson, type Endpoint, type Signer } from '../../http/client.ts'
import { SdkPrompt } from '../../sdk/prompt.ts'
import { sdkTools, streamSdk, type SdkFormat } from '../../sdk/stream.ts'
import { claudeOptions, describeClaude } from '../anthropic.ts'
import { checkRegion, type Account, type Exchange, type ListedModel, type Vendor } from '../vendor.ts'

interface Profiles {
  inferenceProfileSummaries: { inferenceProfileId: string; inferenceProfileName: string }[]
}
interface Models {
  modelSummaries: { modelId: string; modelName: string; responseStreamingSupported?: boolean }[]
}

const catalogue = catalogueOf(entries)
const DEFAULT_REGION = 'us-east-1'
const CACHE_MARKER = { amazonBedrock: { cachePoint: { type: 'default' } } }
/** The other models refuse a request that has a cache point. */
const CACHES = /claude-(?!3-(?:haiku|sonnet|opus|5-sonnet))|amazon\.nova/
const NOT_FOR_CHAT = /embed|rerank|stability\.|twelvelabs\./

const format: SdkFormat = { model: (settings, id) => createAmazonBedrock(settings)(id), tools: sdkTools() }

export const vendor: Vendor<SdkPrompt> = {
  optionalFields: ['caching'],
  async connect(account) {
    const region = checkRegion(await regionOf(account))
    const baseUrl = account.baseUrl ?? `https://bedrock-runtime.${region}.amazonaws.com`
    return account.key ? { baseUrl } : { baseUrl, sign: await awsSigner(account, region) }
  },
  describe(id) {
    if (!id.includes('claude')) return { id, ...catalogue(id), efforts: [], inputs: ['text', 'image'] }
    return { ...describeClaude(id), ...catalogue(id) }
  },
  list,
  newEncoder: () => new SdkPrompt(),
  stream(exchange, history) {
    const { model, purpose } = exchange.request
    const cached = CACHES.test(model) && purpose !== 'session-title' && !exchange.refused.has('caching')
    return streamSdk(exchange, history, format, {
      providerOptions: { amazonBedrock: model.includes('claude') ? claudeFields(exchange) : {} },
      ...(cached && { cacheMarker: CACHE_MARKER }),
    })
  },
}

/** In Anthropic's own words, which Converse passes on. */
function claudeFields(exchange: Exchange): JsonObject {
  const { thinking, effort } = claudeOptions(exchange)
  const { type, budgetTokens, display } = { ...thinking } as Record<string, unknown>
  const fields = {
    thinking: type && defined({ type, budget_tokens: budgetTokens, display }),
    output_config: effort && { effort },
  }
  return { additionalModelRequestFields: defined(fields) as JsonObject }
}

/** In the order of the AWS CLI. */
async function regionOf({ region, profile, env }: Account): Promise<string> {
  const named = [region, env.AWS_REGION, env.AWS_DEFAULT_REGION].find(Boolean)
  if (named) return named
  const { configFile } = await loadSharedConfigFiles({ ignoreCache: true })
  return configFile[profile ?? env.AWS_PROFILE ?? 'default']?.region ?? DEFAULT_REGION
}

async function awsSigner({ profile }: Account, region: string): Promise<Signer> {
  const { defaultProvider } = await import('@aws-sdk/credential-provider-node')
  const credentials = defaultProvider(defined({ profile, ignoreCache: true, parentClientConfig: { region } }))
  return async (url, body) => {
    const request = body ? { method: 'POST', body: Buffer.concat(body) } : { method: 'GET' }
    const signer = new AwsV4Signer({ ...(await credentials()), ...request, url: url.href, region, service: 'bedrock' })
    return Object.fromEntries((await signer.sign()).headers)
  }
}

/** Most newer models can be called only through an inference profile. */
async function list(endpoint: Endpoint, signal: AbortSignal): Promise<ListedModel[]> {
  const control = { ...endpoint, baseUrl: endpoint.baseUrl.replace('//bedrock-runtime', '//bedrock') }
  const [{ inferenceProfileSummaries: profiles = [] }, { modelSummaries: models = [] }] = await Promise.all([
    fetchJson<Profiles>(control, '/inference-profiles?maxResults=1000', signal),
    fetchJson<Models>(control, '/foundation-models?byInferenceType=ON_DEMAND&byOutputModality=TEXT', signal),
  ])
  const streaming = models.filter(model => model.responseStreamingSupported !== false)
  return [
    ...profiles.map(profile => ({ id: profile.inferenceProfileId, label: profile.inferenceProfileName })),
    ...streaming.map(model => ({ id: model.modelId, label: model.modelName })),
  ].filter(({ id }) => !NOT_FOR_CHAT.test(id))
}
