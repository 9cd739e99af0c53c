/** Items for user-role messages. A prompt shows from the moment a turn takes it, which can be long before it enters the history. */
import { loggedWording, type Wording } from '../../base/phrase.ts'
import { attachmentLabel, MENTIONS_PLUGIN, splitAttachments } from '../../context/mentions/service.ts'
import type {} from '../../integrations/hooks/events.ts'
import { noticesIn, replayInbox } from '../../session/inbox-queues.ts'
import { textOf, type Block, type ImageAttachment, type UserMessage } from '../../session/messages.ts'
import type { Said } from './items.ts'
import type { Rule } from './item-list.ts'

/** Forms of context, and plugins whose messages repeat what another item shows. */
const UNSHOWN = new Set(['snapshot', 'cut-off'])

export function imagesOf(content: readonly Block[]): ImageAttachment[] {
  return content.flatMap(block => (block.type === 'image' ? block.attachment : []))
}

export function saidIn(content: readonly Block[]): Said {
  const { own, attached } = splitAttachments(content)
  return {
    text: textOf(own),
    images: imagesOf(own),
    attachments: attached.flatMap(block => attachmentLabel(block) ?? []),
  }
}

export const promptRule: Rule = (list, session) => {
  const claimedBy = replayInbox(session.header.seedLength)
  let lastPrompt = ''
  const show = (message: UserMessage, seq: number, entered: boolean): void => {
    const key = `prompt:${message.id}`
    const said = saidIn(message.content)
    if (list.get('prompt', key)?.entered === false) list.update('prompt', key, { ...said, seq, entered })
    else list.put({ kind: 'prompt', seq, ...said, entered }, key)
    lastPrompt = key
  }
  const showContext = ({ id, source, content }: UserMessage, seq: number): void => {
    const key = `context:${id}`
    const from = source.kind === 'plugin' ? source.plugin : source.kind
    const summary = summaryOf(source)
    // The date, the folder and the like, which go with every session. The trajectory has them.
    const isRoutine = source.kind === 'skill-catalog' || (source.kind === 'plugin' && UNSHOWN.has(source.form ?? from))
    if (isRoutine) return
    if (list.get('context', key)) list.update('context', key, { seq })
    else list.put({ kind: 'context', seq, from, summary, text: textOf(content) }, key)
  }

  return event => {
    if (event.type === 'agent/inbox/spliced') {
      for (const message of claimedBy(event)) if (message.source.kind === 'user') show(message, event.seq, false)
      for (const notice of noticesIn(event)) showContext(notice, event.seq)
      // A step that could not start gives its input back to the queue.
      for (const { id } of event.data.inserted)
        if (list.get('prompt', `prompt:${id}`)?.entered === false) list.drop(list.indexOf(`prompt:${id}`) as number)
    }
    if (event.type === 'reins/prompt-blocked')
      list.update('prompt', `prompt:${event.data.messageId}`, { blocked: event.data })
    if (event.type !== 'user/message' || event.surfaceOp !== 'append') return
    const { source, content } = event.data
    if (source.kind === 'user') {
      show(event.data, event.seq, true)
    } else if (source.kind === 'plugin' && source.plugin === MENTIONS_PLUGIN) {
      list.update('prompt', lastPrompt, { attachments: saidIn(content).attachments })
    } else {
      showContext(event.data, event.seq)
    }
  }
}

function summaryOf(source: UserMessage['source']): Wording | undefined {
  if (source.kind === 'skill-invocation') return `/${source.name}`
  return 'summary' in source ? loggedWording(source.summary, source.shown) : undefined
}
