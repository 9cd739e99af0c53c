/** The second thread of `skimMany`. It decodes logs and picks out the lines that matter, and leaves out a log that it cannot read to its end. */
import { workerData } from 'node:worker_threads'
import { LogFile } from '../jsonl/log-file.ts'
import type { SiftedLog, SkimJob } from './skim-many.ts'
import { sift } from './skim.ts'

const LOGS_PER_MESSAGE = 8

async function main({ files, types, next, port }: SkimJob): Promise<void> {
  const done: SiftedLog[] = []
  for (;;) {
    const at = Atomics.add(next, 0, 1)
    const file = files[at]
    if (!file) break
    try {
      const scan = await new LogFile(file.path, file).scan(undefined, true)
      const lines = [...sift(scan, types)]
      if (lines.length) done.push([at, scan.revision, JSON.stringify(scan.head()), lines, scan.end().cursor])
    } catch {
      /* The first thread reads it again, and names the damage. */
    }
    if (done.length === LOGS_PER_MESSAGE) port.postMessage(done.splice(0))
  }
  port.postMessage(done)
}

void main(workerData as SkimJob)
