/** Requests that go back to an earlier prompt: in a fork, if the model has seen it. */
import * as vscode from 'vscode'
import type {} from '../../../review/service.ts'
import { userMessage } from '../../../session/messages.ts'
import type { Session } from '../../../session/session.ts'
import { draftOf, promptsUpTo, queuedPrompt, withText } from '../../../view/earlier-prompts.ts'
import { write } from '../agent.ts'
import type { View } from '../view.ts'
import type { Handlers } from './handlers.ts'

async function fork({ ctx, session }: View, seq: number): Promise<{ id: string; source: Session }> {
  const rewind = ctx.get('rewind')
  if (!rewind) throw new Error(vscode.l10n.t('The plugin that serves {0} is disabled.', 'rewind'))
  if (session?.eventAt(seq)?.type !== 'user/message')
    throw new Error(vscode.l10n.t('That prompt has not reached the model yet.'))
  return { id: await rewind.fork(session.id, seq), source: session }
}

export const goingBackHandlers = {
  async resend(view, { seq, text }) {
    const { id, source } = await fork(view, seq)
    const earlier = promptsUpTo(source, seq)
    const content = withText(earlier.pop() ?? [], text)
    await view.show(id)
    await write(view, agent => {
      for (const prompt of earlier) agent.inject(userMessage(prompt))
      agent.followup(userMessage(content))
    })
    view.drafts.remember(text)
  },
  unsent: ({ session }, { messageId }) =>
    draftOf(session ? [queuedPrompt(session, messageId)] : [], vscode.l10n.t('Image')),
  async forkBefore(view, { seq }) {
    const { id, source } = await fork(view, seq)
    await view.ctx.get('panels')?.openFork(id, source, seq)
  },
} satisfies Partial<Handlers>
