/** Asserts that dsh accepts what Reins wrote. */
import { execFile } from 'node:child_process'
import { cpSync, globSync } from 'node:fs'
import { basename, dirname, join, relative } from 'node:path'
import { promisify } from 'node:util'
import { expect } from 'vitest'
import { LogFile } from '../../src/storage/jsonl/log-file.ts'
import { closersOf } from '../../src/storage/reading/repair.ts'
import { readReplica } from '../../src/storage/reading/replica.ts'
import { makeScratch } from '../support/scratch.ts'
import { DSH_LOADER, requireDsh } from './dsh-install.mts'

/** Reins' repair keeps the reply that was streaming, and dsh's does not. */
export const isKeptReply = message => message?.id.startsWith('interrupted-reply-')

/** The words of a repair are each product's own. */
export function maskRepairs(messages) {
  return messages.map(message =>
    message.id.startsWith('interrupted-tool-result-')
      ? { ...message, content: [{ ...message.content[0], content: 'masked' }] }
      : message,
  )
}

/**
 * dsh's loader and its session invariant plugin accept the log, and derive the same messages as Reins.
 * `path` is one log file in its place, or a root of logs. dsh gets a copy.
 */
export async function assertDshAccepts(path: string) {
  const isFile = basename(path).startsWith('session.jsonl')
  const root = isFile ? dirname(dirname(dirname(path))) : path
  const logs = isFile ? [path] : globSync('*/*/session.jsonl*', { cwd: root }).map(name => join(root, name))
  expect(logs).not.toEqual([])
  const scratch = makeScratch()
  try {
    cpSync(isFile ? dirname(path) : root, join(scratch.home, isFile ? relative(root, dirname(path)) : ''), {
      recursive: true,
    })
    const args = [DSH_LOADER, requireDsh(), scratch.home, logs[0].endsWith('.zstd') ? 'zstd' : 'none', 'check']
    const answers = JSON.parse((await promisify(execFile)(process.execPath, args, { maxBuffer: 1 << 30 })).stdout)
    expect(answers).toHaveLength(logs.length)
    for (const log of logs) {
      const { session, damage } = await readReplica(new LogFile(log))
      expect(damage).toBeUndefined()
      const closers = closersOf(session)
      session.adopt(closers)
      const kept = closers.filter(({ type }) => type === 'assistant/message').map(({ data }) => data.message)
      const answer = answers.find(({ id }) => id === session.id)
      expect(answer.eventCount).toBe(session.length - kept.length)
      const messages = session.deriveMessages().filter(message => !kept.includes(message))
      expect(maskRepairs(answer.messages)).toEqual(maskRepairs(messages))
    }
  } finally {
    scratch.remove()
  }
}
