import { expect, test } from 'vitest'
import * as mentions from '../../src/context/mentions/plugin.ts'
import { attachmentBlock } from '../../src/context/mentions/service.ts'
import { userMessage } from '../../src/session/messages.ts'
import { draftOf, promptsUpTo } from '../../src/view/earlier-prompts.ts'
import { bootApp } from '../support/app.ts'
import { says } from '../support/model.ts'

test('going back to any event of a turn gives its prompts so far, with their attachments', async () => {
  const app = await bootApp({ model: [says('One.'), says('Two.')] })
  await app.ctx.plugin(mentions)
  const prompt = (text: string) => userMessage([{ type: 'text', text }, attachmentBlock(`${text}.ts`, `about ${text}`)])
  await app.ctx.sessions.write(app.session, () => {
    app.agent.inject(prompt('a'))
    app.agent.followup(prompt('b'))
    app.agent.followup(prompt('c'))
  })
  await app.agent.whenIdle()
  const [a, b, c] = app.session
    .ofType('user/message')
    .filter(({ data }) => data.source.kind === 'user')
    .map(({ seq }) => seq)
  const draft = (...texts: string[]) => ({
    text: texts.join('\n\n'),
    chips: texts.map(text => ({ kind: 'text', label: `${text}.ts`, text: `about ${text}` })),
  })
  const turnStart = app.session.ofType('turn/start')[1].seq
  expect([a, b, c, turnStart].map(seq => draftOf(promptsUpTo(app.session, seq), 'Image'))).toEqual([
    draft('a'),
    draft('a', 'b'),
    draft('c'),
    draft('c'),
  ])
})
