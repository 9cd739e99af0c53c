/** Makes the blocks of a message of what a program sent. */
import type { Context } from '@deepseek-ai/cordis'
import { checkImageCount } from '../../client/mentions/resolve.ts'
import type { Block, TextBlock } from '../../session/messages.ts'

/** An image's `data` is base64. */
export type PromptPart = TextBlock | { readonly type: 'image'; readonly data: string }

export async function contentOf(ctx: Context, parts: readonly PromptPart[]): Promise<Block[]> {
  checkImageCount(parts.filter(part => part.type === 'image').length)
  const blocks = parts.map(async (part): Promise<Block> => {
    if (part.type === 'text') return part
    return { type: 'image', attachment: await ctx.attachments.saveImage(Buffer.from(part.data, 'base64')) }
  })
  return Promise.all(blocks)
}
