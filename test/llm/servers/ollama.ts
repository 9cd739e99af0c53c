/** Ollama. Its answers and errors follow those of a running 0.24.0; reasoning and calls follow its API definition. */
import { chat } from './chat.ts'
import { KEY, words, type Dialect } from './dialect.ts'

const TYPES = 'https://github.com/ollama/ollama/blob/main/api/types.go'

/** Before 0.12.6 it cannot be told to refuse a long prompt. It gives a model far less context than it was trained for, and only once it is loaded. */
export function oldOllama(context = 64_000, version = '0.12.5'): Dialect {
  let loaded = false
  return {
    ...chat('ollama', 'OLLAMA', 'reasoning'),
    model: 'coder:8b',
    env: origin => ({ OLLAMA_API_KEY: KEY, OLLAMA_HOST: origin.replace('http://', '') }),
    other(path) {
      loaded ||= path === '/api/generate'
      return {
        '/v1/models': {
          data: [
            { id: 'coder:8b', owned_by: 'library' },
            { id: 'hf.co/someone/model:Q4_0', owned_by: 'someone' },
          ],
        },
        '/api/version': { version },
        '/api/tags': { models: [{ name: 'coder:8b' }] },
        '/api/show': {
          capabilities: ['completion', 'tools', 'vision', 'thinking'],
          model_info: { 'coder.context_length': 262_144 },
        },
        '/api/generate': { done: true },
        '/api/ps': { models: loaded ? [{ name: 'coder:8b', context_length: context }] : [] },
      }[path]
    },
  }
}

export function ollama(context = 64_000): Dialect {
  const line = (message: object, more = {}) => ({
    model: 'coder:8b',
    message: { role: 'assistant', content: '', ...message },
    done: false,
    ...more,
  })
  return {
    ...oldOllama(context, '0.24.0'),
    path: /^\/api\/chat$/,
    frame: event => `${JSON.stringify(event)}\n`,
    check({ messages, tools = [], truncate, shift }, { require }) {
      require(truncate === false && shift === false, 'A prompt that is too long would be cut', TYPES)
      require(messages.every(
        ({ content }) => typeof content === 'string',
      ), 'cannot unmarshal content into a string', TYPES)
      require(messages
        .flatMap(message => message.tool_calls ?? [])
        .every(call => call.function.arguments?.constructor === Object), 'cannot unmarshal arguments into a map', TYPES)
      require(tools
        .flatMap(tool => Object.values(tool.function.parameters.properties))
        .every(property => property.constructor === Object), 'cannot unmarshal into api.ToolProperty', TYPES)
    },
    events: ({ reply: { reasoning, text, calls = [], capped }, id }) => [
      [
        ...words(reasoning).map(thinking => line({ thinking })),
        ...words(text).map(content => line({ content })),
        ...calls.map(([name, args], index) =>
          line({ tool_calls: [{ id: `call_${id}${index}`, function: { index, name, arguments: args } }] }),
        ),
      ],
      [
        line(
          {},
          {
            done: true,
            done_reason: capped ? 'length' : 'stop',
            prompt_eval_count: 100,
            prompt_eval_cached_count: 60,
            eval_count: 7,
          },
        ),
      ],
    ],
    errors: {
      key: [401, { error: 'unauthorized' }],
      overflow: [400, { error: 'the input length exceeds the context length' }],
      busy: [503, { error: 'server busy, please try again.  maximum pending requests exceeded' }],
      inStream: { error: 'an error was encountered while running the model' },
    },
  }
}
