/** Anthropic's Messages API. */
import { KEY, undocumented, words, type Dialect } from './dialect.ts'

const TOOLS = 'https://platform.claude.com/docs/en/agents-and-tools/tool-use/handle-tool-calls'
const THINKING = 'https://docs.claude.com/en/docs/build-with-claude/extended-thinking'
const MESSAGES = 'https://platform.claude.com/docs/en/api/messages'
const CACHING = 'https://platform.claude.com/docs/en/build-with-claude/prompt-caching'
const THINKING_OFF = 'https://platform.claude.com/docs/en/build-with-claude/thinking/turn-off/troubleshooting'
const UNDOCUMENTED = undocumented('Anthropic')

const error = (type: string, message: string) => ({ type: 'error', error: { type, message } })

export const anthropic: Dialect = {
  provider: 'anthropic',
  model: 'claude-sonnet-5-5',
  env: origin => ({ ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: origin }),
  path: /^\/v1\/messages$/,
  keyOf: headers => headers['anthropic-version'] && headers['x-api-key'],
  other: () => ({
    data: [{ id: 'claude-sonnet-5-5', display_name: 'Claude Sonnet 5.5', max_input_tokens: 1_000_000 }],
  }),
  check(body, { require, signed }) {
    const { model, messages, thinking = {}, max_tokens: maxTokens } = body
    const of = (message, type: string) => message?.content.filter(block => block.type === type) ?? []
    messages.forEach((message, at) => {
      const asked = of(messages[at - 1], 'tool_use').map(({ id }) => id)
      const results = of(message, 'tool_result')
      require(String(results.map(block => block.tool_use_id)) ===
        String(asked), 'tool_use ids were found without tool_result blocks immediately after', TOOLS)
      require(results.every(
        (block, place) => message.content[place] === block,
      ), 'tool_result blocks must come first', TOOLS)
      require(of(message, 'text').every(({ text }) => text), 'text content blocks must be non-empty', MESSAGES)
      require(message.content.length &&
        of(message, 'text').every(({ text }) => text.trim()), 'A message must hold more than white space', UNDOCUMENTED)
      require(of(message, 'thinking').every(block =>
        signed(block.signature, block.thinking),
      ), 'Invalid signature in thinking block', THINKING)
    })
    const calls = messages.flatMap(message => of(message, 'tool_use'))
    require(!of(messages.at(-1), 'tool_use')
      .length, 'tool_use ids were found without tool_result blocks immediately after', TOOLS)
    require(calls.every(({ id }) => /^[\w-]+$/.test(id)), 'tool_use ids must match the pattern', MESSAGES)
    require(new Set(calls.map(({ id }) => id)).size === calls.length, 'tool_use ids must be unique', UNDOCUMENTED)
    require(calls.every(({ input }) => input?.constructor === Object), 'The input of tool_use must be an object', TOOLS)
    require(thinking.type !== 'enabled' ||
      (thinking.budget_tokens >= 1024 &&
        thinking.budget_tokens < maxTokens), 'The budget must be at least 1024 and below max_tokens', THINKING)
    require(!model.match(/-(5-[5-9]|[6-9])$/) ||
      thinking.type !== 'disabled', '"thinking.type.disabled" is not supported for this model', THINKING_OFF)
    require(!model.match(/-(5-[5-9]|[6-9])$/) ||
      thinking.type !== 'enabled', '"thinking.type.enabled" is not supported for this model', UNDOCUMENTED)
    require(JSON.stringify(body).split('"cache_control"').length <=
      5, 'At most 4 blocks may have cache_control', CACHING)
  },
  events({ reply: { reasoning, text, calls = [], capped }, id, sign }) {
    const blocks = [
      ...(reasoning
        ? [
            [
              { type: 'thinking', thinking: '' },
              ...words(reasoning).map(thinking => ({ type: 'thinking_delta', thinking })),
              { type: 'signature_delta', signature: sign(reasoning) },
            ],
          ]
        : []),
      ...(text ? [[{ type: 'text', text: '' }, ...words(text).map(word => ({ type: 'text_delta', text: word }))]] : []),
      ...calls.map(([name, args], at) => [
        { type: 'tool_use', id: `toolu_${id}${at}`, name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(args) },
      ]),
    ]
    return [
      [
        {
          type: 'message_start',
          message: {
            id: `msg_${id}`,
            role: 'assistant',
            content: [],
            usage: { input_tokens: 40, cache_read_input_tokens: 60, output_tokens: 1 },
          },
        },
        ...blocks.flatMap(([block, ...deltas], index) => [
          { type: 'content_block_start', index, content_block: block },
          ...deltas.map(delta => ({ type: 'content_block_delta', index, delta })),
          { type: 'content_block_stop', index },
        ]),
      ],
      [
        {
          type: 'message_delta',
          delta: { stop_reason: capped ? 'max_tokens' : calls.length ? 'tool_use' : 'end_turn' },
          usage: { output_tokens: 7 },
        },
        { type: 'message_stop' },
      ],
    ]
  },
  prompt: ({ tools, system, messages }) => [
    tools,
    ...system,
    ...messages.flatMap(({ role, content }) => content.map(block => ({ role, ...block }))),
  ],
  errors: {
    key: [401, error('authentication_error', 'invalid x-api-key')],
    overflow: [
      400,
      error('invalid_request_error', 'input length and `max_tokens` exceed context limit: 168006 + 32000 > 200000'),
    ],
    busy: [529, error('overloaded_error', 'Overloaded')],
    inStream: error('overloaded_error', 'Overloaded'),
  },
}
