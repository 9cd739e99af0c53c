import { bundle as base } from 'reins:bundle/base'
import { expect, onTestFinished, test } from 'vitest'
import { boot } from '../../src/boot/boot.ts'
import { reloadTree } from '../../src/boot/reload.ts'
import { userMessage } from '../../src/session/messages.ts'
import { bootApp, says } from '../support/app.ts'
import { writeFiles, type Files } from '../support/scratch.ts'
import { toolPlugin } from './home.ts'

const MINE = '- insert: [{id: mine, name: ./mine.js}]\n'

async function setUp() {
  const {
    ctx: { app },
    scratch,
    model,
    dispose,
  } = await bootApp()
  await dispose()
  const options = { app, bundles: [base], log: () => {} }
  const booted = await boot(options)
  onTestFinished(booted.dispose)
  const change = (files: Files) => {
    writeFiles(scratch.home, files)
    return reloadTree(booted, options)
  }
  return { ctx: booted.ctx, model, change }
}

test('only the rows that changed restart, and a bad edit leaves the last good tree', async () => {
  const { ctx, change } = await setUp()
  const { agent } = await ctx.agents.create()
  const answer = () => ctx.tools.get('mine')?.execute()
  expect(await change({ 'mine.js': toolPlugin('mine', '1'), 'cordis.patch.yml': MINE })).toEqual(['mine'])
  expect(await change({ 'cordis.patch.yml': `# A comment.\n${MINE}` })).toEqual([])
  expect([await change({ 'mine.js': toolPlugin('mine', '2') }), answer()]).toEqual([['mine'], 2])

  await expect(change({ 'cordis.patch.yml': '- {id: mine' })).rejects.toMatchObject({ location: { line: 1 } })
  await expect(
    change({ 'mine.js': toolPlugin('read'), 'cordis.patch.yml': `${MINE}- {id: tool-todo, disabled: true}` }),
  ).rejects.toThrow(/"mine" .* already registered/)
  expect([answer(), ctx.tools.get('todo_write')?.name, ctx.agents.get(agent.id)]).toEqual([2, 'todo_write', agent])

  await change({ 'cordis.patch.yml': '[]' })
  expect(answer()).toBeUndefined()
})

test('a change waits for the running turn, and a session outlives the restart of its storage', async () => {
  const { ctx, model, change } = await setUp()
  const { promise: hold, resolve: release } = Promise.withResolvers()
  model.play([says('One.', { hold }), says('Two.'), says('Three.')])
  const { agent: first } = await ctx.agents.create()
  const send = async (text: string) => {
    const { agent } = await ctx.agents.open(first.id)
    await ctx.sessions.write(agent.session, () => agent.followup(userMessage(text)))
    await agent.whenIdle()
  }
  const turn = send('First.')
  await expect.poll(() => model.requests).toHaveLength(1)
  const changed = change({ 'cordis.patch.yml': '- {id: session-persistence-jsonl, config: {writeBatchMaxDelayMs: 5}}' })
  await expect.poll(() => first.session.entries.some(({ type }) => /chunk/.test(type))).toBe(true)
  release()
  await Promise.all([turn, changed])
  await send('Second.')
  await expect(change({ 'cordis.patch.yml': '- {id: tools, disabled: true}' })).rejects.toThrow(/needs tools/)
  await send('Third.')
  const { session } = await ctx.sessionPersistence.inspect(first.id)
  expect(session.ofType('turn/end').map(({ data }) => data.reason.kind)).toEqual([
    'completed',
    'completed',
    'completed',
  ])
})
