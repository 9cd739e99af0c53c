/** Checks each message from a page, and answers it. */
import { messageOf } from '../../../base/errors.ts'
import { parseRequest } from '../../../view/requests.ts'
import type { View } from '../view.ts'
import { attachingHandlers } from './attaching.ts'
import { editorHandlers } from './editor.ts'
import { goingBackHandlers } from './going-back.ts'
import type { Handlers } from './handlers.ts'
import { inputHandlers } from './input.ts'
import { readingHandlers } from './reading.ts'

const HANDLERS: Handlers = {
  ...inputHandlers,
  ...goingBackHandlers,
  ...readingHandlers,
  ...attachingHandlers,
  ...editorHandlers,
}

/** `touched` is called when the request shows that the user is working in this page. */
export async function serve(view: View, message: unknown, touched: () => void): Promise<void> {
  const request = parseRequest(message)
  if (!request) {
    view.ctx.logger.warn('The panel sent a message that is not a valid request.')
    return
  }
  const { id, method, params } = request
  if (method === 'focused' || method === 'send') {
    view.state.invalidate('outside')
    view.schedule()
  }
  if (method === 'focused' || method === 'act' || method === 'openSession') touched()
  try {
    view.post({ type: 'reply', id, result: await HANDLERS[method](view, params as never) })
  } catch (error) {
    view.post({ type: 'reply', id, error: messageOf(error) })
  }
}
