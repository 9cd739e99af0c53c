/** The providers besides DeepSeek, in the order in which a key makes one the default. Each one's code loads on first use. */
import type { Context } from '@deepseek-ai/cordis'
import { ADAPTER_NEEDS, HttpAdapter } from './adapter.ts'
import type { ProviderSpec, Vendor } from './vendor.ts'

export const name = 'llm-providers'
export const inject = ADAPTER_NEEDS

const variables = (prefix: string): Pick<ProviderSpec, 'credential' | 'urlVariable'> => ({
  credential: `${prefix}_API_KEY`,
  urlVariable: `${prefix}_BASE_URL`,
})

function lazy(load: () => Promise<{ vendor: Vendor }>): ProviderSpec['load'] {
  let loading: Promise<Vendor> | undefined
  return () => (loading ??= load().then(({ vendor }) => vendor))
}

const PROVIDERS: ProviderSpec[] = [
  {
    id: 'anthropic',
    label: 'Anthropic',
    ...variables('ANTHROPIC'),
    defaultUrl: 'https://api.anthropic.com',
    defaultModel: 'claude-sonnet-5-5',
    load: lazy(() => import('./anthropic.ts')),
  },
  {
    id: 'openai',
    label: 'OpenAI',
    ...variables('OPENAI'),
    defaultUrl: 'https://api.openai.com/v1',
    defaultModel: 'gpt-6-sol',
    load: lazy(() => import('./openai.ts')),
  },
  {
    id: 'google',
    label: 'Google Gemini',
    ...variables('GEMINI'),
    defaultUrl: 'https://generativelanguage.googleapis.com',
    defaultModel: 'gemini-3.8-flash',
    load: lazy(() => import('./google.ts')),
  },
  {
    id: 'openai-compatible',
    label: 'OpenAI-compatible server',
    ...variables('OPENAI_COMPATIBLE'),
    modelVariable: 'OPENAI_COMPATIBLE_MODEL',
    selfHosted: true,
    load: lazy(() => import('./compatible.ts')),
  },
  {
    id: 'openrouter',
    label: 'OpenRouter',
    ...variables('OPENROUTER'),
    defaultUrl: 'https://openrouter.ai/api/v1',
    defaultModel: 'deepseek/deepseek-v4-flash',
    load: lazy(() => import('./openrouter.ts')),
  },
  {
    id: 'ollama',
    label: 'Ollama',
    credential: 'OLLAMA_API_KEY',
    urlVariable: 'OLLAMA_HOST',
    defaultUrl: 'http://127.0.0.1:11434',
    selfHosted: true,
    load: lazy(() => import('../local/ollama.ts')),
  },
  {
    id: 'lmstudio',
    label: 'LM Studio',
    ...variables('LMSTUDIO'),
    defaultUrl: 'http://127.0.0.1:1234',
    selfHosted: true,
    load: lazy(() => import('../local/lmstudio.ts')),
  },
]

export function apply(ctx: Context): void {
  ctx.llm.registerAdapter(new HttpAdapter(ctx, PROVIDERS))
}
