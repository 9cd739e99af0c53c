/** Writes the smallest model that llama.cpp will run, as GGUF 3: one layer, a token for each byte, and "a" as every answer. */
const WIDTH = 32
const ALIGNMENT = 32
const [UINT32, INT32, FLOAT32, STRING, ARRAY] = [4, 5, 6, 8, 9]
const [UNKNOWN, CONTROL, BYTE, NORMAL] = [2, 3, 6, 1]

const bytesOf = array => Buffer.from(array.buffer)
const u32 = (value: number) => bytesOf(Uint32Array.of(value))
const u64 = (value: number) => bytesOf(BigUint64Array.of(BigInt(value)))
const f32 = (value: number) => bytesOf(Float32Array.of(value))
const string = (text: string) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)])
const ENCODERS = { [UINT32]: u32, [INT32]: u32, [FLOAT32]: f32, [STRING]: string }

const scalar = (type: number, value) => [u32(type), ENCODERS[type](value)]
const list = (type: number, values) => [u32(ARRAY), u32(type), u64(values.length), ...values.map(ENCODERS[type])]

export function tinyModel(): Buffer {
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${Buffer.of(byte).toString('hex').toUpperCase()}>`)
  const tokens = ['<unk>', '<s>', '</s>', ...bytes, '▁', 'a']
  const metadata = Object.entries({
    'general.architecture': scalar(STRING, 'llama'),
    'llama.context_length': scalar(UINT32, 32_768),
    'llama.embedding_length': scalar(UINT32, WIDTH),
    'llama.feed_forward_length': scalar(UINT32, WIDTH),
    'llama.block_count': scalar(UINT32, 1),
    'llama.attention.head_count': scalar(UINT32, 1),
    'llama.attention.layer_norm_rms_epsilon': scalar(FLOAT32, 1e-5),
    'tokenizer.ggml.model': scalar(STRING, 'llama'),
    'tokenizer.ggml.tokens': list(STRING, tokens),
    'tokenizer.ggml.token_type': list(INT32, [UNKNOWN, CONTROL, CONTROL, ...bytes.map(() => BYTE), NORMAL, NORMAL]),
  })

  const filled = (rows: number, value: number) => new Float32Array(rows * WIDTH).fill(value)
  const norms = ['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm']
  const matrices = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down']
  const tensors = [
    ['token_embd', filled(tokens.length, 1)],
    ['output', filled(tokens.length, 0).fill(1, -WIDTH)],
    ...norms.map(name => [name, filled(1, 1)]),
    ...matrices.map(name => [`blk.0.${name}`, filled(WIDTH, 0)]),
  ]

  const head = [Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(metadata.length)]
  for (const [key, value] of metadata) head.push(string(key), ...value)
  let offset = 0
  for (const [name, weights] of tensors) {
    head.push(string(`${name}.weight`), u32(2), u64(WIDTH), u64(weights.length / WIDTH), u32(0), u64(offset))
    offset += weights.byteLength
  }
  const headBytes = Math.ceil(Buffer.concat(head).length / ALIGNMENT) * ALIGNMENT
  return Buffer.concat([Buffer.concat(head, headBytes), ...tensors.map(([, weights]) => bytesOf(weights))])
}
