/** Mends and encodes a logged history again as the adapter did when it sent it. */
import type { Context } from '@deepseek-ai/cordis'
import type { LoggedRequest } from '../service.ts'
import { inlineImage, type Encoder } from './conversation.ts'
import { Mender } from './mender.ts'

export async function encodeAsSent<Wire extends Encoder>(
  ctx: Context,
  { messages, provider, leftOut }: LoggedRequest,
  wire: Wire,
): Promise<Wire> {
  const bare = new Set(leftOut?.reasoning)
  const mender = new Mender(
    {
      wrote: ({ id, source }) => source.provider === provider && !bare.has(id),
      async image(attachment, { id }) {
        const { attachmentId, mediaType } = attachment
        const omitted = leftOut?.images.find(image => image.message === id && image.attachmentId === attachmentId)
        if (omitted) return omitted.reason
        const image = await inlineImage(ctx, attachment)
        return image ?? { type: 'image', mediaType, base64: `(the file of ${attachmentId} is gone)` }
      },
    },
    entry => {
      wire.add(entry)
    },
  )
  for (const message of messages) await mender.add(message)
  mender.settle()
  return wire
}
