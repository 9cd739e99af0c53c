/** Amazon Bedrock's Converse API, and the signature that AWS asks of a request. */
import { createHash, createHmac } from 'node:crypto'
import { crc32 } from 'node:zlib'
import { KEY, words, type Dialect } from './dialect.ts'

const CONVERSE = 'https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ConverseStream.html'
const REASONING = 'https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ReasoningTextBlock.html'
const TOOL_USE = 'https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ToolUseBlock.html'
const CACHING = 'https://docs.aws.amazon.com/bedrock/latest/userguide/prompt-caching.html'

export const AWS_SECRETS = { AKIDFROMENV: 'secret-one', AKIDFROMFILE: 'secret-two' }

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex')
const hmac = (key, text: string) => createHmac('sha256', key).update(text).digest()

/** Gives the key's id, and the region. https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_sigv-create-signed-request.html */
export function verifySignature({ method, url, headers }, body: string) {
  const [, id, scope, signed, signature] =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(headers.authorization) ?? []
  if (!AWS_SECRETS[id] || !scope.endsWith('/bedrock/aws4_request') || !signed.includes('host')) return undefined
  const [path, query = ''] = url.split('?')
  const canonical = [
    method,
    path.split('/').map(encodeURIComponent).join('/'),
    query.split('&').sort().join('&'),
    ...signed.split(';').map(name => `${name}:${headers[name]}`),
    '',
    signed,
    sha256(body),
  ].join('\n')
  const key = scope.split('/').reduce(hmac, `AWS4${AWS_SECRETS[id]}`)
  const expected = hmac(key, ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n'))
  return expected.toString('hex') === signature ? `${id} ${scope.split('/')[1]}` : undefined
}

function uint(value: number, bytes: number) {
  const buffer = Buffer.alloc(bytes)
  buffer.writeUIntBE(value, 0, bytes)
  return buffer
}
const checked = (...parts: Buffer[]) => Buffer.concat([...parts, uint(crc32(Buffer.concat(parts)), 4)])

/** https://smithy.io/2.0/aws/amazon-eventstream.html */
function frame(event) {
  const [[type, payload]] = Object.entries(event)
  const kind = type.endsWith('Exception') ? 'exception' : 'event'
  const headers = Buffer.concat(
    Object.entries({ ':message-type': kind, [`:${kind}-type`]: type }).flatMap(([name, value]) => [
      uint(name.length, 1),
      Buffer.from(name),
      uint(7, 1),
      uint(value.length, 2),
      Buffer.from(value),
    ]),
  )
  const body = Buffer.from(JSON.stringify(payload))
  return checked(checked(uint(16 + headers.length + body.length, 4), uint(headers.length, 4)), headers, body)
}

export const bedrock: Dialect = {
  provider: 'bedrock',
  model: 'global.anthropic.claude-sonnet-5-5',
  env: origin => ({ AWS_BEARER_TOKEN_BEDROCK: KEY, AWS_ENDPOINT_URL_BEDROCK_RUNTIME: origin, AWS_REGION: 'eu-west-1' }),
  path: /^\/model\/[^/:]+\/converse-stream$/,
  frame,
  keyOf: headers => headers.authorization?.replace('Bearer ', ''),
  other: path =>
    ({
      '/inference-profiles': {
        inferenceProfileSummaries: [
          { inferenceProfileId: 'global.anthropic.claude-sonnet-5-5', inferenceProfileName: 'Claude Sonnet 5.5' },
        ],
      },
      '/foundation-models': {
        modelSummaries: [
          { modelId: 'amazon.nova-pro-v1:0', modelName: 'Nova Pro' },
          { modelId: 'cohere.embed-v4:0', modelName: 'Embed' },
        ],
      },
    })[path],
  check(body, { require, signed }) {
    const { messages, toolConfig } = body
    const of = (message, type: string) => message?.content.flatMap(block => block[type] ?? []) ?? []
    messages.forEach((message, at) => {
      require(message.role === (at % 2 ? 'assistant' : 'user'), 'A conversation must alternate', CONVERSE)
      const asked = of(messages[at - 1], 'toolUse').map(use => use.toolUseId)
      const answered = of(message, 'toolResult').map(result => result.toolUseId)
      require(String(asked) === String(answered), 'Expected toolResult blocks', CONVERSE)
      require(asked.every(id => /^[\w.:-]{1,64}$/.test(id)), 'Invalid toolUseId', TOOL_USE)
      require(toolConfig || !asked.length, 'The toolConfig field must be defined', CONVERSE)
      for (const { reasoningText } of of(message, 'reasoningContent'))
        require(signed(reasoningText.signature, reasoningText.text), 'Invalid signature', REASONING)
    })
    require(JSON.stringify(body).split('"cachePoint"').length <= 5, 'At most 4 cache points', CACHING)
  },
  events({ reply: { reasoning, text, calls = [], capped }, id, sign }) {
    const blocks = calls.map(([name, args], at) => [
      { contentBlockStart: { start: { toolUse: { toolUseId: `tooluse_${id}${at}`, name } } } },
      { contentBlockDelta: { delta: { toolUse: { input: JSON.stringify(args) } } } },
    ])
    if (text) blocks.unshift(words(text).map(word => ({ contentBlockDelta: { delta: { text: word } } })))
    if (reasoning) {
      const pieces = [...words(reasoning).map(word => ({ text: word })), { signature: sign(reasoning) }]
      blocks.unshift(pieces.map(reasoningContent => ({ contentBlockDelta: { delta: { reasoningContent } } })))
    }
    const content = blocks.flatMap((events, contentBlockIndex) =>
      [...events, { contentBlockStop: {} }].map(event => {
        const [[type, payload]] = Object.entries(event)
        return { [type]: { ...payload, contentBlockIndex } }
      }),
    )
    const usage = { inputTokens: 40, cacheReadInputTokens: 60, outputTokens: 7, totalTokens: 107 }
    const stopReason = calls.length ? 'tool_use' : 'end_turn'
    return [
      [{ messageStart: { role: 'assistant' } }, ...content],
      [{ messageStop: { stopReason: capped ? 'max_tokens' : stopReason } }, { metadata: { usage } }],
    ]
  },
  prompt: ({ toolConfig, system, messages }) => [toolConfig, system, ...messages],
  errors: {
    key: [403, { message: 'The security token included in the request is invalid.' }],
    overflow: [400, { message: 'Input is too long for requested model.' }],
    busy: [429, { message: 'Too many requests, please wait before trying again.' }],
    inStream: { serviceUnavailableException: { message: 'Bedrock is unable to process your request.' } },
  },
}
