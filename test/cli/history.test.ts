import { join } from 'node:path'
import { expect, test } from 'vitest'
import { plant, sampleFrames } from '../storage/support.ts'
import { setUpCli } from '../support/cli.ts'
import { FOREVER, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'

test('sessions are listed, searched, archived and restored', async () => {
  const cli = await setUpCli({ model: [says('用 parseHeaderLine 解析'), says('Second answer')] })
  const sessions = async (...args: string[]) => {
    const { code, stdout, stderr } = await cli.run(['sessions', ...args, '--json'])
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
    return JSON.parse(stdout)
  }
  expect([await sessions('list'), await sessions('search', 'anything')]).toEqual([[], []])
  cli.model.onSideRequest = () => says('', { hold: FOREVER })
  await cli.run(['How is a header read?'])
  await cli.run(['Another task'])
  const listed = await sessions('list')
  expect(listed).toMatchObject([
    { title: 'Another task', cwd: cli.workspace, status: 'idle' },
    { title: 'How is a header read?', turns: 1 },
  ])
  const { id } = listed[1]
  expect(await sessions('search', '解析')).toMatchObject([
    {
      id,
      title: 'How is a header read?',
      cwd: cli.workspace,
      seq: expect.any(Number),
      snippet: '用 parseHeaderLine 解析',
    },
  ])
  expect((await cli.run(['sessions', 'search', 'second', 'answer'])).stdout).toMatch(
    /^session-\S+ {2}\d{4}-\d\d-\d\d \d\d:\d\d {2}Another task {2}\(.*\)\n {4}Second answer\n$/,
  )

  expect(await sessions('archive', id)).toEqual({ archivedSessionIds: [id] })
  expect(await Promise.all([sessions('list'), sessions('list', '--archived'), sessions('search', 'header')])).toEqual([
    [listed[0]],
    [listed[1]],
    [],
  ])
  expect(await sessions('unarchive', id)).toEqual({ archivedSessionIds: [] })
  expect(await sessions('list')).toEqual(listed)
  expect(await cli.run(['sessions', 'archive', 'nope'])).toEqual({
    code: 1,
    stdout: '',
    stderr: 'reins: No session has the id nope.\n',
  })
})

test('a session that another process runs is marked as running, and as failed once that process is killed', async () => {
  const cli = await setUpCli({ model: [says('Working', { hold: FOREVER })] })
  const status = async () => JSON.parse((await cli.run(['sessions', 'list', '--json'])).stdout)[0]?.status
  const { child, done } = cli.start(['Take your time'])
  await expect.poll(status).toBe('running')
  const found = async () => JSON.parse((await cli.run(['sessions', 'search', 'your time', '--json'])).stdout)
  await expect.poll(found).toMatchObject([{ status: 'running' }])
  child.kill('SIGKILL')
  await done
  expect(await status()).toBe('failed')
  expect(await found()).toMatchObject([{ status: 'failed' }])
})

test('the sessions command starts only the rows about logs, unless a plugin of the user may need others', async () => {
  const cli = await setUpCli({ model: [] })
  writeFiles(cli.workspace, {
    'broken.yml': '- {id: turn-budget, config: {nonsense: true}}\n',
    'own.yml': '- insert: [{id: own, name: ./own.cjs}]\n',
    'own.cjs': 'module.exports = { inject: ["tools"], apply: ctx => { console.error(typeof ctx.tools.register) } }\n',
  })
  expect(await cli.run(['--patch', 'broken.yml', 'sessions', 'list', '--json'])).toEqual({
    code: 0,
    stdout: '[]\n',
    stderr: '',
  })
  expect(await cli.run(['--patch', 'own.yml', 'sessions', 'list', '--json'])).toEqual({
    code: 0,
    stdout: '[]\n',
    stderr: 'function\n',
  })
})

test('a search with no result prints an empty list, and --help describes the subcommands', async () => {
  const cli = await setUpCli({ model: [] })
  plant(join(cli.scratch.home, 'sessions'), 'a', Buffer.concat(sampleFrames('a', 1)))
  await cli.run(['sessions', 'archive', 'a'])
  expect(await cli.run(['sessions', 'search', 'Task', '--json'])).toEqual({ code: 0, stdout: '[]\n', stderr: '' })

  expect(await cli.run(['sessions', '--help'])).toEqual({
    code: 0,
    stdout: expect.stringMatching(/^Usage: reins sessions.*fork ID \[--turn N\]/s),
    stderr: '',
  })
  expect((await cli.run(['sessions', 'search', '-h'])).stdout).toMatch(/^Usage.*\n {2}search TEXT.*\n$/)
})
