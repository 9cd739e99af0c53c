/** Logs to damage, and apps that share them as separate processes would. */
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { logPath, type Compression } from '../../src/storage/jsonl/paths.ts'
import { headerLine } from '../../src/storage/service.ts'
import { bootApp as bootBase, type AppOptions, type TestApp } from '../support/app.ts'
import { frame, turnLines } from './sample-log.mts'

export const BACKENDS = {
  zstd: [],
  plain: [{ id: 'session-persistence-jsonl', config: { compression: 'none' } }],
  sqlite: [
    { id: 'session-persistence-jsonl', disabled: true },
    { id: 'session-persistence-sqlite', disabled: false },
  ],
}

/** With no model-written title, which would be appended at a moment of its own. */
export const bootApp = (options: AppOptions = {}) =>
  bootBase({ ...options, patches: [{ id: 'session-title-llm', disabled: true }, ...(options.patches ?? [])] })

export const headerOf = (id: string, more = {}) => ({
  version: 0 as const,
  id,
  createdAt: 1000,
  cwd: '/project',
  delegationDepth: 0,
  ...more,
})
export const parseLines = (text: string) =>
  text
    .split('\n')
    .filter(Boolean)
    .map(line => JSON.parse(line))

export function sampleBatches(turns: number, deltas = 5) {
  const batches: string[] = []
  for (let turn = 1, seq = 0; turn <= turns; turn++) {
    const made = turnLines(turn, seq, deltas)
    batches.push(...made.batches)
    seq = made.seq
  }
  return batches
}

export const sampleEntries = (turns: number) => parseLines(sampleBatches(turns).join(''))

/** The header's frame, then one for each batch. */
export function sampleFrames(id: string, turns: number, compression: Compression = 'zstd') {
  return [headerLine(headerOf(id)), ...sampleBatches(turns)].map(text =>
    compression === 'zstd' ? frame(text) : Buffer.from(text),
  )
}

export function plant(root: string, id: string, bytes: Uint8Array | string, compression: Compression = 'zstd') {
  const path = logPath(root, headerOf(id), compression)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, bytes)
  return path
}

export const savedTails = (path: string) =>
  readdirSync(dirname(path))
    .filter(name => name.startsWith('torn-'))
    .map(name => readFileSync(join(dirname(path), name)))

/** An app on what a crash at this moment would leave: the logs, and no lock. */
export async function afterCrash(app: TestApp, options: AppOptions = {}) {
  const next = await bootApp(options)
  cpSync(app.scratch.home, next.scratch.home, { recursive: true, filter: path => !path.endsWith('.locks') })
  return next
}
