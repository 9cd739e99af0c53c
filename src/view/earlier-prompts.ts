/** What the user had sent, for going back to it. A fork starts before a turn, so it has none of that turn's prompts. */
import { attachmentLabel, attachmentText, MENTIONS_PLUGIN, splitAttachments } from '../context/mentions/service.ts'
import { textOf, type Block } from '../session/messages.ts'
import type { Session } from '../session/session.ts'
import type { Chip, Draft } from './requests.ts'

/** The first prompt of the turn that holds `seq`, and any others up to there, each with its attachments. */
export function promptsUpTo(session: Session, seq: number): Block[][] {
  const start = session.ofType('turn/start').findLast(event => event.seq <= seq)?.seq ?? 0
  const end = session.ofType('turn/end').find(event => event.seq > start)?.seq ?? Infinity
  const prompts: Block[][] = []
  for (const { seq: at, surfaceOp, data } of session.ofType('user/message')) {
    const { source, content } = data
    if (at < start || at > end || surfaceOp !== 'append') continue
    if (source.kind === 'user' && at > seq && prompts.length) break
    if (source.kind === 'user') prompts.push([...content])
    else if (source.kind === 'plugin' && source.plugin === MENTIONS_PLUGIN) prompts.at(-1)?.push(...content)
  }
  return prompts
}

/** A message as it was queued, whether or not it entered the history. */
export function queuedPrompt(session: Session, id: string): Block[] {
  const queued = session.ofType('agent/inbox/spliced').flatMap(({ data }) => data.inserted)
  return [...(queued.findLast(message => message.id === id)?.content ?? [])]
}

/** Attachments come back as they were sent, and are not read again. */
export function draftOf(prompts: readonly Block[][], unnamedImage: string): Draft {
  const chipsOf = (block: Block): Chip[] => {
    if (block.type === 'image')
      return [{ kind: 'image', label: block.attachment.name ?? unnamedImage, image: block.attachment }]
    const label = attachmentLabel(block)
    return label && block.type === 'text' ? [{ kind: 'text', label, text: attachmentText(block) }] : []
  }
  return {
    text: prompts
      .map(prompt => textOf(splitAttachments(prompt).own))
      .filter(Boolean)
      .join('\n\n'),
    chips: prompts.flat().flatMap(chipsOf),
  }
}

/** The same images and attachments under other words. */
export function withText(content: readonly Block[], text: string): Block[] {
  const { own, attached } = splitAttachments(content)
  return [{ type: 'text', text }, ...own.filter(({ type }) => type !== 'text'), ...attached]
}
