/** The Gemini API. */
import { KEY, undocumented, words, type Dialect } from './dialect.ts'

const SIGNATURES = 'https://ai.google.dev/gemini-api/docs/thought-signatures'
const DEFINITION =
  'https://github.com/googleapis/googleapis/blob/master/google/ai/generativelanguage/v1beta/content.proto'
const MATCHING = 'https://ai.google.dev/gemini-api/docs/generate-content/whats-new-gemini-3.5'
const UNDOCUMENTED = undocumented('Google')
const SCHEMA_KEYS =
  /^(?:anyOf|default|description|enum|example|format|items|(?:min|max)(?:Items|Length|Properties|imum)|nullable|pattern|properties|required|title|type)$/

const error = (code: number, status: string, message: string, details = []) => ({
  error: { code, status, message, details },
})

function checkSchema(schema, require) {
  require(Object.keys(schema).every(key =>
    SCHEMA_KEYS.test(key),
  ), `Unknown name in ${JSON.stringify(schema)}`, DEFINITION)
  require(schema.anyOf || typeof schema.type === 'string', 'A schema has one type', DEFINITION)
  require(!schema.anyOf ||
    Object.keys(schema).length === 1, 'When using anyOf, it must be the only field set', UNDOCUMENTED)
  require(schema.enum?.every(value => typeof value === 'string') ?? true, 'An enum holds strings', DEFINITION)
  require(schema.required?.every(name => schema.properties?.[name]) ??
    true, 'A required property is not defined', UNDOCUMENTED)
  require(!schema.items || schema.type === 'array', 'Only an array has items', DEFINITION)
  require(schema.items || schema.type !== 'array', 'An array must have items', UNDOCUMENTED)
  for (const inner of [
    ...(schema.anyOf ?? []),
    ...Object.values(schema.properties ?? {}),
    ...(schema.items ? [schema.items] : []),
  ])
    checkSchema(inner, require)
}

export const gemini: Dialect = {
  provider: 'google',
  model: 'gemini-3.8-flash',
  env: origin => ({ GEMINI_API_KEY: KEY, GEMINI_BASE_URL: origin }),
  path: /^\/v1beta\/models\/[\w.-]+:streamGenerateContent\?alt=sse$/,
  keyOf: headers => headers['x-goog-api-key'],
  other: () => ({
    models: [
      { name: 'models/gemini-3.8-flash', inputTokenLimit: 1_048_576, supportedGenerationMethods: ['generateContent'] },
      { name: 'models/embedder', supportedGenerationMethods: ['embedContent'] },
    ],
  }),
  check({ contents, tools }, { require, signed }) {
    const of = (content, key: string) => content?.parts.filter(part => part[key]) ?? []
    ;[...contents, { parts: [{}] }].forEach((content, at) => {
      const calls = of(content, 'functionCall')
      const [asked, answered] = [
        [contents[at - 1], 'functionCall'],
        [content, 'functionResponse'],
      ].map(([from, key]) => of(from, key).map(part => `${part[key].id} ${part[key].name}`))
      require(String(asked) ===
        String(answered), 'Each function call needs one response, with its id and name', MATCHING)
      require(content.parts.length, 'contents.parts must not be empty', UNDOCUMENTED)
      require(!calls.length || calls[0].thoughtSignature, 'Function call is missing a thought_signature', SIGNATURES)
      require(calls.every(
        ({ functionCall }) => /^[\w-]{1,64}$/.test(functionCall.name) && functionCall.args?.constructor === Object,
      ), 'Invalid function call', DEFINITION)
      for (const { thoughtSignature, functionCall } of of(content, 'thoughtSignature')) {
        require(thoughtSignature === 'skip_thought_signature_validator' ||
          signed(thoughtSignature, functionCall?.name), 'Corrupted thought signature', SIGNATURES)
      }
    })
    for (const tool of tools?.[0].functionDeclarations ?? []) checkSchema(tool.parametersJsonSchema, require)
  },
  events({ reply: { reasoning, text, calls = [], capped }, sign }) {
    const event = (parts: object[], more = {}) => ({ candidates: [{ content: { role: 'model', parts }, ...more }] })
    const usageMetadata = {
      promptTokenCount: 100,
      cachedContentTokenCount: 60,
      candidatesTokenCount: 7,
      totalTokenCount: 107,
    }
    return [
      [
        ...words(reasoning).map(word => event([{ text: word, thought: true }])),
        ...words(text).map(word => event([{ text: word }])),
        ...calls.map(([name, args], at) =>
          event([{ functionCall: { name, args }, ...(!at && { thoughtSignature: sign(name) }) }]),
        ),
      ],
      [
        {
          ...event([{ text: '', ...(!calls.length && { thoughtSignature: sign() }) }], {
            finishReason: capped ? 'MAX_TOKENS' : 'STOP',
          }),
          usageMetadata,
        },
      ],
    ]
  },
  prompt: ({ systemInstruction, tools, contents }) => [systemInstruction, tools, ...contents],
  errors: {
    key: [400, error(400, 'INVALID_ARGUMENT', 'API key not valid. Please pass a valid API key.')],
    overflow: [
      400,
      error(
        400,
        'INVALID_ARGUMENT',
        'The input token count (1048582) exceeds the maximum number of tokens allowed (1048576).',
      ),
    ],
    busy: [
      429,
      error(429, 'RESOURCE_EXHAUSTED', 'You exceeded your current quota.', [
        { violations: [{ quotaId: 'GenerateRequestsPerMinutePerProjectPerModel' }] },
      ]),
    ],
    inStream: error(503, 'UNAVAILABLE', 'Overloaded'),
  },
}
