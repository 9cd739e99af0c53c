/** What the command does when sessions cannot be saved. Exiting would lose their latest events, so it waits. */
import { setTimeout } from 'node:timers/promises'
import { STOP_SIGNALS } from '../boot/service.ts'
import { codeOf, messageOf } from '../base/errors.ts'
import type { SessionStore } from '../session/service.ts'
import type { Session } from '../session/session.ts'
import { isDiskFull } from '../storage/service.ts'

const RETRY_MS = 500
/** With nobody watching, for a failure other than a full disk, which may never pass. */
const PATIENCE_MS = 10_000

let gaveUp = false

/** Resolves once every live session is saved. Throws `failure` if one is not. */
export async function waitToSave(sessions: SessionStore | undefined, failure: unknown): Promise<void> {
  if (!sessions || gaveUp || codeOf(failure) !== 'SESSION_WRITE_FAILED') throw failure
  const stopped = new AbortController()
  for (const signal of STOP_SIGNALS)
    process.once(signal, () => {
      stopped.abort()
    })
  const watched = process.stdin.isTTY && process.stderr.isTTY
  const deadline = watched || isDiskFull((failure as Error).cause) ? Infinity : Date.now() + PATIENCE_MS
  process.stderr.write(
    `reins: ${messageOf(failure)}\nWaiting until it can be saved. ${watched ? 'Ctrl+C' : `"kill ${process.pid}"`} gives up.\n`,
  )
  let unsaved = await flushAll(sessions, sessions.list())
  while (unsaved.length && Date.now() < deadline) {
    await setTimeout(RETRY_MS, undefined, { signal: stopped.signal }).catch(() => undefined)
    if (stopped.signal.aborted) break
    unsaved = await flushAll(sessions, unsaved)
  }
  if (!unsaved.length) return void process.stderr.write('Saved.\n')
  gaveUp = true
  for (const { id } of unsaved) process.stderr.write(`reins: The latest events of session ${id} were not saved.\n`)
  throw failure
}

/** Gives those that could not be saved. */
async function flushAll(store: SessionStore, sessions: readonly Session[]): Promise<Session[]> {
  const results = await Promise.allSettled(sessions.map(session => store.flush(session)))
  return sessions.filter((_, at) => results[at]?.status === 'rejected')
}
