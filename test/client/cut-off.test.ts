import { expect, test } from 'vitest'
import { calls, fails, FOREVER, says } from '../support/model.ts'
import { crash, openView } from './support.ts'

const FAST_RETRIES = { REINS_RETRY_DELAY_MS: '1' }
const cutAfter = (text: string) => ({
  raw(response) {
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    const event = JSON.stringify({ choices: [{ index: 0, delta: { content: text } }] })
    response.write(`data: ${event}\n\n`, () => setTimeout(() => response.destroy(), 20))
  },
})

/** The words are in a search and an export before the session is continued, and then go to the model. */
async function expectKept(ui, query: string, exported: RegExp, sent: RegExp) {
  const { ctx, view } = ui
  const found = await ctx.sessionQuery.findSessions({ query, archivedSessionIds: [] })
  expect(found.map(({ session }) => session.id)).toContain(view.sessionId)
  expect(await ctx.sessionTransfer.export(view.sessionId, 'markdown')).toMatch(exported)
  ui.model.play([says('Finished.')])
  await view.conversation.retry()
  await ui.see('Finished.')
  expect(ui.sent()).toMatch(sent)
}
const expectReplyKept = ui =>
  expectKept(
    ui,
    'quokka',
    /The quokka is\n\n\*The reply was cut off here/,
    /The quokka is\s+Your last reply was cut off/,
  )

test('the reply that was streaming at a crash is kept, as cut off', async () => {
  const ui = await openView({ model: [calls('read', '{"file', { text: 'The quokka is', hold: FOREVER })] })
  await ui.send('Tell me')
  await expect.poll(() => ui.screen.items.at(-1)?.kind).toBe('tool')
  await crash(ui)
  expect(ui.screen.items).toMatchObject([
    { kind: 'prompt' },
    { kind: 'text', text: 'The quokka is', cutOff: true },
    { kind: 'turn-end', reason: { kind: 'interrupted' } },
  ])
  await expectReplyKept(ui)
  expect(ui.said()).toEqual(['Tell me', 'The quokka is', 'Finished.'])
})

test.each([
  ['six cut streams', cutAfter('The quokka is')],
  ['five cut streams and a refusal', fails(503, 'Down')],
])('after %s the last words are kept, as cut off, and the total is a lower bound', async (_, last) => {
  const earlier = ['One', 'Two', 'Three', 'Four', 'The quokka is'].map(cutAfter)
  const ui = await openView({ env: FAST_RETRIES, model: [...earlier, last] })
  await ui.send('Tell me')
  await expect.poll(() => ui.screen.items.at(-1)?.reason?.kind).toBe('error')
  expect(ui.screen.items.filter(({ kind }) => kind === 'text')).toMatchObject([{ text: 'The quokka is', cutOff: true }])
  await expect.poll(() => ui.screen.state.usage.total.uncounted).toBe(6)
  await expectReplyKept(ui)
})

test('a stream that is cut and then succeeds leaves only the whole reply', async () => {
  const ui = await openView({ env: FAST_RETRIES, model: [cutAfter('The quo'), says('Whole.')] })
  await ui.send('Tell me')
  await ui.see('Whole.')
  await ui.idle()
  expect([ui.said(), ui.view.session.ofType('assistant/message').length]).toEqual([['Tell me', 'Whole.'], 1])
})

test("a running command's output is kept after a crash, as cut off", async () => {
  const command = 'printf "built the %s\\n" "quo""kka"; sleep 60'
  const ui = await openView({ approve: true, model: [calls('bash', { command })] })
  await ui.send('Build')
  await expect.poll(() => ui.view.session.last('reins/tool-output'), { timeout: 15_000 }).toBeDefined()
  await crash(ui)
  const call = ui.screen.items.find(({ kind }) => kind === 'tool')
  expect(call).toMatchObject({ status: 'stopped', cutOff: true, text: 'built the quokka\n' })
  const told = /may or may not have taken effect[^]*as far as it was saved:\nbuilt the quokka/
  await expectKept(ui, 'built the quokka', told, told)
})
