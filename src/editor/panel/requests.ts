/** Checks each message from a page, and answers it. All but what acts in the editor is passed on to the client. */
import { wordingOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { chipOfBytes } from '../../client/mentions/chips.ts'
import { parseRequest } from '../../view/requests.ts'
import { describeEvent, listEvents, timelineOf } from '../../view/trajectory.ts'
import { worded } from '../word.ts'
import { ACTIONS, type Handlers } from './actions.ts'
import type { Panel } from './panel.ts'

const HANDLERS: Handlers = {
  ...ACTIONS,
  ready: ({ view }) => view.connect(),
  focused: ({ view }) => view.focused(),
  page: ({ view }, { from, count }) => view.page(from, count),
  find: async ({ view }, { query }) => (await import('../../client/find.ts')).find(view, query),
  providers: async ({ view }) => (await import('./menus.ts')).providersOf(view),
  models: async ({ view }, { provider }) => (await import('./menus.ts')).modelsOf(view, provider),
  efforts: async ({ view }) => (await import('./menus.ts')).effortsOf(view),

  send: ({ view }, { steer, ...draft }) => view.send(draft, steer),
  saveDraft: ({ view }, draft) => view.drafts.set(view.sessionId, draft),
  unsent: ({ view }, { messageId }) => view.unsent(messageId),
  resend: ({ view }, { seq, text }) => view.resend(seq, text),
  setPlan: ({ view }, { active }) => view.setPlan(active),
  editQueued: ({ view }, { id, text }) => view.conversation.editQueued(id, text),
  removeQueued: ({ view }, { id }) => view.conversation.removeQueued(id),
  steerQueued: ({ view }, { id }) => view.conversation.steerQueued(id),
  runQueued: ({ view }, { id }) => view.conversation.runQueued(id),
  releaseQueue: ({ view }) => view.releaseQueue(),
  resume: ({ view }) => view.conversation.retry(),
  interruptChild: ({ view }, { id }) => view.conversation.interruptSubagent(id),
  stopJob: ({ view }, { id }) => view.conversation.stopJob(id),

  answer: ({ view }, { id, answers }) => view.asks.answer(id, answers),
  approve({ view }, { id, allow, scope, feedback }) {
    if (allow) view.asks.approve(id, { outcome: 'allowed-once', scope })
    else view.asks.approve(id, defined({ outcome: 'rejected', feedback: feedback.trim() || undefined }))
  },

  mentions: async ({ view }, { query }) => (await import('../../client/mentions/suggest.ts')).suggest(view, query),
  async commands({ view }) {
    const commands = await view.conversation.commands()
    return commands.map(({ name, description, hint }) => ({ name, description, hint }))
  },
  attachBytes: ({ view }, { name, mediaType, base64 }) =>
    chipOfBytes(view.ctx, name, Buffer.from(base64, 'base64'), /^image\/(?!svg)/.test(mediaType)),
  async image({ view }, { image }) {
    const bytes = await view.ctx.get('attachments')?.readImage(image)
    return bytes && `data:${image.mediaType};base64,${Buffer.from(bytes).toString('base64')}`
  },

  timeline: ({ view: { session } }) => (session ? timelineOf(session) : []),
  events: ({ view: { session } }, { query, from, to }) =>
    session ? listEvents(session, query, from, to) : { lines: [], next: undefined },
  event: ({ view: { session } }, { seq }) => (session ? describeEvent(session, seq) : ''),
}

/** `touched` is called when the request shows that the user is working in this panel. */
export async function serve(panel: Panel, message: unknown, touched: () => void): Promise<void> {
  const request = parseRequest(message)
  if (!request) {
    panel.view.ctx.logger.warn('The panel sent a message that is not a valid request.')
    return
  }
  const { id, method, params } = request
  if (['focused', 'send', 'act', 'choose', 'openSession'].includes(method)) touched()
  try {
    panel.post({ type: 'reply', id, result: await HANDLERS[method](panel, params as never) })
  } catch (error) {
    panel.post({ type: 'reply', id, error: worded(wordingOf(error)) })
  }
}
