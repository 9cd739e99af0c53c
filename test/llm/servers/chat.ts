/** Chat Completions, as DeepSeek and the compatible servers speak it. */
import { KEY, undocumented, words, type Dialect } from './dialect.ts'

const DEFINITION =
  "OpenAI's API definition, https://github.com/openai/openai-openapi, as it stands in the types of its openai package"
const THINKING = 'https://api-docs.deepseek.com/guides/thinking_mode'
const REASONING = 'https://openrouter.ai/docs/use-cases/reasoning-tokens'
const UNDOCUMENTED = undocumented('OpenAI')

export const chunk = (delta: object, finish: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason: finish }],
})

function checkChat({ messages, tools = [] }, { require }) {
  let open: string[] = []
  for (const message of [...messages, { role: 'user', content: 'the end' }]) {
    if (message.role === 'tool') {
      require(open.includes(
        message.tool_call_id,
      ), 'A tool message must answer a preceding message with tool_calls', DEFINITION)
      require(typeof message.content === 'string', 'The content of a tool message must be a string', DEFINITION)
      open = open.filter(id => id !== message.tool_call_id)
      continue
    }
    require(!open.length, 'An assistant message with tool_calls must be followed by tool messages responding to each tool_call_id', UNDOCUMENTED)
    open = message.tool_calls?.map(({ id }) => id) ?? []
    for (const { function: call } of message.tool_calls ?? []) {
      require(/^[\w-]{1,64}$/.test(call.name), 'Invalid function name', DEFINITION)
      require(/^\s*\{.*\}\s*$/s.test(call.arguments) &&
        JSON.parse(
          call.arguments,
        ), 'Arguments must be a JSON object', "not a rule of OpenAI's: servers that fill a template with them need it")
    }
  }
  for (const { function: tool } of tools)
    require(/^[\w-]{1,64}$/.test(tool.name) && tool.parameters.type === 'object', 'Invalid function', DEFINITION)
}

export function chat(provider: string, prefix: string, field: string): Dialect {
  return {
    provider,
    model: 'vendor/model-1',
    env: origin => ({ [`${prefix}_API_KEY`]: KEY, [`${prefix}_BASE_URL`]: `${origin}/v1` }),
    path: /^\/v1\/chat\/completions$/,
    keyOf: headers => headers.authorization?.replace('Bearer ', ''),
    other: path => (path === '/v1/models' ? { data: [{ id: 'vendor/model-1', max_model_len: 200_000 }] } : undefined),
    check: checkChat,
    events: ({ reply: { reasoning, text, calls = [], capped }, id }) => [
      [
        chunk({ role: 'assistant', content: '' }),
        ...words(reasoning).map(word => chunk({ [field]: word })),
        ...words(text).map(content => chunk({ content })),
        ...calls.flatMap(([name, args], index) => [
          chunk({
            tool_calls: [{ index, id: `call_${id}${index}`, type: 'function', function: { name, arguments: '' } }],
          }),
          chunk({ tool_calls: [{ index, function: { arguments: JSON.stringify(args) } }] }),
        ]),
      ],
      [
        chunk({}, capped ? 'length' : calls.length ? 'tool_calls' : 'stop'),
        {
          choices: [],
          usage: {
            prompt_tokens: 100,
            completion_tokens: 7,
            total_tokens: 107,
            prompt_tokens_details: { cached_tokens: 60 },
          },
        },
        '[DONE]',
      ],
    ],
    prompt: ({ tools, messages }) => [tools, ...messages],
    errors: {
      key: [401, { error: { message: 'Authentication failed' } }],
      overflow: [
        400,
        {
          error: {
            message: "This model's maximum context length is 131072 tokens. However, you requested 131078 tokens.",
          },
        },
      ],
      busy: [429, { error: { message: 'Rate limit reached' } }],
      inStream: { error: { code: 502, message: 'Overloaded' } },
    },
  }
}

export const compatible = chat('openai-compatible', 'OPENAI_COMPATIBLE', 'reasoning_content')

export const deepseek: Dialect = {
  ...chat('deepseek-official', 'DEEPSEEK', 'reasoning_content'),
  model: 'deepseek-v4-flash-vision-exp',
  other: () => ({ data: [{ id: 'deepseek-v4-flash-vision-exp' }] }),
  check(body, checks) {
    checkChat(body, checks)
    const withCalls = body.thinking.type === 'enabled' ? body.messages.filter(message => message.tool_calls) : []
    checks.require(
      withCalls.every(message => typeof message.reasoning_content === 'string'),
      'The reasoning_content must be passed back to the API',
      THINKING,
    )
  },
}

const router = chat('openrouter', 'OPENROUTER', 'reasoning')
const overrides = [
  { min_prompt_tokens: 100_000, prompt: '0.000006' },
  { min_prompt_tokens: 1, utc_start: 100, utc_end: 400, prompt: '0' },
]
const pricing = { prompt: '0.000003', completion: '0.000015', overrides }
export const openrouter: Dialect = {
  ...router,
  model: 'anthropic/model-1',
  other: path =>
    path === '/v1/key'
      ? { data: {} }
      : {
          data: [
            { id: 'anthropic/model-1', context_length: 200_000, supported_parameters: ['tools', 'reasoning'], pricing },
            { id: 'vendor/no-tools', supported_parameters: [] },
          ],
        },
  check(body, checks) {
    checkChat(body, checks)
    const details = body.messages.flatMap(message => message.reasoning_details ?? [])
    checks.require(
      details.every(({ signature, text }) => checks.signed(signature, text)),
      'Invalid signature in thinking block',
      REASONING,
    )
  },
  events(turn) {
    const { reasoning } = turn.reply
    const [content, ending] = router.events(turn)
    const details = reasoning
      ? [...words(reasoning).map(text => ({ text })), { text: '', signature: turn.sign(reasoning) }]
      : []
    return [
      [
        ...details.map(detail => chunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...detail }] })),
        ...content,
      ],
      ending,
    ]
  },
}

/** It gives a model far less context than it was trained for, and only once it is loaded. */
export function lmstudio(context = 64_000): Dialect {
  let loaded = false
  return {
    ...chat('lmstudio', 'LMSTUDIO', 'reasoning_content'),
    other(path) {
      if (path === '/v1/models') return { data: [{ id: 'vendor/model-1', owned_by: 'organization_owner' }] }
      loaded ||= path === '/api/v1/models/load'
      const instances = loaded ? [{ id: 'vendor/model-1', config: { context_length: context } }] : []
      const llm = {
        type: 'llm',
        key: 'vendor/model-1',
        max_context_length: 262_144,
        loaded_instances: instances,
        capabilities: { vision: true },
      }
      return { models: [llm, { type: 'embedding', key: 'embedder' }] }
    },
  }
}
