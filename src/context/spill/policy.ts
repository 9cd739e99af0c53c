/** Spills a large tool result to a file, and gives the model its two ends and the path. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/tools/service.ts'
import { messageOf } from '../../base/errors.ts'
import { textOf, toBlocks } from '../../session/messages.ts'
import type {} from './service.ts'

export const name = 'spill-policy'
export const inject = ['spillStore']
export const Config = z.prefault(
  z.strictObject({ maxInlineBytes: z._default(z.int().check(z.minimum(1000)), 50_000) }),
  {},
)

export function apply(ctx: Context, { maxInlineBytes }: z.output<typeof Config>): void {
  ctx.on(
    'tools/post-execute',
    async (exec, result, next) => {
      const decision = await next()
      // `read` pages its own output and is how a spill file is read. A call made by a script never reaches the model.
      if (exec.name === 'read' || exec.parent || decision.kind === 'block' || 'value' in decision) return decision
      const content = decision.content ?? result.content
      const text = textOf(content)
      if (Buffer.byteLength(text) <= maxInlineBytes) return decision
      try {
        const path = await ctx.spillStore.saveText(exec.agent.id, text)
        const others = content.filter(block => block.type !== 'text')
        return { ...decision, content: [...toBlocks(excerpt(text, path, maxInlineBytes)), ...others] }
      } catch (error) {
        ctx.logger.warn(
          'A large result of %s stays whole, because it could not be saved: %s',
          exec.name,
          messageOf(error),
        )
        return decision
      }
    },
    { prepend: true },
  )
}

/** Head, notice and tail, together within `maxBytes` and cut between characters. */
export function excerpt(text: string, path: string, maxBytes: number): string {
  const bytes = Buffer.from(text)
  const notice = (omitted: number): string =>
    `\n[${omitted} bytes left out. The whole result is in ${path}; use read or grep on it.]\n`
  const room = Math.max(0, maxBytes - Buffer.byteLength(notice(bytes.length))) >> 1
  const continues = (at: number): boolean => ((bytes[at] ?? 0) & 0xc0) === 0x80
  let [headEnd, tailStart] = [room, bytes.length - room]
  while (continues(headEnd)) headEnd--
  while (continues(tailStart)) tailStart++
  return bytes.toString('utf8', 0, headEnd) + notice(tailStart - headEnd) + bytes.toString('utf8', tailStart)
}
