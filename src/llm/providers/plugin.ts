/** The providers besides DeepSeek, in the order in which a key makes one the default. Each one's code loads on first use. */
import type { Context } from '@deepseek-ai/cordis'
import { lazy } from '../../base/lazy.ts'
import { variablePrefix, type ModelSettingsData } from '../settings/service.ts'
import { ADAPTER_NEEDS, HttpAdapter } from './adapter.ts'
import type { ProviderSpec, Vendor } from './vendor.ts'

export const name = 'llm-providers'
export const inject = ADAPTER_NEEDS

const variables = (prefix: string): Pick<ProviderSpec, 'credential' | 'urlVariable'> => ({
  credential: `${prefix}_API_KEY`,
  urlVariable: `${prefix}_BASE_URL`,
})

function loader(load: () => Promise<{ vendor: Vendor }>): ProviderSpec['load'] {
  const vendor = lazy(async () => (await load()).vendor)
  return () => vendor.get()
}

const compatible = loader(() => import('./compatible.ts'))

const PROVIDERS: ProviderSpec[] = [
  {
    id: 'anthropic',
    label: 'Anthropic',
    ...variables('ANTHROPIC'),
    defaultUrl: 'https://api.anthropic.com',
    defaultModel: 'claude-sonnet-5-5',
    load: loader(() => import('./anthropic.ts')),
  },
  {
    id: 'openai',
    label: 'OpenAI',
    ...variables('OPENAI'),
    defaultUrl: 'https://api.openai.com/v1',
    defaultModel: 'gpt-6-sol',
    load: loader(() => import('./openai.ts')),
  },
  {
    id: 'google',
    label: 'Google Gemini',
    ...variables('GEMINI'),
    defaultUrl: 'https://generativelanguage.googleapis.com',
    defaultModel: 'gemini-3.8-flash',
    load: loader(() => import('./google.ts')),
  },
  {
    id: 'openai-compatible',
    label: 'OpenAI-compatible server',
    ...variables('OPENAI_COMPATIBLE'),
    modelVariable: 'OPENAI_COMPATIBLE_MODEL',
    selfHosted: true,
    load: compatible,
  },
  {
    id: 'openrouter',
    label: 'OpenRouter',
    ...variables('OPENROUTER'),
    defaultUrl: 'https://openrouter.ai/api/v1',
    defaultModel: 'deepseek/deepseek-v4-flash',
    load: loader(() => import('./openrouter.ts')),
  },
  {
    id: 'ollama',
    label: 'Ollama',
    credential: 'OLLAMA_API_KEY',
    urlVariable: 'OLLAMA_HOST',
    defaultUrl: 'http://127.0.0.1:11434',
    selfHosted: true,
    load: loader(() => import('../local/ollama.ts')),
  },
  {
    id: 'lmstudio',
    label: 'LM Studio',
    ...variables('LMSTUDIO'),
    defaultUrl: 'http://127.0.0.1:1234',
    selfHosted: true,
    load: loader(() => import('../local/lmstudio.ts')),
  },
]

const CLOUDS: ProviderSpec[] = [
  {
    id: 'azure',
    label: 'Azure OpenAI',
    credential: 'AZURE_OPENAI_API_KEY',
    urlVariable: 'AZURE_OPENAI_ENDPOINT',
    modelVariable: 'AZURE_OPENAI_DEPLOYMENT',
    signInCommand: 'az login',
    accountFields: ['baseUrl'],
    load: loader(() => import('./clouds/azure.ts')),
  },
  {
    id: 'bedrock',
    label: 'Amazon Bedrock',
    credential: 'AWS_BEARER_TOKEN_BEDROCK',
    urlVariable: 'AWS_ENDPOINT_URL_BEDROCK_RUNTIME',
    defaultModel: 'global.anthropic.claude-sonnet-5-5',
    signInCommand: 'aws sso login',
    accountFields: ['region', 'profile'],
    load: loader(() => import('./clouds/bedrock.ts')),
  },
  {
    id: 'vertex',
    label: 'Vertex AI',
    credential: 'GOOGLE_CLOUD_API_KEY',
    urlVariable: 'GOOGLE_VERTEX_BASE_URL',
    defaultModel: 'gemini-3.8-flash',
    signInCommand: 'gcloud auth application-default login',
    accountFields: ['project', 'region'],
    load: loader(() => import('./clouds/vertex.ts')),
  },
]

/** A server that speaks Chat Completions. */
function server(id: string, label: string, defaultUrl: string, more?: Partial<ProviderSpec>): ProviderSpec {
  return { id, label, defaultUrl, ...variables(variablePrefix(id)), load: compatible, ...more }
}

const PRESETS: ProviderSpec[] = [
  server('cerebras', 'Cerebras', 'https://api.cerebras.ai/v1'),
  server('dashscope', 'Alibaba Model Studio', 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1'),
  server('fireworks', 'Fireworks AI', 'https://api.fireworks.ai/inference/v1'),
  server('groq', 'Groq', 'https://api.groq.com/openai/v1'),
  server('mistral', 'Mistral', 'https://api.mistral.ai/v1'),
  server('moonshot', 'Moonshot AI', 'https://api.moonshot.ai/v1'),
  server('together', 'Together AI', 'https://api.together.ai/v1'),
  server('xai', 'xAI', 'https://api.x.ai/v1'),
  server('zai', 'Z.ai', 'https://api.z.ai/api/paas/v4'),
  server('llamacpp', 'llama.cpp', 'http://127.0.0.1:8080/v1', { selfHosted: true }),
  server('vllm', 'vLLM', 'http://127.0.0.1:8000/v1', { selfHosted: true }),
]

function namedServers({ providers = {} }: ModelSettingsData): ProviderSpec[] {
  return Object.entries(providers).flatMap(([id, { baseUrl, keyVariable }]) =>
    baseUrl ? [server(id, id, baseUrl, { selfHosted: true, ...(keyVariable && { credential: keyVariable }) })] : [],
  )
}

export function apply(ctx: Context): void {
  const settings = ctx.modelSettings
  // A plugin may provide one of these names itself.
  const fallbackProviders = (): ProviderSpec[] => [...CLOUDS, ...PRESETS, ...namedServers(settings.last)]
  ctx.llm.registerAdapter(new HttpAdapter(ctx, PROVIDERS, { fallbackProviders }))
}
