/** A home of release 0.1 with what is not on by default: plain and SQLite logs, SQLite storage, a saved key and model, and trust. Never change it. */
import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { bootApp, says } from '../support/app.ts'
import { makeScratch } from '../support/scratch.ts'

const FOLDER = join(import.meta.dirname, '0.1-options')

test('a home with every option opens whole, and its sessions continue with its key and model', async () => {
  const { sessions, archived } = JSON.parse(readFileSync(join(FOLDER, 'read.json'), 'utf8'))
  const scratch = makeScratch()
  onTestFinished(scratch.remove)
  cpSync(join(FOLDER, 'home'), scratch.home, { recursive: true })
  const { ctx, model, send } = await bootApp({
    scratch,
    env: { DEEPSEEK_API_KEY: undefined },
    model: () => says('Going on.'),
  })

  expect((await ctx.sessionPersistence.list()).map(({ id }) => id).sort()).toEqual(Object.keys(sessions).sort())
  expect((await ctx.workspaceRegistry.list()).archivedSessionIds).toEqual(archived)
  expect(await ctx.trust.list()).toMatchObject([{ kind: 'MCP servers', source: '/tmp/shop/.mcp.json' }])
  expect((await ctx.agentDefaultModel.status()).selection).toEqual({
    provider: 'deepseek-official',
    model: 'deepseek-v4-pro',
    reasoningEffort: 'max',
  })
  for (const [id, whole] of Object.entries(sessions)) {
    const { meta, session, damage } = await ctx.sessionPersistence.inspect(id)
    expect({ header: meta, eventCount: session.length, messages: session.deriveMessages(), damage }).toEqual(whole)
    expect(await send('Go on.', (await ctx.agents.open(id)).agent)).toEqual({ kind: 'completed' })
  }
  expect(new Set(model.keys)).toEqual(new Set(['Bearer not-a-real-key']))
})
