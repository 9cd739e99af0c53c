/** The page's line to the extension host. */
import { signal } from '@preact/signals'
import type { HostMessage, Result, SavedPage } from '../src/view/protocol.ts'
import type { Method, Params } from '../src/view/requests.ts'

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void
  getState(): SavedPage | undefined
  setState(state: SavedPage): void
}

export const vscode = acquireVsCodeApi()
/** What went wrong last, until the user dismisses it or sends something. */
export const failure = signal<string | undefined>(undefined)

const pending = new Map<number, { resolve(result: never): void; reject(error: Error): void }>()
// A reply that was meant for the page before a reload must match nothing.
let nextId = Date.now()

export function request<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
  return new Promise((resolve, reject) => {
    pending.set(++nextId, { resolve, reject })
    vscode.postMessage({ id: nextId, method, params })
  })
}

/** Like `request`, but a failure is shown to the user and gives undefined. */
export function attempt<M extends Method>(method: M, params: Params<M>): Promise<Result<M> | undefined> {
  return request(method, params).catch((error: Error) => {
    failure.value = error.message
    return undefined
  })
}

export function tell<M extends Method>(method: M, params: Params<M>): void {
  void attempt(method, params)
}

/** A click handler for one of the host's actions. */
export const action = (name: Params<'act'>['action']) => (): void => {
  tell('act', { action: name })
}

export function listen(receive: (message: Exclude<HostMessage, { type: 'reply' }>) => void): void {
  addEventListener('message', ({ data: message }: MessageEvent<HostMessage>) => {
    if (message.type !== 'reply') return receive(message)
    const waiting = pending.get(message.id)
    pending.delete(message.id)
    if (message.error === undefined) waiting?.resolve(message.result as never)
    else waiting?.reject(new Error(message.error))
  })
}
