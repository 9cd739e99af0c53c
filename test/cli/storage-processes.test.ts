/** Real processes that are killed, and that race for one session. */
import { readdirSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import type { SessionEvent } from '../../src/session/events.ts'
import { expandEntry } from '../../src/session/entries.ts'
import { bootApp } from '../storage/support.ts'
import { setUpCli } from '../support/cli.ts'
import { calls, FOREVER, says } from '../support/model.ts'

const FREELY = ['--permission', 'danger-full-access']
const LANES = 4

async function setUp() {
  const cli = await setUpCli({ model: () => says('Ready.') })
  const {
    ctx: { sessionPersistence: persistence },
  } = await bootApp({ scratch: cli.scratch })
  const startSession = async () =>
    JSON.parse((await cli.run(['--json', ...FREELY, 'Begin.'])).stdout.split('\n')[0]).id as string
  return { cli, persistence, startSession }
}

test('over 200 random kills, all that the model was sent and every side effect is in a log that continues', async () => {
  // A kill comes some milliseconds after the run's first, second or third request, or during its start.
  const kills = await fc.sample(fc.tuple(fc.nat(3), fc.nat(100)), { seed: 7, numRuns: 200, unbiased: true })
  await Promise.all(
    Array.from({ length: LANES }, async (_, lane) => {
      const { cli, persistence, startSession } = await setUp()
      const id = await startSession()
      let earlier: SessionEvent[] = []
      let files = 0
      for (const [run, [after, chance]] of kills.filter((_, at) => at % LANES === lane).entries()) {
        let requests = 0
        const kill = (ms: number) => void setTimeout(ms).then(() => child.kill('SIGKILL'))
        cli.model.play(() => {
          if (++requests === after) kill(chance / 10)
          return calls(
            'write',
            { file_path: `file-${++files}.txt`, content: 'x' },
            { text: 'Writing it now.', ...(requests > 4 && { hold: FOREVER }) },
          )
        })
        const { child, done } = cli.start(['--resume', id, `Prompt ${run}.`])
        if (!after) kill(30 + chance * 2)
        expect(await done).toMatchObject({ code: null })

        const { damage, writer } = await persistence.inspect(id)
        expect([damage, writer]).toEqual([undefined, undefined])
        const stored = (await persistence.readFrom(id, 0)).flatMap(expandEntry)
        expect(JSON.stringify(stored.slice(0, earlier.length))).toBe(JSON.stringify(earlier))
        earlier = stored
        const logged = (type: string) => JSON.stringify(stored.filter(event => event.type === type))
        const [results, toolCalls] = [logged('tool/result'), logged('tool/call')]
        const sent = cli.model.requests.at(-1)!.messages
        if (requests) expect(logged('user/message')).toContain(`Prompt ${run}.`)
        expect(sent.filter(({ tool_call_id: call }) => call && !results.includes(`"${call}"`))).toEqual([])
        expect(
          readdirSync(cli.workspace).filter(name => /^file-\d+\.txt$/.test(name) && !toolCalls.includes(name)),
        ).toEqual([])
      }
      expect(readdirSync(cli.workspace).length).toBeGreaterThan(10)
      cli.model.play(() => says('Still here.'))
      expect(await cli.run(['--resume', id, 'Finish.'])).toMatchObject({ code: 0, stdout: 'Still here.\n' })
    }),
  )
}, 300_000)

test('of racing writers each has its turn in the log, or is told that the session is running and exits 1', async () => {
  const { cli, persistence, startSession } = await setUp()
  const id = await startSession()
  cli.model.play(() => says('One two three.', { delayMs: 5 }))
  const prompts = Array.from({ length: 12 }, (_, at) => `Racer ${at}.`)
  const runs = await Promise.all(prompts.map(prompt => cli.run(['--resume', id, prompt])))
  for (const { code, stderr } of runs) if (code) expect(stderr).toMatch(/running in a terminal \(process \d+\)/)
  const { events } = await persistence.load(id)
  const logged = events.flatMap(event =>
    event.type === 'user/message' ? (JSON.stringify(event.data).match(/Racer \d+\./) ?? []) : [],
  )
  expect(logged.sort()).toEqual(prompts.filter((_, at) => runs[at].code === 0).sort())
  expect(logged).not.toEqual([])
  expect(events.filter(event => event.type === 'turn/end' && event.data.reason.kind !== 'completed')).toEqual([])
  expect(await persistence.list()).toHaveLength(1)
})

test("a window follows a terminal's turn, and when that process dies closes the turn and takes over", async () => {
  const { cli, startSession } = await setUp()
  const id = await startSession()
  cli.model.play([says('Half a reply ', { hold: FOREVER })])
  const { child, done } = cli.start(['--resume', id, 'Go.'])
  await expect.poll(() => cli.model.requests.length).toBe(2)
  const window = await bootApp({ scratch: cli.scratch, resume: id, model: [says('Taken over.')] })
  let writer: unknown
  window.ctx.sessionPersistence.watch(id, view => {
    writer = view.writer
  })
  await expect.poll(() => writer).toMatchObject({ pid: child.pid })
  await expect.poll(() => JSON.stringify(window.session.entries)).toContain('reply ')
  expect(await cli.run(['--resume', id, 'Me too.'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`process ${child.pid}`),
  })

  child.kill('SIGKILL')
  await done
  await expect
    .poll(() => writer ?? window.session.last('turn/end')?.data)
    .toEqual({ turn: 2, reason: { kind: 'interrupted' } })
  expect(await window.send('Continue.')).toEqual({ kind: 'completed' })
})
