/** Makes a message of what a client sent. */
import type { Context } from '@deepseek-ai/cordis'
import { MAX_IMAGES_PER_MESSAGE } from '../../context/attachments/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { userMessage, type TextBlock, type UserMessage } from '../../session/messages.ts'

/** An image's `data` is base64. */
export type PromptPart = TextBlock | { readonly type: 'image'; readonly data: string }

export async function promptMessage(ctx: Context, parts: readonly PromptPart[]): Promise<UserMessage> {
  const images = parts.filter(part => part.type === 'image').length
  if (images > MAX_IMAGES_PER_MESSAGE)
    throw new ReinsError('USAGE', `A prompt may hold at most ${MAX_IMAGES_PER_MESSAGE} images.`)
  if (!images && !parts.some(part => part.type === 'text' && part.text.trim()))
    throw new ReinsError('USAGE', 'The prompt is empty.')
  return userMessage(
    await Promise.all(
      parts.map(async part =>
        part.type === 'text'
          ? part
          : { type: 'image' as const, attachment: await ctx.attachments.saveImage(Buffer.from(part.data, 'base64')) },
      ),
    ),
  )
}
