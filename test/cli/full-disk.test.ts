import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { DIST } from '../../scripts/paths.mts'
import { quote } from '../../src/capabilities/shell/service.ts'
import { setUpCli } from '../support/cli.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'

async function fillDiskDuringReply(reply = says('Forty-two.')) {
  const cli = await setUpCli()
  const marker = join(cli.scratch.dir, 'full')
  cli.model.play([() => (writeFileSync(marker, ''), reply), says('Yes.')])
  const command = [
    process.execPath,
    '--require',
    join(import.meta.dirname, 'fixtures', 'full-disk.cjs'),
    join(DIST, 'cli.js'),
    'What is it?',
  ]
  return { ...cli, command, env: { FULL_DISK: marker }, freeSpace: () => rmSync(marker) }
}

async function startScript(reply?: ReturnType<typeof says>) {
  const cli = await fillDiskDuringReply(reply)
  const { child, done } = cli.start([], cli)
  let said = ''
  child.stderr!.on('data', text => {
    said += text
  })
  await expect.poll(() => said).toMatch(/The disk is full.*Waiting/s)
  return { ...cli, child, done }
}

test('with a full disk a script gets the answer and waits for space, and then nothing is lost', async () => {
  const { run, done, freeSpace, model } = await startScript()
  freeSpace()
  expect(await done).toMatchObject({ code: 0, stdout: 'Forty-two.\n' })
  await run(['--continue', 'Sure?'])
  expect(model.bodies[1]).toContain('Forty-two.')
})

test('a turn that a full disk stopped says when it is saved, why it stopped and how to go on', async () => {
  const { done, freeSpace } = await startScript(calls('glob', { pattern: '*' }))
  freeSpace()
  expect(await done).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Waiting.*\nSaved\.\n.*reins: The disk is full.*reins --resume/s),
  })
})

test('a script that is told to stop waiting hears what was not saved, and can go on later', async () => {
  const { run, child, done, freeSpace, model } = await startScript()
  child.kill('SIGTERM')
  expect(await done).toEqual({
    code: 1,
    stdout: 'Forty-two.\n',
    stderr: expect.stringMatching(/were not saved.*The disk is full/s),
  })
  freeSpace()
  expect(await run(['--continue', 'Sure?'])).toMatchObject({ code: 0 })
  expect(model.bodies[1]).toContain('What is it?')
})

test('what is logged as the command closes is waited for too', async () => {
  const { start, run, scratch, command, env, freeSpace, model } = await fillDiskDuringReply()
  model.play([says('Forty-two.')])
  writeFiles(scratch.home, {
    'cordis.patch.yml': '- insert: [{id: late, name: ./late.cjs}]\n',
    'late.cjs': `exports.apply = ctx => { ctx.on('agent/stopping', ({ agent }) => {
      require('node:fs').writeFileSync(process.env.FULL_DISK, '')
      agent.session.append('feedback/record', { text: 'Last words' })
    }) }`,
  })
  const { child, done } = start([], { command, env })
  let said = ''
  child.stderr!.on('data', text => {
    said += text
  })
  await expect.poll(() => said).toContain('Waiting')
  freeSpace()
  expect(await done).toMatchObject({ code: 0 })
  const [{ id }] = JSON.parse((await run(['sessions', 'list', '--json'])).stdout)
  expect((await run(['sessions', 'export', id, '--format', 'jsonl'])).stdout).toContain('Last words')
})

test('on a terminal the command waits for space, and then nothing is lost', async () => {
  const { start, run, command, env, freeSpace, model } = await fillDiskDuringReply()
  const { child, done } = start([], { command: ['script', '-qec', command.map(quote).join(' '), '/dev/null'], env })
  let shown = ''
  child.stdout!.on('data', text => {
    shown += text
  })
  await expect.poll(() => shown).toMatch(/Forty-two.*The disk is full.*Waiting/s)
  freeSpace()
  expect(await done).toMatchObject({ code: 0 })
  await run(['--continue', 'Sure?'])
  expect(model.bodies[1]).toContain('Forty-two.')
})
