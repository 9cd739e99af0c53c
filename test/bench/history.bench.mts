/** Listing and searching 2,000 sessions of about 10 KB of source text each, as whole processes. */
import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { mkdtemp } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { ROOT } from '../../scripts/paths.mts'
import { logPath } from '../../src/storage/jsonl/paths.ts'
import { makeScratch } from '../support/scratch.ts'
import { CLI, median, timeProcess, type Figure } from './measure.mts'

const SESSIONS = 2000
const ROUNDS = 7
const MESSAGE_CHARS = 1000
const RARE = '登录'

function writeLogs(root: string) {
  const source = globSync(join(ROOT, 'src', '**', '*.ts'))
    .sort()
    .map(file => readFileSync(file, 'utf8'))
    .join('')
  for (let at = 0, offset = 0; at < SESSIONS; at++) {
    const header = {
      type: 'session',
      version: 0,
      id: `session-${at}`,
      createdAt: at,
      cwd: `/project-${at % 20}`,
      delegationDepth: 0,
    } as const
    const events = Array.from({ length: 10 }, (_, seq) => {
      offset = (offset + MESSAGE_CHARS) % (source.length - MESSAGE_CHARS)
      const text = source.slice(offset, offset + MESSAGE_CHARS) + (at % 400 === 0 && seq === 9 ? `修复${RARE}页面` : '')
      return {
        type: 'user/message',
        seq,
        time: at,
        data: { id: `m${seq}`, role: 'user', content: [{ type: 'text', text }], source: { kind: 'user' } },
        surfaceOp: 'append',
      }
    })
    const path = logPath(root, header, 'none')
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, [header, ...events].map(line => `${JSON.stringify(line)}\n`).join(''))
  }
}

export async function measure(): Promise<Figure[]> {
  const { home, workspace, env, remove } = makeScratch()
  async function time(args: string[], results: number, rounds = ROUNDS, before?: () => Promise<unknown>) {
    const times: number[] = []
    while (times.length < rounds) {
      await before?.()
      const { wallMs, stdout } = await timeProcess([...CLI, 'sessions', ...args, '--json'], { cwd: workspace, env })
      if (JSON.parse(stdout).length !== results)
        throw new Error(`"sessions ${args.join(' ')}" did not give ${results} results.`)
      times.push(wallMs)
    }
    return median(times)
  }
  const startUp = await time(['list'], 0)
  writeLogs(join(home, 'sessions'))
  const indexing = await time(['search', RARE], 5, 1)
  const listing = await time(['list'], SESSIONS)
  // With a registry, as anyone has who has used the editor or the archive.
  const sessions = (...args: string[]) => timeProcess([...CLI, 'sessions', ...args], { cwd: workspace, env })
  await sessions('archive', 'session-1')
  const searches = {
    'rare word': await time(['search', RARE], 5),
    'common word': await time(['search', 'return', '--limit', '20'], 20),
    'two letters found nowhere': await time(['search', 'ǳǳ'], 0),
    'after a new session': await time(['search', RARE], 5, ROUNDS, () => sessions('fork', 'session-2')),
  }
  // A new folder in the root has the same effect as the hour running out.
  const thorough = await time(['search', RARE], 5, ROUNDS, () => mkdtemp(join(home, 'sessions', 'project-')))
  remove()
  return [
    { label: 'List no sessions (start-up)', value: startUp, unit: 'ms' },
    { label: 'List 2,000 sessions, cached', value: listing, unit: 'ms' },
    { label: 'First search, which indexes 20 MB', value: indexing, unit: 'ms' },
    ...Object.entries(searches).map(([kind, value]) => ({
      label: `Search 2,000 indexed sessions, ${kind}`,
      value,
      unit: 'ms',
      goal: 50,
    })),
    { label: 'The hourly search that looks at every log', value: thorough, unit: 'ms' },
  ]
}
