/**
 * What the user attaches to a prompt: a selection, a file, the problems. It is captured when they send, as one text block each.
 * These are pure functions, and none throws.
 */
import type { Block, TextBlock } from '../../session/messages.ts'

/** The plugin named by the message in which attachments enter the history, right after their prompt. */
export const MENTIONS_PLUGIN = 'mentions'

const OPENING = /^\n<attachment name=(".*")>\n/
const CLOSING = '\n</attachment>'

export function attachmentBlock(label: string, text: string): TextBlock {
  return {
    type: 'text',
    text: `\n<attachment name=${JSON.stringify(label).replace(/[\u2028\u2029]/g, ' ')}>\n${text}${CLOSING}`,
  }
}

/** Undefined for any other block. */
export function attachmentLabel(block: Block): string | undefined {
  const quoted = block.type === 'text' ? OPENING.exec(block.text)?.[1] : undefined
  return quoted?.slice(1, -1).replace(/\\(["\\])/g, '$1')
}

/** What `attachmentBlock` was given as its text. */
export function attachmentText({ text }: TextBlock): string {
  return text.replace(OPENING, '').slice(0, -CLOSING.length)
}

/** The user's own words and images, and what they attached. */
export function splitAttachments(content: readonly Block[]): { own: Block[]; attached: Block[] } {
  const attached = content.filter(block => attachmentLabel(block) !== undefined)
  return { own: content.filter(block => !attached.includes(block)), attached }
}
