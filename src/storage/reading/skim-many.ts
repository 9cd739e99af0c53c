/** Skims many logs on two threads. Each takes the next log that neither has begun. */
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads'
import skimWorker from 'worker:./skim-worker.ts'
import type { SessionEventType } from '../../session/events.ts'
import type { LogHead } from '../backend.ts'
import type { SkimListener } from '../service.ts'
import { parseSifted } from './skim.ts'

export interface SkimJob {
  readonly files: readonly { readonly id: string; readonly root: string; readonly path: string }[]
  readonly types: readonly SessionEventType[]
  /** Holds the index of the next file to take. */
  readonly next: Int32Array
  /** Gets lists of `SiftedLog`. */
  readonly port: MessagePort
}

/** Text crosses threads faster than objects do. */
export type SiftedLog = [at: number, revision: string, head: string, lines: string[], cursor: string]

/** The other thread is never waited for: whatever it has not delivered in the end is skimmed by `here`, as is a damaged log. So its failure loses nothing. */
export async function skimMany(
  files: SkimJob['files'],
  types: SkimJob['types'],
  here: (id: string) => Promise<void>,
  each: SkimListener,
): Promise<void> {
  const next = new Int32Array(new SharedArrayBuffer(4))
  const { port1: results, port2: port } = new MessageChannel()
  const workerData: SkimJob = { files: files.map(({ id, root, path }) => ({ id, root, path })), types, next, port }
  // It prints nothing, and joining its output to ours would start both of our streams.
  const worker = new Worker(skimWorker, { workerData, transferList: [port], env: {}, stdout: true, stderr: true }).on(
    'error',
    () => undefined,
  )
  const left = new Map(files.map(({ id }, at) => [at, id]))
  try {
    while (left.size) {
      const delivered = receiveMessageOnPort(results)
      if (delivered) {
        for (const [at, revision, head, lines, cursor] of delivered.message as SiftedLog[]) {
          const { id, path } = files[at] as SkimJob['files'][number]
          const scan = { revision, restarted: true, head: () => JSON.parse(head) as LogHead, end: () => ({ cursor }) }
          if (!left.delete(at)) continue
          const log = parseSifted(lines, scan, path, types, 0)
          if (log.damage) await here(id)
          else await each(id, log)
        }
        continue
      }
      const taken = Atomics.add(next, 0, 1)
      const at = taken < files.length ? taken : (left.keys().next().value as number)
      const id = left.get(at) as string
      left.delete(at)
      await here(id)
    }
  } finally {
    results.close()
    void worker.terminate()
  }
}
