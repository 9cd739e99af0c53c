/** The `reins` command on each wire format: a short answer, then a long turn and a long answer at their usual size and at ten times that. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import { anthropic } from '../llm/servers/anthropic.ts'
import { compatible } from '../llm/servers/chat.ts'
import { frame, type Dialect, type Reply } from '../llm/servers/dialect.ts'
import { gemini } from '../llm/servers/gemini.ts'
import { ollama } from '../llm/servers/ollama.ts'
import { responses } from '../llm/servers/responses.ts'
import { makeScratch, writeFiles } from '../support/scratch.ts'
import { sourceFiles } from './fast-model.mts'
import { CLI, median, timeProcess, type Figure } from './measure.mts'

/** So large that nothing is compacted. */
const WINDOW = 100_000_000
const FORMATS = {
  'Chat Completions': compatible,
  'Anthropic': anthropic,
  'OpenAI Responses': responses,
  'Gemini': gemini,
  'Ollama': ollama(WINDOW),
}
const CASES = [
  { label: 'short answer', steps: 0, deltas: 8, rounds: 3 },
  { label: '200 steps', steps: 200, deltas: 8, rounds: 3 },
  { label: '2000 steps', steps: 2000, deltas: 8, rounds: 1 },
  { label: '10000 deltas', steps: 0, deltas: 10_000, rounds: 3 },
  { label: '100000 deltas', steps: 0, deltas: 100_000, rounds: 3 },
]
/** Only a request for a title is shorter. */
const SHORTEST_STEP_BYTES = 4000

export async function measure(): Promise<Figure[]> {
  const figures: Figure[] = []
  for (const [name, dialect] of Object.entries(FORMATS)) figures.push(...(await measureFormat(name, dialect)))
  return figures
}

async function measureFormat(name: string, dialect: Dialect): Promise<Figure[]> {
  const { provider, model } = dialect
  const encode = (reply: Reply, id: number) =>
    Buffer.from(
      dialect
        .events({ reply, id: String(id), sign: () => 'signed' })
        .flat()
        .map(dialect.frame ?? frame)
        .join(''),
    )
  let script: Buffer[] = []
  const server = createServer({ noDelay: true }, async (request, response) => {
    await once(request.resume(), 'end')
    if (!dialect.path.test(request.url)) response.end(JSON.stringify(dialect.other(request.url.split('?')[0], {})))
    else
      response.end(
        Number(request.headers['content-length']) < SHORTEST_STEP_BYTES
          ? encode({ text: 'A title' }, 0)
          : script.shift(),
      )
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const scratch = makeScratch(sourceFiles(2000))
  writeFiles(scratch.home, {
    'models.yaml': JSON.stringify({ providers: { [provider]: { models: { [model]: { contextWindow: WINDOW } } } } }),
  })
  const env = { ...scratch.env, ...dialect.env(`http://127.0.0.1:${server.address().port}`) }
  const figures: Figure[] = []
  try {
    for (const { label, steps, deltas, rounds } of CASES) {
      const reads = Array.from({ length: steps }, (_, n): Reply => ({
        calls: [['read', { file_path: `file-${n}.txt` }]],
      }))
      const replies = [...reads, { text: Array.from({ length: deltas }, (_, n) => `word${n % 97} `).join('') }].map(
        encode,
      )
      const cpu = []
      for (let round = 0; round < rounds; round++) {
        script = [...replies]
        cpu.push(
          (await timeProcess([...CLI, '--model', `${provider}/${model}`, 'Go'], { cwd: scratch.workspace, env })).cpuMs,
        )
        if (script.length) throw new Error('The run did not follow its script.')
      }
      figures.push({ label: `${name}, ${label}: CPU`, value: median(cpu), unit: 'ms' })
    }
    return figures
  } finally {
    server.closeAllConnections()
    server.close()
    scratch.remove()
  }
}
