/**
 * A model server for benchmarks. Unlike the tests' server it neither parses nor keeps requests, so it takes little of the machine.
 * The latest prompt is its script: `reads=N` reads N files, `children=N` fans out over N children of 20 steps, `deltas=N` answers at length.
 */
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'

const event = value => `data: ${JSON.stringify(value)}\n\n`
const delta = (value, finish = null) => event({ choices: [{ index: 0, delta: value, finish_reason: finish }] })
const ending = finish =>
  `${delta({}, finish)}${event({ choices: [], usage: { prompt_tokens: 1000, completion_tokens: 10 } })}data: [DONE]\n\n`
const call = (id, name, args) =>
  delta({ tool_calls: [{ index: 0, id, function: { name, arguments: JSON.stringify(args) } }] }) + ending('tool_calls')

export function sourceFiles(count: number, bytes = 4096) {
  const text = n =>
    Array.from(
      { length: 200 },
      (_, line) => `const value${line} = parse(buffer${(n * 31 + line * 7) % 101}, offset${n})\n`,
    )
      .join('')
      .slice(0, bytes)
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [`file-${n}.txt`, text(n)]))
}

export async function startFastModel() {
  const answers = new Map<number, Buffer>()
  /** Encoded once, so call it before the clock starts. */
  const answer = (deltas: number) => {
    const words = () =>
      Array.from({ length: deltas }, (_, n) => delta({ content: `word${n % 97}${n % 12 ? ' ' : '\n'}` })).join('')
    if (!answers.has(deltas))
      answers.set(deltas, Buffer.from(`${words()}${delta({ content: 'FINISHED' })}${ending('stop')}`))
    return answers.get(deltas)
  }
  const seen = { firstAt: 0 }
  let calls = 0

  // A call's id carries the script and the place in it, so the end of a request is all that has to be read.
  function reply(tail: string) {
    if (!tail.includes('"tools":[')) return delta({ content: 'Title' }) + ending('stop')
    seen.firstAt ||= performance.now()
    const [, kind, total, done = '0'] =
      [...tail.matchAll(/"(?:content|tool_call_id)":"(reads|children|deltas)[=_](\d+)(?:_(\d+))?/g)].at(-1) ?? []
    const id = `${kind}_${total}_${Number(done) + 1}_${calls++}`
    if (kind === 'reads' && Number(done) < Number(total)) return call(id, 'read', { file_path: `file-${done}.txt` })
    const script = `return (await parallel(Array.from({ length: ${total} }, () => () => agent('reads=19')))).length`
    return kind === 'children' && done === '0'
      ? call(id, 'workflow', { script, meta: { name: 'Fan out' } })
      : answer(kind === 'deltas' ? Number(total) : 8)
  }
  const server = createServer({ noDelay: true }, (request, response) => {
    let tail = Buffer.alloc(0)
    request.on('data', piece => {
      tail = piece.length > 30_000 ? piece : Buffer.concat([tail.subarray(-30_000), piece])
    })
    request.on('end', () => response.end(reply(tail.toString('latin1'))))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    seen,
    answer,
    env: { DEEPSEEK_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, DEEPSEEK_API_KEY: 'bench' },
    get calls() {
      return calls
    },
    close() {
      server.closeAllConnections()
      server.close()
    },
  }
}
