import { expect, test } from 'vitest'
import { bootApp, calls, says } from '../support/app.ts'

async function run(callAt, steps = 30, prepare = () => {}) {
  let step = 0
  const model = () => (step < steps ? calls(...callAt(step++)) : says('Done.'))
  const app = await bootApp({ files: { a: 'x\n' }, model, approve: true })
  prepare(app)
  const reason = await app.send('Go.')
  const reminders = app.events('user/message').filter(({ source }) => source.plugin === 'repeat-tool-reminder')
  return { app, reason, reminders, steps: step }
}

const replace = (from, to) => ['edit', { file_path: 'a', old_string: from, new_string: to }]
const cycle =
  (...list) =>
  n =>
    list[n % list.length]

test.each([
  ['one failing call', () => ['read', { file_path: 'gone' }]],
  ['invalid JSON', () => ['read', '{"file_path']],
  ['a cycle of three', cycle(['read', { file_path: 'a' }], replace('q', 'r'), ['bash', { command: 'exit 1' }])],
  ['an edit and its reverse', cycle(replace('x', 'y'), replace('y', 'x'))],
  ['failures that quote varied arguments', n => ['read', { file_path: `gone${'x'.repeat(n)}.txt` }]],
  ['a failure with a changing time', n => ['bash', { command: `date +%T.%N; exit 2 # try ${n}` }]],
  ['the same page under another limit', n => ['read', { file_path: 'a', limit: 10 + n }]],
  ['a command under another description', n => ['bash', { command: 'ls', description: `Try ${n}` }]],
])('%s is reminded, and with nobody to ask ends the turn as unfinished', async (_name, callAt) => {
  const { reason, reminders, steps } = await run(callAt)
  expect(reason).toMatchObject({ kind: 'error', error: { code: 'NO_PROGRESS' } })
  expect(reminders).toHaveLength(3)
  expect(steps).toBeLessThan(20)
})

test.each([
  ['polling that sleeps', cycle(['bash', { command: 'sleep 0.01' }], ['bash', { command: 'test -f ready' }])],
  [
    'polling a running job',
    n =>
      n ? ['job_output', { job_id: 'bash-1' }] : ['bash', { command: 'tail -f /dev/null', run_in_background: true }],
  ],
  ['polling whose answer changes', () => ['bash', { command: 'echo >> log; wc -l < log' }]],
  ['one file after another', n => ['write', { file_path: `f${n}`, content: 'x' }]],
  ['one silent command after another', n => ['bash', { command: `mkdir d${n}` }]],
  ['new edits between runs of a failing test', n => (n % 2 ? ['bash', { command: 'exit 1' }] : replace('x', `x${n}`))],
])('%s goes on', async (_name, callAt) => {
  const { reason, reminders } = await run(callAt, 24)
  expect(reason).toEqual({ kind: 'completed' })
  expect(reminders).toEqual([])
})

test('the user is asked, can redirect the model, and can stop it', async () => {
  const answers = [{ selected: [], text: 'Look in b.' }, { selected: ['Stop here'] }]
  const { app, reason, steps } = await run(
    () => ['read', { file_path: 'gone' }],
    100,
    ({ ctx }) =>
      ctx.userQuestions.registerProvider(async ({ questions }) => [{ id: questions[0].id, ...answers.shift() }]),
  )
  expect(reason).toMatchObject({ kind: 'aborted' })
  expect(steps).toBe(24)
  expect(app.model.requests[12].messages.at(-1).content).toContain('Look in b.')
})
