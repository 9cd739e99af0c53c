/** Requests that put something into a session: prompts, the queue, answers and modes. */
import * as vscode from 'vscode'
import type {} from '../../../agent/commands/service.ts'
import type { Agent } from '../../../agent/service.ts'
import type {} from '../../../orchestration/subagents/service.ts'
import { defined } from '../../../base/json.ts'
import { noticeMessage, userMessage, type Block, type UserMessage } from '../../../session/messages.ts'
import { withText } from '../../../view/earlier-prompts.ts'
import { agentOf, write } from '../agent.ts'
import { blocksOf } from '../mentions/resolve.ts'
import type { View } from '../view.ts'
import type { Handlers } from './handlers.ts'

/** To tell them from the message of a slow command, such as `/compact`, during which the user goes on typing. */
const typedMessages = new WeakSet<UserMessage>()

function typed(content: readonly Block[]): UserMessage {
  const message = userMessage(content)
  typedMessages.add(message)
  return message
}

function queued({ inbox }: Agent, id: string): UserMessage {
  const message = [...inbox.pending('next-step'), ...inbox.pending('next-turn')].find(pending => pending.id === id)
  if (!message) throw new Error(vscode.l10n.t('That message has already been sent.'))
  return message
}

/** The attachments join the prompt that the command makes. False if it makes none. */
async function runCommand(view: View, line: string, attached: readonly Block[]): Promise<boolean> {
  const agent = await agentOf(view)
  let waiting = attached.length > 0
  const stop = view.ctx.on('agent/inbox/inserted', ({ agent: owner, message }) => {
    if (
      !waiting ||
      owner.id !== agent.id ||
      typedMessages.has(message) ||
      (message.source.kind !== 'user' && message.source.kind !== 'goal')
    )
      return
    waiting = false
    agent.inbox.replace(message.id, userMessage([...message.content, ...attached], message.source))
  })
  await view.ctx.commands.execute(agent, line).finally(stop)
  return !waiting
}

export const inputHandlers = {
  async send(view, { steer, ...draft }) {
    const { ctx } = view
    const name = /^\/(\S+)/.exec(draft.text.trim())?.[1]
    const isCommand = name !== undefined && (await ctx.commands.list(view.agent)).some(command => command.name === name)
    if (!isCommand && !(await ctx.agentDefaultModel.status(view.session)).usable) return 'held'
    const content = await blocksOf(view, draft)
    if (!content.length) return 'held'
    view.drafts.remember(draft.text)
    if (isCommand) return (await runCommand(view, draft.text, content.slice(1))) ? 'sent' : 'text-only'
    await write(view, agent => {
      agent[steer && agent.status === 'running' ? 'steer' : 'followup'](typed(content))
    })
    return 'sent'
  },
  saveDraft: (view, draft) => {
    view.drafts.set(view.sessionId, draft)
  },
  editQueued: (view, { id, text }) =>
    write(view, agent => agent.inbox.replace(id, typed(withText(queued(agent, id).content, text)))).then(() => true),
  removeQueued: (view, { id }) => write(view, agent => agent.inbox.remove(id)),
  steerQueued: (view, { id }) =>
    write(view, agent => {
      const { content } = queued(agent, id)
      agent.inbox.remove(id)
      agent.steer(typed(content))
    }),
  resume: view =>
    write(view, agent => {
      if (agent.status === 'running') return
      if (agent.inbox.pending('next-turn').length) agent.wake()
      else
        agent.followup(
          noticeMessage(
            'continue',
            'Continue',
            'The last turn ended before its work was done. Go on from where it stopped.',
          ),
        )
    }),
  approve: ({ asks }, { id, allow, scope, feedback }) => {
    asks.settle(id, {
      kind: 'approval',
      answer: allow
        ? { outcome: 'allowed-once', scope }
        : defined({ outcome: 'rejected', feedback: feedback.trim() || undefined }),
    })
  },
  answer: ({ asks }, { id, answers }) => {
    asks.settle(id, { kind: 'questions', answer: answers })
  },
  async setPlan(view, { active }) {
    if (view.sessionId === undefined) view.startInPlan = active
    else await view.ctx.get('planMode')?.set(await agentOf(view), active)
    view.state.invalidate('log')
    view.schedule()
  },
  interruptChild: ({ ctx, agent }, { id }) => agent && ctx.get('subagents')?.interrupt(agent, id),
  stopJob: ({ ctx, agent }, { id }) =>
    agent &&
    ctx
      .get('jobs')
      ?.list(agent)
      .find(job => job.id === id)
      ?.kill(),
} satisfies Partial<Handlers>
