/** Puts what was set aside to the user, and back in place if they approve. */
import { join } from 'node:path/posix'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import type { Access } from '../../agent/tools/service.ts'
import { phrase, spell, sentences } from '../../base/phrase.ts'
import type { FileSystem } from '../../capabilities/fs/service.ts'
import { defined } from '../../base/json.ts'
import type {} from '../approval/service.ts'
import type { Lookout } from './lookout.ts'

const MAX_SHOWN_BYTES = 256 << 10
const MAX_SHOWN_DEPTH = 4

/** Gives notes for the model. */
export async function reviewSetAside(
  ctx: Context,
  agent: Agent,
  lookout: Lookout,
  call: { name: string; callId?: string; signal: AbortSignal },
): Promise<string[]> {
  const notes: string[] = []
  for (let item; !call.signal.aborted && (item = lookout.pending.shift());) {
    const { path, aside } = item
    const appeared = phrase('{0} appeared while a command ran, and can later run outside the sandbox.', path)
    const what = spell(appeared)
    if (aside === undefined) {
      ctx.logger.warn('%s It could not be moved away.', what)
      notes.push(`${what} It could not be set aside: tell the user to look at it.`)
      continue
    }
    const shown = sentences(appeared, phrase('It is set aside as {0}. Put it in place.', aside))
    const request = {
      agent,
      toolName: call.name,
      callId: call.callId,
      signal: call.signal,
      reason: spell(shown),
      shown,
    }
    const { outcome, feedback } = await ctx.approval.request(
      defined({ ...request, access: await contents(path, aside, ctx.fs, 0) }),
    )
    if (outcome === 'allowed-once' && (await lookout.restore(item))) continue
    notes.push(
      `${what} It was not approved, and is set aside as ${aside}.${feedback ? ` The user said: ${feedback}` : ''}`,
    )
  }
  return notes
}

async function contents(path: string, aside: string, fs: FileSystem, depth: number): Promise<Access[]> {
  const shown = (after: string): Access[] => [
    { kind: 'write', path, preview: () => Promise.resolve({ before: '', after }) },
  ]
  try {
    const [real, stat] = await Promise.all([fs.realPath(aside), fs.stat(aside)])
    if (real !== aside) return shown(`(a link to ${real})`)
    if (stat?.kind === 'file' && stat.size <= MAX_SHOWN_BYTES)
      return shown(Buffer.from(await fs.readBytes(aside)).toString())
    if (stat?.kind === 'directory' && depth < MAX_SHOWN_DEPTH) {
      const names = (await fs.listDir(aside)).map(({ name }) => name).filter(name => !name.endsWith('.sample'))
      return (await Promise.all(names.map(name => contents(join(path, name), join(aside, name), fs, depth + 1)))).flat()
    }
  } catch {
    // The user is told below that they have not seen it.
  }
  return shown(`(not shown: open ${aside})`)
}
