/** Runs a job in the QuickJS worker: serves its calls, and ends it when a limit is passed. */
import { Worker } from 'node:worker_threads'
import quickjsWorker from 'worker:./quickjs-worker.ts'
import { messageOf } from '../../base/errors.ts'
import type { Json } from '../../base/json.ts'
import type { FromWorker, ToWorker, WorkerJob } from './quickjs-worker.ts'
import type { CodeJob, CodeOutcome } from './service.ts'

export interface Limits {
  readonly computeMs: number
  readonly memoryMb: number
}

export async function runInQuickJs(job: CodeJob, { computeMs, memoryMb }: Limits): Promise<CodeOutcome> {
  job.signal.throwIfAborted()
  const workerData: WorkerJob = { code: job.code, prelude: job.prelude, memoryMb }
  const worker = new Worker(quickjsWorker, { workerData, env: {}, stdout: true, stderr: true })
  const ended = new AbortController()
  const calls = new Set<Promise<void>>()
  const logs: string[] = []
  const timers: { compute?: NodeJS.Timeout; wall?: NodeJS.Timeout } = {}

  const serve = async (id: number, name: string, json: string): Promise<void> => {
    const reply = await job.host(name, JSON.parse(json) as Json, ended.signal).then(
      value => ({ value }),
      (error: unknown) => ({ error: messageOf(error) }),
    )
    worker.postMessage({ id, json: JSON.stringify(reply) } satisfies ToWorker)
  }
  const ending = await new Promise<Omit<CodeOutcome, 'logs'>>(resolve => {
    const end = (outcome: Omit<CodeOutcome, 'logs'>): void => {
      resolve(outcome)
      ended.abort()
    }
    const fail = (error: string): void => {
      end({ error: /out of memory|OOM/.test(error) ? `The script ran out of memory; it has ${memoryMb} MB.` : error })
    }
    const overTime = `The script was stopped after computing for ${computeMs / 1000} seconds. It may be in an endless loop.`
    let left = computeMs
    let since = 0
    job.signal.addEventListener('abort', () => end({}), { signal: ended.signal })
    if (job.wallMs)
      timers.wall = setTimeout(fail, job.wallMs, `The script was stopped after ${job.wallMs / 1000} seconds.`)
    worker
      .on('error', error => {
        fail(`The script crashed: ${messageOf(error)}`)
      })
      .on('message', (message: FromWorker) => {
        if (ended.signal.aborted) return
        switch (message.kind) {
          case 'busy':
            since = performance.now()
            if (left > 0) timers.compute = setTimeout(fail, left, overTime)
            else fail(overTime)
            break
          case 'idle':
            clearTimeout(timers.compute)
            left -= performance.now() - since
            break
          case 'call': {
            const call: Promise<void> = serve(message.id, message.name, message.json)
              .catch((error: unknown) => {
                fail(messageOf(error))
              })
              .finally(() => calls.delete(call))
            calls.add(call)
            break
          }
          case 'log':
            logs.push(message.text)
            break
          case 'returned':
            if (calls.size)
              logs.push(
                `The script returned without awaiting ${calls.size} of its calls. They were stopped, and may not have run.`,
              )
            end(message.text ? { value: JSON.parse(message.text) as Json } : {})
            break
          case 'failed':
            fail(message.text)
            break
        }
      })
  })
  Object.values(timers).forEach(clearTimeout)
  await Promise.all([worker.terminate(), ...calls])
  job.signal.throwIfAborted()
  return { ...ending, logs }
}
