/** One script in QuickJS, on a thread of its own so that it can never stall the extension host. */
import { parentPort, workerData } from 'node:worker_threads'
import variant from '@jitl/quickjs-singlefile-cjs-release-sync'
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSHandle } from 'quickjs-emscripten-core'

export interface WorkerJob {
  readonly code: string
  readonly prelude: string
  readonly memoryMb: number
}
/** Payloads are JSON text. `busy` and `idle` bracket computing, which the other side times. */
export type FromWorker =
  | { readonly kind: 'call'; readonly id: number; readonly name: string; readonly json: string }
  | { readonly kind: 'log' | 'returned' | 'failed'; readonly text: string }
  | { readonly kind: 'busy' | 'idle' }
export interface ToWorker {
  readonly id: number
  readonly json: string
}

const PAGES_PER_MB = 16
const STACK_BYTES = 256 * 1024
const MAX_MESSAGE_CHARS = 8_000_000
const MAX_LOG_CHARS = 20_000
const MAX_OPEN_CALLS = 5000

const BRIDGE = `(send, prelude, code) => {
  const { parse, stringify } = JSON
  const AsyncFunction = (async () => {}).constructor
  const waiting = new Map()
  let next = 0
  const host = (name, argument) => new Promise((resolve, reject) => {
    send('call', stringify(argument ?? null), name, next)
    waiting.set(next++, { resolve, reject })
  })
  const log = (...parts) => send('log', parts.map(part => (typeof part === 'string' ? part : stringify(part) ?? String(part))).join(' '))
  globalThis.console = { log, info: log, warn: log, error: log }
  const describe = error => {
    if (error === null) return 'out of memory'
    return error instanceof Error ? error.name + ': ' + error.message : stringify(error) ?? String(error)
  }
  const run = async () => {
    new Function('host', prelude)(host)
    send('returned', stringify(await new AsyncFunction(code)()) ?? '')
  }
  run().catch(error => send('failed', 'The script threw ' + describe(error)))
  return (id, json) => {
    const { resolve, reject } = waiting.get(id)
    const reply = parse(json)
    waiting.delete(id)
    if ('error' in reply) reject(new Error(reply.error))
    else resolve(reply.value)
  }
}`

async function main({ code, prelude, memoryMb }: WorkerJob, post: (message: FromWorker) => void): Promise<void> {
  // The WebAssembly memory cannot grow past this, whatever the engine's own accounting misses.
  const { Memory } = (globalThis as unknown as { WebAssembly: { Memory: new (limits: object) => object } }).WebAssembly
  const wasmMemory = new Memory({ initial: 16 * PAGES_PER_MB, maximum: memoryMb * PAGES_PER_MB })
  const runtime = (await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory }))).newRuntime({
    maxStackSizeBytes: STACK_BYTES,
  })
  const vm = runtime.newContext()
  let open = 0
  let logged = 0

  const send = vm.newFunction('send', (kindHandle, textHandle, name, id) => {
    const kind = vm.getString(kindHandle)
    const text = vm.getString(textHandle)
    if (text.length > MAX_MESSAGE_CHARS)
      throw new Error(`A value of ${text.length} characters is too large to pass out of the script`)
    if (kind === 'call') {
      if (open >= MAX_OPEN_CALLS) throw new Error(`More than ${MAX_OPEN_CALLS} calls are waiting`)
      open++
      post({ kind, json: text, name: vm.getString(name), id: vm.getNumber(id) })
    } else if (kind !== 'log') {
      post({ kind: kind as 'returned' | 'failed', text })
    } else if (logged < MAX_LOG_CHARS) {
      logged += text.length + 1
      if (logged < MAX_LOG_CHARS) post({ kind, text })
      else post({ kind, text: `${text.slice(0, MAX_LOG_CHARS - logged)}\n[The rest of the log is left out.]` })
    }
  })
  const compute = (enter: () => QuickJSHandle): QuickJSHandle => {
    post({ kind: 'busy' })
    const result = enter()
    vm.unwrapResult(runtime.executePendingJobs())
    if (open) post({ kind: 'idle' })
    // Ignored if the script has already ended.
    else post({ kind: 'failed', text: 'The script is waiting for a promise that nothing will settle.' })
    return result
  }
  const call = (target: QuickJSHandle, args: QuickJSHandle[]): QuickJSHandle =>
    vm.unwrapResult(vm.callFunction(target, vm.undefined, args))
  const settle = compute(() =>
    call(vm.unwrapResult(vm.evalCode(BRIDGE)), [send, vm.newString(prelude), vm.newString(code)]),
  )
  parentPort?.on('message', ({ id, json }: ToWorker) => {
    open--
    compute(() => vm.newString(json).consume(reply => call(settle, [vm.newNumber(id), reply]))).dispose()
  })
}

void main(workerData as WorkerJob, message => {
  parentPort?.postMessage(message)
})
