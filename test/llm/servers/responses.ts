/** OpenAI's Responses API, with nothing stored. */
import { KEY, undocumented, words, type Dialect } from './dialect.ts'

const FUNCTIONS = 'https://platform.openai.com/docs/guides/function-calling'
const REASONING = 'https://developers.openai.com/api/docs/guides/reasoning'
const DEFINITION =
  "OpenAI's API definition, https://github.com/openai/openai-openapi, as it stands in the types of its openai package"
const UNDOCUMENTED = undocumented('OpenAI')

export const responses: Dialect = {
  provider: 'openai',
  model: 'gpt-6-sol',
  env: origin => ({ OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${origin}/v1` }),
  path: /^\/v1\/responses$/,
  keyOf: headers => headers.authorization?.replace('Bearer ', ''),
  other: () => ({ data: [{ id: 'text-embedding-3-small' }, { id: 'gpt-6-sol' }] }),
  check({ input, tools = [], store, include }, { require, signed }) {
    const of = (type: string) => input.filter(item => item.type === type)
    require(store === false && !of('item_reference').length, 'Items are not persisted when store is false', DEFINITION)
    require(include?.includes('reasoning.encrypted_content'), 'Reasoning can go back only if it is included', REASONING)
    require(of('reasoning').every(item =>
      signed(item.encrypted_content),
    ), 'The encrypted content could not be verified', REASONING)
    require(String(of('function_call').map(item => item.call_id)) ===
      String(
        of('function_call_output').map(item => item.call_id),
      ), 'No tool output found for function call', UNDOCUMENTED)
    require(of('function_call').every(({ name }) => /^[\w-]{1,64}$/.test(name)), 'Invalid function name', DEFINITION)
    for (const { id } of of('function_call').filter(item => item.id?.startsWith('fc_r'))) {
      require(of('reasoning').some(
        item => item.id === `rs_${id.slice(4, -1)}`,
      ), 'A function_call came without its required reasoning item', FUNCTIONS)
    }
    require(tools.every(
      tool => tool.strict === false,
    ), 'Tools are strict by default, and then every property must be required', FUNCTIONS)
  },
  events({ reply: { reasoning, text, calls = [], capped }, id, sign }) {
    const summary = { summary_index: 0 }
    const items = [
      ...(reasoning
        ? [
            [
              { type: 'reasoning', id: `rs_${id}`, encrypted_content: sign() },
              { type: 'response.reasoning_summary_part.added', ...summary },
              ...words(reasoning).map(delta => ({ type: 'response.reasoning_summary_text.delta', ...summary, delta })),
              { type: 'response.reasoning_summary_part.done', ...summary },
            ],
          ]
        : []),
      ...(text
        ? [
            [
              { type: 'message', id: `msg_${id}` },
              ...words(text).map(delta => ({ type: 'response.output_text.delta', delta })),
            ],
          ]
        : []),
      ...calls.map(([name, args], at) => [
        {
          type: 'function_call',
          id: `fc_${reasoning ? 'r' : '_'}${id}${at}`,
          call_id: `call_${id}${at}`,
          name,
          arguments: JSON.stringify(args),
          status: 'completed',
        },
        { type: 'response.function_call_arguments.delta', delta: JSON.stringify(args) },
      ]),
    ]
    const usage = { input_tokens: 100, input_tokens_details: { cached_tokens: 60 }, output_tokens: 7 }
    return [
      [
        { type: 'response.created', response: { id: `resp_${id}`, created_at: 1, model: 'gpt-6-sol' } },
        ...items.flatMap(([item, ...deltas], index) => [
          { type: 'response.output_item.added', output_index: index, item },
          ...deltas.map(delta => ({ ...delta, item_id: item.id, output_index: index })),
          { type: 'response.output_item.done', output_index: index, item },
        ]),
      ],
      [
        capped
          ? { type: 'response.incomplete', response: { usage, incomplete_details: { reason: 'max_output_tokens' } } }
          : { type: 'response.completed', response: { usage } },
      ],
    ]
  },
  prompt: ({ tools, input }) => [tools, ...input],
  errors: {
    key: [401, { error: { message: 'Incorrect API key provided', code: 'invalid_api_key' } }],
    overflow: [
      400,
      { error: { message: 'Your input exceeds the context window of this model.', code: 'context_length_exceeded' } },
    ],
    busy: [429, { error: { message: 'Rate limit reached', code: 'rate_limit_exceeded' } }],
    inStream: {
      type: 'error',
      sequence_number: 1,
      error: { type: 'server_error', code: 'server_error', message: 'Overloaded' },
    },
  },
}
