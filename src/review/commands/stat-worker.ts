/** The thread that looks at a large workspace's files for its first snapshot. */
import { parentPort } from 'node:worker_threads'
import { packStats } from './stats.ts'

parentPort?.once('message', ({ root, names }: { root: string; names: string }) => {
  const packed = packStats(root, names.split('\0'))
  parentPort?.postMessage(packed, [packed.buffer])
})
