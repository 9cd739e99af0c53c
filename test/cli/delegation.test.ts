import { expect, test } from 'vitest'
import { byPrompt, lastResult, promptsOf } from '../support/agents.ts'
import { setUpCli } from '../support/cli.ts'
import { calls, FOREVER, says } from '../support/model.ts'

test('the command waits for a background child, and prints the answer that follows it', async () => {
  const parentIdle = Promise.withResolvers()
  const cli = await setUpCli({
    model: byPrompt({
      Go: [
        calls('subagent', { description: 'd', prompt: 'Work', run_in_background: true }),
        () => parentIdle.resolve() ?? says('Waiting.'),
        request => says(promptsOf(request).at(-1)),
      ],
      Work: [calls('glob', { pattern: '*' }, { hold: parentIdle.promise }), says('The child is done.')],
    }),
  })
  expect(await cli.run(['Go'])).toMatchObject({ code: 0, stdout: expect.stringContaining('The child is done.') })
})

test('after a crash in the middle of a fan-out every log opens, and the parent is told and goes on', async () => {
  const script = 'await parallel([1, 2, 3].map(n => () => agent("Hang " + n)))'
  const cli = await setUpCli({
    model: byPrompt({
      Go: [calls('workflow', { script, meta: { name: 'w' } })],
      Hang: () => says('', { hold: FOREVER }),
      Again: [request => says(lastResult(request))],
    }),
  })
  const { child, done } = cli.start(['Go'])
  await expect.poll(() => cli.model.requests.length).toBe(4)
  child.kill('SIGKILL')
  await done
  const verified = await cli.run(['sessions', 'verify', '--json'])
  expect([verified.code, JSON.parse(verified.stdout).length]).toEqual([0, 4])
  expect(await cli.run(['--continue', 'Again'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/may or may not have taken effect/),
  })
})

test('a parent is told once of a background child that a crash cut off', async () => {
  const cli = await setUpCli({
    model: byPrompt({
      Go: [
        calls('subagent', { description: 'Dig', prompt: 'Hang', run_in_background: true }),
        says('', { hold: FOREVER }),
      ],
      Hang: [says('', { hold: FOREVER })],
      Again: () => says('Heard.'),
    }),
  })
  const { child, done } = cli.start(['Go'])
  await expect.poll(() => cli.model.requests.length).toBe(3)
  child.kill('SIGKILL')
  await done
  for (const prompt of ['Again', 'Again, please']) await cli.run(['--continue', prompt])
  expect(promptsOf(cli.model.requests[4]).filter(text => text.includes('(Dig) has settled'))).toEqual([
    expect.stringContaining('may be half done'),
  ])
})
