/** Plays a replay script: the nth reply answers the request that already holds n − 1 of the script's replies. */
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import * as z from 'zod/mini'
import { $ZodError } from 'zod/v4/core'
import { translatable } from '../../base/phrase.ts'
import type { App } from '../../boot/service.ts'
import { FailureError, messageOf } from '../../base/errors.ts'
import { textOf } from '../../session/messages.ts'
import { BlockWriter } from '../block-writer.ts'
import type { ChunkRun, LlmRequest } from '../service.ts'

const Script = z.object({
  /** The pause after each word. */
  delayMs: z._default(z.number(), 0),
  replies: z.array(
    z.object({
      reasoning: z._default(z.string(), ''),
      text: z._default(z.string(), ''),
      /** Said instead of `text`, with no calls, when a call of the reply before failed. The script then ends. */
      ifFailed: z.optional(z.string()),
      calls: z._default(z.array(z.object({ name: z.string(), arguments: z.record(z.string(), z.unknown()) })), []),
    }),
  ),
})
type Script = z.output<typeof Script>

export async function loadScript(model: string, app: App): Promise<Script> {
  const path = model === 'demo' ? join(app.installDir, 'media', 'demo', 'script.json') : model
  try {
    return Script.parse(JSON.parse(new TextDecoder().decode(await readFile(path))))
  } catch (error) {
    const cause = error instanceof $ZodError ? z.prettifyError(error) : messageOf(error)
    throw new FailureError({ code: 'INVALID_REQUEST', message: `The replay script ${path} cannot be played: ${cause}` })
  }
}

export async function* play(
  { delayMs, replies }: Script,
  { messages, provider, model, purpose, signal }: LlmRequest,
): AsyncGenerator<ChunkRun> {
  const isOurs = ({ source }: (typeof messages)[number]): boolean =>
    source.kind === 'model' && source.provider === provider && source.model === model
  const played = messages.filter(isOurs).length
  const gaveUp = played > 0 && textOf(messages.findLast(isOurs)?.content ?? []) === replies[played - 1]?.ifFailed
  const reply = purpose || gaveUp ? undefined : replies[played]
  if (!reply)
    throw new FailureError({
      code: 'REPLAY_ENDED',
      message: translatable('The script has ended. Select a real model to go on.'),
    })
  const failed = messages
    .slice(messages.findLastIndex(isOurs) + 1)
    .some(({ content: [block] }) => block?.type === 'tool-result' && block.isError)
  const said = failed && reply.ifFailed ? { reasoning: '', text: reply.ifFailed, calls: [] } : reply

  const writer = new BlockWriter()
  for (const type of ['reasoning', 'text'] as const) {
    for (const word of said[type].split(/(?<=\s)/)) {
      writer.text(type, word)
      if (!delayMs) continue
      yield writer.take()
      await setTimeout(delayMs, undefined, { signal })
    }
  }
  said.calls.forEach((call, slot) => {
    writer.toolCall(slot, `replay_${played}_${slot}`, call.name, JSON.stringify(call.arguments))
  })
  writer.finish({ kind: 'stop' }, undefined)
  yield writer.take()
}
