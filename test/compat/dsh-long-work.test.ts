/** Real dsh on the logs of compaction, subagents, scripts, goals and reminders. */
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { byPrompt } from '../support/agents.ts'
import { bootApp, calls, says } from '../support/app.ts'
import { useSmallModel } from '../support/window.ts'
import { requireDsh } from './dsh-install.mts'
import { assertDshAccepts } from './dsh.ts'

beforeAll(() => void requireDsh(), 900_000)

test('dsh accepts a log that was pruned and compacted, under pressure and by command', async () => {
  const app = await bootApp({ files: { 'AGENTS.md': 'Use tabs.' } })
  await useSmallModel(app, {
    window: 32_000,
    reply: (_request, n) => (n < 40 ? { call: ['emit', { chars: 12_000, n }] } : { text: 'Done.' }),
  })
  await app.send('Go.')
  await app.ctx.commands.execute(app.agent, '/compact')
  expect([app.events('compaction/prune').length > 0, app.events('compaction/summary').length > 1]).toEqual([true, true])
  await app.dispose()
  await assertDshAccepts(join(app.scratch.home, 'sessions'))
})

test('dsh accepts the logs of a parent and all its children', async () => {
  const child = { description: 'Part', prompt: 'Child' }
  const app = await bootApp({
    files: { 'a.txt': 'x' },
    model: byPrompt({
      First: [says('Ready.')],
      Go: request =>
        request.messages.some(({ role }) => role === 'tool')
          ? says('Done.')
          : {
              calls: [
                ['subagent', child],
                ['subagent_fork', child],
                ['subagent', { ...child, run_in_background: true }],
                [
                  'workflow',
                  {
                    meta: { name: 'w' },
                    script: 'phase("p"); return parallel([1, 2].map(() => () => agent("Child")))',
                  },
                ],
                ['run_code', { code: 'return tools.read({ file_path: "a.txt" })' }],
                ['schedule_create', { prompt: 'Later', every_seconds: 600 }],
                ['create_goal', { objective: 'Finish', max_goal_rounds: 1 }],
              ],
            },
      Child: request =>
        request.messages.at(-1).role === 'tool' ? says('Read.') : calls('read', { file_path: 'a.txt' }),
    }),
  })
  await app.send('First')
  await app.send('Go')
  await expect.poll(() => !app.ctx.subagents.isBusy(app.agent.id) && app.agent.status, { timeout: 30_000 }).toBe('idle')
  expect([app.events('reins/subagent-settled').length, app.events('tool/result').filter(({ error }) => error)]).toEqual(
    [5, []],
  )
  await app.dispose()
  await assertDshAccepts(join(app.scratch.home, 'sessions'))
})
