/** The second thread of `skimMany`. It decodes logs and picks out the lines that matter, and leaves out a log that it cannot read to its end. */
import { workerData } from 'node:worker_threads'
import { attempt } from '../files.ts'
import { LogFile } from '../jsonl/log-file.ts'
import type { SiftedLog, SkimJob } from './skim-many.ts'
import { sift } from './skim.ts'

const LOGS_PER_MESSAGE = 8

async function main({ files, types, next, port }: SkimJob): Promise<void> {
  const done: SiftedLog[] = []
  for (let at, file; (file = files[at = Atomics.add(next, 0, 1)]);) {
    const scan = await new LogFile(file.path, file).scan().catch(() => undefined)
    const lines = scan && attempt(() => sift(scan, types))
    if (lines && done.push([at, scan.revision, JSON.stringify(scan.head()), lines, scan.end().cursor]) === LOGS_PER_MESSAGE) port.postMessage(done.splice(0))
  }
  port.postMessage(done)
}

void main(workerData as SkimJob)
