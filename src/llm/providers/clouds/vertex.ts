/** Google Cloud's Vertex AI, which serves Gemini and Claude, each in its vendor's own format. */
import { AnthropicLanguageModel } from '@ai-sdk/anthropic/internal'
import { GoogleLanguageModel } from '@ai-sdk/google/internal'
import { codeOf, FailureError } from '../../../base/errors.ts'
import { newId } from '../../../session/messages.ts'
import { fetchJson, type Endpoint } from '../../http/client.ts'
import { SdkPrompt } from '../../sdk/prompt.ts'
import type { SdkFormat } from '../../sdk/stream.ts'
import { claudeFormat, describeClaude, streamClaude } from '../anthropic.ts'
import { geminiFormat, NOT_FOR_CHAT, streamGemini, vendor as google } from '../google.ts'
import { checkRegion, type Account, type CloudAccess, type ListedModel, type Vendor } from '../vendor.ts'

const SCOPE = 'https://www.googleapis.com/auth/cloud-platform'
/** Counting tokens is free, and needs the project, the API and the permission that a request does. */
const COUNT_TOKENS = '/publishers/google/models/gemini-3.8-flash:countTokens'

const gemini: SdkFormat = {
  ...geminiFormat,
  model: ({ baseURL, fetch }, id) =>
    new GoogleLanguageModel(id, {
      provider: 'google.vertex.chat',
      baseURL: `${baseURL}/publishers/google`,
      fetch,
      generateId: newId,
    }),
}

const claude: SdkFormat = {
  ...claudeFormat,
  model: ({ baseURL, fetch }, id) =>
    new AnthropicLanguageModel(id, {
      provider: 'googleVertex.anthropic.messages',
      baseURL,
      fetch,
      buildRequestUrl: () => `${baseURL}/publishers/anthropic/models/${id}:streamRawPredict`,
      transformRequestBody: body => ({ ...body, model: undefined, anthropic_version: 'vertex-2023-10-16' }),
    }),
}

export const vendor: Vendor<SdkPrompt> = {
  headers: key => ({ 'x-goog-api-key': key }),
  optionalFields: ['block_binding'],
  connect,
  describe: id => (isClaude(id) ? describeClaude(id) : google.describe(id)),
  async checkKey(endpoint, signal) {
    try {
      await fetchJson(endpoint, COUNT_TOKENS, signal, { contents: [{ role: 'user', parts: [{ text: 'Hi' }] }] })
    } catch (error) {
      // A region that serves Claude need not serve this model.
      if (codeOf(error) !== 'HTTP_404') throw error
    }
  },
  list,
  newEncoder: () => new SdkPrompt(),
  stream: (exchange, history) =>
    isClaude(exchange.request.model)
      ? streamClaude(exchange, history, claude)
      : streamGemini(exchange, history, gemini),
}

function isClaude(model: string): boolean {
  return model.startsWith('claude')
}

async function connect(account: Account): Promise<CloudAccess> {
  const { env, key } = account
  const region = checkRegion([account.region, env.GOOGLE_CLOUD_LOCATION, env.CLOUD_ML_REGION].find(Boolean) ?? 'global')
  const named = [account.project, env.GOOGLE_CLOUD_PROJECT, env.ANTHROPIC_VERTEX_PROJECT_ID].find(Boolean)
  const root = `${account.baseUrl?.replace(/\/v1\w*$/, '') ?? `https://${hostOf(region)}`}/v1`
  const addressOf = (project: string): string => `${root}/projects/${encodeURIComponent(project)}/locations/${region}`
  // A key of express mode belongs to a project of its own.
  if (key) return { baseUrl: account.project ? addressOf(account.project) : root }

  const { GoogleAuth } = await import('google-auth-library')
  const auth = new GoogleAuth({ scopes: SCOPE, ...(named && { projectId: named }) })
  const client = await auth.getClient()
  const project = named ?? (await auth.getProjectId().catch(() => client.quotaProjectId))
  if (!project) {
    throw new FailureError({
      code: 'MISSING_CREDENTIAL',
      message: 'No project is set for Vertex AI. Set the provider up, or set GOOGLE_CLOUD_PROJECT.',
    })
  }
  return { baseUrl: addressOf(project), sign: async () => Object.fromEntries(await client.getRequestHeaders()) }
}

function hostOf(region: string): string {
  if (region === 'global') return 'aiplatform.googleapis.com'
  if (region === 'us' || region === 'eu') return `aiplatform.${region}.rep.googleapis.com`
  return `${region}-aiplatform.googleapis.com`
}

/** Model Garden's list belongs to no project, and takes no API key. */
async function list(endpoint: Endpoint, signal: AbortSignal): Promise<ListedModel[]> {
  const [, root, project] = /^(.*)\/v1\/projects\/([^/]+)\//.exec(endpoint.baseUrl) ?? []
  if (endpoint.key || !root) return []
  const headers = { ...endpoint.headers, 'x-goog-user-project': project }
  const garden = { ...endpoint, baseUrl: `${root}/v1beta1/publishers`, headers }
  const pages = await Promise.all(
    ['google', 'anthropic'].map(publisher =>
      fetchJson<{ publisherModels: { name: string }[] }>(garden, `/${publisher}/models?pageSize=300`, signal),
    ),
  )
  return pages
    .flatMap(({ publisherModels = [] }) => publisherModels)
    .map(({ name }) => ({ id: name.replace(/^.*\//, '') }))
    .filter(({ id }) => /^(?:gemini|claude)/.test(id) && !NOT_FOR_CHAT.test(id))
}
