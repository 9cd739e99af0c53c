/** Made-up sessions. Each turn is a prompt, a streamed reply that reads a file, and its result. */
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { constants, zstdCompressSync } from 'node:zlib'
import { logPath } from '../../src/storage/jsonl/paths.ts'

const WORDS =
  'the quick loop reads a file and then writes every changed line back to disk before it runs any test again'.split(' ')

export function turnLines(turn: number, from: number, deltas: number) {
  let seq = from
  const at = { turn, step: 1 }
  const time = 1_700_000_000_000 + turn * 1000
  const event = (type: string, data: object, more = {}) =>
    `${JSON.stringify({ type, seq: seq++, time, data, ...more })}\n`
  const words = Array.from({ length: deltas }, (_, index) => ` ${WORDS[(index * index + turn * index) % WORDS.length]}`)
  const call = { type: 'tool-call', id: `call-${turn}`, name: 'read', arguments: '{"file_path":"a.ts"}' }

  const opening =
    event('turn/start', { turn }) +
    event('step/start', at) +
    event(
      'user/message',
      { id: `u${turn}`, role: 'user', content: [{ type: 'text', text: `Task ${turn}` }], source: { kind: 'user' } },
      { surfaceOp: 'append' },
    )
  const firstChunk = seq
  let reply = ''
  for (let start = 0; start < deltas; start += 50) {
    const texts = words.slice(start, start + 50)
    reply += `${JSON.stringify({ type: 'text-chunks', seq0: seq, time0: time, data: { ...at, index: 0, dt: texts.slice(1).map((_, index) => index % 7), texts } })}\n`
    seq += texts.length
  }
  const sourceEventSeqs = words.map((_, index) => firstChunk + index)
  const message = {
    id: `a${turn}`,
    role: 'assistant',
    content: [{ type: 'text', text: words.join('') }, call],
    source: { kind: 'model', provider: 'deepseek-official', model: 'deepseek-v4-flash' },
  }
  reply += event('assistant/message', { ...at, message }, { surfaceOp: 'append', sourceEventSeqs })
  reply += event('tool/call', { ...at, callId: call.id, name: call.name, arguments: call.arguments })
  const content = [
    {
      type: 'tool-result',
      toolCallId: call.id,
      isError: false,
      content: [{ type: 'text', text: `${turn}\tconst a = 1` }],
    },
  ]
  const closing =
    event(
      'tool/result',
      { ...at, message: { id: `r${turn}`, role: 'user', content, source: { kind: 'tool', callId: call.id } } },
      { surfaceOp: 'append', sourceEventSeqs: [seq - 1] },
    ) +
    event('step/end', at) +
    event('turn/end', { turn, reason: { kind: 'completed' } })
  return { batches: [opening, reply, closing], seq }
}

/** By Node's own compressor, so that the reader is not tested only against our writer. */
export const frame = (text: string) => zstdCompressSync(text, { params: { [constants.ZSTD_c_checksumFlag]: 1 } })

/** Each turn is three frames, and each reply `deltas` words in rows of 50. */
export function writeLog(root: string, id: string, cwd: string, events: number, deltas: number) {
  const header = { type: 'session', version: 0, id, createdAt: Date.now(), cwd, delegationDepth: 0 } as const
  const frames = [frame(`${JSON.stringify(header)}\n`)]
  for (let turn = 1, seq = 0; seq < events; turn++) {
    const made = turnLines(turn, seq, deltas)
    frames.push(...made.batches.map(frame))
    seq = made.seq
  }
  const path = logPath(root, header, 'zstd')
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, Buffer.concat(frames))
}
