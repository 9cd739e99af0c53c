import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { cleanTitle, fallbackTitle, SHIPPED_LIMITS } from '../../src/history/title/text.ts'
import { bootApp, fails, FOREVER, says, type TestApp } from '../support/app.ts'

const NO_MODEL_TITLES = [{ id: 'session-title-llm', disabled: true }]
const titleOf = (app: TestApp) => app.ctx.sessionTitle.get(app.session)

function gate() {
  let open!: () => void
  return {
    opened: new Promise<void>(resolve => {
      open = resolve
    }),
    open,
  }
}

test('the first words are the title at once, and the model improves on them without holding up the reply', async () => {
  const app = await bootApp({ model: [says('Done.'), says('Again.')] })
  const { opened, open } = gate()
  app.model.onSideRequest = () => says('"Repair the login form."\nHope that helps!', { hold: opened })
  expect(await app.send('Please fix the login form, it rejects every password')).toEqual({ kind: 'completed' })
  const prompt = app.session.ofType('user/message')[0].seq
  expect(app.events('session/title')).toEqual([
    { title: 'Please fix the login form,', messageSeqs: [prompt], source: { kind: 'fallback' } },
  ])

  open()
  await expect.poll(() => titleOf(app)).toBe('Repair the login form')
  expect(app.events('session/title')[1]).toMatchObject({
    messageSeqs: [prompt],
    source: { kind: 'provider', provider: 'session-title-llm', model: { provider: 'deepseek-official' } },
  })
  expect(app.model.sideRequests[0]).toMatchObject({ max_tokens: 64, thinking: { type: 'disabled' } })
  expect(app.ctx.sessionProjections.snapshot(app.session).values.title).toBe('Repair the login form')

  await app.send('And the logout button')
  await app.dispose()
  expect(app.model.sideRequests).toHaveLength(1)
  expect(app.events('session/title-llm-request')).toEqual([])
})

test.each([
  ['fails', fails(500, 'Overloaded')],
  ['runs past its limit', says('Let me think about', { finish: 'length' })],
  ['never ends', says('Slow', { hold: FOREVER })],
])('a title request that %s leaves the first words, warns nobody and lets the product stop', async (_, reply) => {
  const app = await bootApp({ model: [says('Done.')] })
  app.model.onSideRequest = () => reply
  await app.send('Tidy up')
  await expect.poll(() => app.model.sideRequests).toHaveLength(1)
  await app.dispose()
  expect(app.events('session/title').at(-1)?.title).toBe('Tidy up')
  expect(app.logged.filter(line => /^(warn|error)/.test(line))).toEqual([])
})

test('a title that is nearly there when the product stops is saved', async () => {
  const app = await bootApp({ model: [says('Done.')], patches: NO_MODEL_TITLES })
  const { opened, open } = gate()
  app.ctx.sessionTitle.register(async session =>
    opened.then(() => `${session.deriveMessages().length > 1 ? 'Late' : 'Early'} title`),
  )
  await app.send('Tidy up')
  setImmediate(open)
  await app.dispose()
  expect(titleOf(await bootApp({ scratch: app.scratch, resume: app.session.id }))).toBe('Late title')
})

test('a refused request and a subagent ask for no title, and a long prompt is cut', async () => {
  const app = await bootApp({ model: [fails(401, 'Wrong key'), says('Child done.'), says('Done.')] })
  await app.send('长'.repeat(10_000))
  const { agent: child } = await app.ctx.agents.create({
    meta: { origin: 'subagent', parentSession: app.session.id, delegationDepth: 1 },
  })
  await app.send('Look around', child)
  await app.send('Try again')
  await expect.poll(() => titleOf(app)).toBe('Scripted title')
  expect(app.model.sideRequests).toHaveLength(1)
  expect(app.model.sideRequests[0].messages.at(-1)?.content).toBe(`<task>\n${'长'.repeat(1365)}\n</task>`)
})

test('a rename beats a title on its way and every later one, until refresh', async () => {
  const app = await bootApp({ model: () => says('Done.'), patches: NO_MODEL_TITLES })
  const { opened, open } = gate()
  app.ctx.sessionTitle.register({
    id: 'all',
    automatic: 'all-prompts',
    generate: async ({ messages }) => opened.then(() => messages.map(({ text }) => text).join('+')),
  })
  await app.send('a')
  expect(await app.ctx.sessionTitle.rename(app.session, ' \u001b[31mMy\n name ')).toBe('My name')
  open()
  await app.send('b')
  expect(app.events('session/title').at(-1)).toEqual({ title: 'My name', messageSeqs: [], source: { kind: 'user' } })
  await expect(app.ctx.sessionTitle.rename(app.session, ' \u0007 ')).rejects.toMatchObject({
    code: 'SESSION_TITLE_INVALID',
  })

  expect(await app.ctx.sessionTitle.refresh(app.session)).toBe('a+b')
  await app.send('c')
  await expect.poll(() => titleOf(app)).toBe('a+b+c')
})

test('with no provider, refresh goes back to the first words', async () => {
  const app = await bootApp({ model: [says('Done.')], patches: NO_MODEL_TITLES })
  await app.send('Tidy up')
  await app.ctx.sessionTitle.rename(app.session, 'Mine')
  expect(await app.ctx.sessionTitle.refresh(app.session)).toBe('Tidy up')
})

test('a second provider is refused by the name of the first', async () => {
  const { ctx } = await bootApp()
  expect(() => ctx.sessionTitle.register(async () => 'Mine')).toThrow(/"session-title-llm"/)
})

test('a title is one clean line of whole characters within its limit', async () => {
  expect(fallbackTitle('修复登录表单在输入正确密码时仍然报错的问题', SHIPPED_LIMITS)).toBe('修复登录表单在输入正确密码')
  expect(cleanTitle('\ufeff\u001b]0;owned\u0007a\u202eb\r\nc', 80)).toBe('ab c')
  await fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 200 }), text => {
      const title = cleanTitle(text, 80)
      expect(Buffer.byteLength(title)).toBeLessThanOrEqual(80)
      expect(title).not.toMatch(/[\p{Cc}\p{Cs}]|^\s|\s$/u)
      expect(cleanTitle(title, 80)).toBe(title)
    }),
  )
})
