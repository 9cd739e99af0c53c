/**
 * `ctx.attachments`: images, whose pixels are kept outside the log.
 * `saveImage` rejects with `IMAGE_REFUSED` unless the image decodes and is within the limits. Calls may overlap.
 */
import type { ImageAttachment } from '../../session/messages.ts'

export const MAX_IMAGES_PER_MESSAGE = 20
export const MAX_IMAGE_INPUT_BYTES = 20 << 20

export interface Attachments {
  /** Checks a PNG, JPEG, WebP or GIF, scales it down to fit, and stores it. Do this before logging a message that names it. */
  saveImage(bytes: Uint8Array, name?: string): Promise<ImageAttachment>
  /** Undefined if the stored image has gone. */
  readImage(attachment: ImageAttachment): Promise<Uint8Array | undefined>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    attachments: Attachments
  }
}
