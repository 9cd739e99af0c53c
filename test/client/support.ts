/** A view on the base bundle, with a display that keeps what it is sent as a front end would. */
import { expect, onTestFinished } from 'vitest'
import { Drafts } from '../../src/client/drafts.ts'
import { PLAIN_HOST, type HostEditor } from '../../src/client/host.ts'
import { OpenAsks } from '../../src/client/open-asks.ts'
import { View } from '../../src/client/view.ts'
import * as mentions from '../../src/context/mentions/plugin.ts'
import { withAppended } from '../../src/view/transcript/items.ts'
import { bootApp, type AppOptions } from '../support/app.ts'

export async function openView({ editor, ...options }: AppOptions & { editor?: Partial<HostEditor> } = {}) {
  const app = await bootApp(options)
  const { ctx } = app
  await ctx.plugin(mentions)
  const store = () => {
    const values = new Map()
    return { get: key => values.get(key), update: (key, value) => void values.set(key, value) }
  }
  const host = { ...PLAIN_HOST, editor: editor && { selection: () => undefined, watch: () => () => {}, ...editor } }
  const client = { ctx, host, asks: new OpenAsks(ctx), drafts: new Drafts(store(), store()) }
  const screen = { sessionId: undefined, draft: undefined, items: [], state: {} }
  const view = new View(client, {
    visible: true,
    switched() {},
    nameAfter() {},
    post(update) {
      if (update.type === 'reset') {
        Object.assign(screen, { sessionId: update.sessionId, draft: update.draft, items: [...update.page.items] })
      } else if (update.type === 'state') {
        Object.assign(screen.state, update.state)
      } else if (update.type === 'changes') {
        for (const { at, item, append } of update.changes)
          screen.items[at] = item ?? withAppended(screen.items[at], append)
      }
    },
  })
  onTestFinished(() => view.dispose())
  await view.connect()
  const said = () => screen.items.filter(({ kind }) => kind === 'prompt' || kind === 'text').map(({ text }) => text)
  return {
    ...app,
    view,
    screen,
    /** The prompts and replies on the screen. */
    said,
    send: (text, chips = [], steer = false) => view.send({ text, chips }, steer),
    see: text => expect.poll(said).toContain(text),
    idle: () => view.agent.whenIdle(),
    queue: () => screen.state.queue.map(({ text, steering }) => (steering ? `steering: ${text}` : text)),
    /** All but the system prompt of the model's last request. */
    sent: () =>
      app.model.requests
        .at(-1)
        .messages.slice(1)
        .map(({ content }) => content)
        .join('\n'),
    promptSeq: text => screen.items.findLast(item => item.kind === 'prompt' && item.text === text).seq,
  }
}

/** Shows a stored copy of the view's session as it is now, which is the log that a crash would leave. */
export async function crash({ ctx, view }) {
  const { header, entries } = view.session
  const copy = { ...header, id: `session-${crypto.randomUUID()}` }
  const logged = [...entries]
  await (await ctx.agents.open(header.id)).dispose()
  await ctx.sessionPersistence.create(copy)
  await ctx.sessionPersistence.append(copy.id, logged)
  await view.show(copy.id)
}

/** The user's prompts and each Continue, as they entered the model's history. */
export function history({ view }) {
  return view.session.ofType('user/message').flatMap(({ surfaceOp, data: { source, content } }) => {
    if (surfaceOp !== 'append') return []
    if (source.kind === 'user') return content[0].text
    return source.plugin === 'continue' ? '(continue)' : []
  })
}
