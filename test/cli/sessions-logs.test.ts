/** `reins sessions show`, `fork`, `export`, `import` and `verify`. */
import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { frame } from '../storage/sample-log.mts'
import { plant, sampleFrames } from '../storage/support.ts'
import { setUpCli } from '../support/cli.ts'
import { says } from '../support/model.ts'

async function setUp() {
  const cli = await setUpCli({ model: () => says('Carrying on.') })
  const sessions = (...args: string[]) => cli.run(['sessions', ...args])
  return {
    ...cli,
    sessions,
    root: join(cli.scratch.home, 'sessions'),
    json: async (...args: string[]) => JSON.parse((await sessions(...args, '--json')).stdout),
  }
}

test('show repairs in memory only, by id or by file; verify reports on every log', async () => {
  const { root, sessions, json } = await setUp()
  plant(root, 'good', Buffer.concat(sampleFrames('good', 1)))
  const bytes = Buffer.concat(sampleFrames('torn', 1)).subarray(0, -20)
  const path = plant(root, 'torn', bytes)
  const frames = sampleFrames('flipped', 2)
  frames[5][40] ^= 1
  plant(root, 'flipped', Buffer.concat(frames))

  const [byId, byFile, flipped, verified, text] = await Promise.all([
    json('show', 'torn'),
    json('show', path),
    json('show', 'flipped'),
    json('verify'),
    sessions('verify'),
  ])
  expect(byId).toEqual({
    header: expect.objectContaining({ id: 'torn' }),
    eventCount: 13,
    messages: [expect.anything(), expect.anything(), expect.anything()],
  })
  expect(byFile).toEqual(byId)
  expect(flipped.damage.message).toContain('checksum')
  expect(Object.fromEntries(verified.map(({ id, status }) => [id, status]))).toEqual({
    good: 'ok',
    torn: 'torn',
    flipped: 'corrupt',
  })
  expect(text).toMatchObject({ code: 1, stdout: expect.stringContaining('Checked 3; 1 cannot be continued.') })
  expect(readFileSync(path)).toEqual(bytes)
})

test('verify fails on a session database that it cannot open, and still checks the other logs', async () => {
  const { root, sessions, scratch } = await setUp()
  plant(root, 'good', Buffer.concat(sampleFrames('good', 1)))
  writeFileSync(join(scratch.home, 'sessions.sqlite'), 'This is not a database.'.repeat(50))
  writeFileSync(
    join(scratch.home, 'cordis.patch.yml'),
    '- {id: session-persistence-jsonl, disabled: true}\n- {id: session-persistence-sqlite, disabled: false}\n',
  )
  expect(await sessions('verify')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /ok +good\ncorrupt +sessions.sqlite\n.*Checked 1; sessions.sqlite could not be read/s,
    ),
  })
})

test('a log or folder that cannot be opened is named, and hides no other from verify, list or import', async () => {
  const { root, sessions, run, scratch } = await setUp()
  const project = dirname(dirname(plant(root, 'good', Buffer.concat(sampleFrames('good', 1)))))
  // Unlike permissions, these stop the superuser too.
  mkdirSync(join(project, 'closed-log', 'session.jsonl.zstd', 'inner'), { recursive: true })
  for (const loop of [join(project, 'closed-folder'), join(root, '--closed-project--'), join(root, 'lost+found')])
    symlinkSync(loop, loop)

  const verified = await sessions('verify', '--json')
  expect([
    verified.code,
    JSON.parse(verified.stdout)
      .map(({ id, status }) => `${id} ${status}`)
      .sort(),
  ]).toEqual([1, ['--closed-project-- corrupt', 'closed-folder corrupt', 'closed-log corrupt', 'good ok']])
  for (const listed of [await sessions('list'), await sessions('list')]) {
    expect(listed.stdout).toMatch(/^good .*\n$/)
    for (const name of ['closed-project', 'closed-folder', 'closed-log']) expect(listed.stderr).toContain(name)
  }
  expect(
    (await run(['sessions', 'import', root], { env: { REINS_HOME: join(scratch.dir, 'other-home') } })).stdout,
  ).toContain('1 imported, 0 already here, 1 skipped.')
})

test('a list, cold or cached, and a search say of a damaged log what verify says', async () => {
  const { root, json } = await setUp()
  const plain = (id: string, edit: (lines: string[]) => unknown) => {
    const lines = Buffer.concat(sampleFrames(id, 3, 'none'))
      .toString()
      .split(/^/m)
    edit(lines)
    return plant(root, id, lines.join(''), 'none')
  }
  plant(root, 'a-line-cut', Buffer.concat([...sampleFrames('a-line-cut', 3), frame('{"type"')]))
  plain('not-json', lines => lines.splice(17, 0, 'oops\n'))
  plain('no-seq', lines => lines.push('{}\n'))
  plain('early-seq', lines => lines.push(lines[2]))
  plain('bad-row', lines => lines.push('{"type":"text-chunks"}\n'))
  const moved = dirname(plain('moved', () => undefined))
  renameSync(moved, `${moved} copy`)
  // A hidden folder holds no sessions, whatever is left in their old place.
  plant(root, 'thrown-away', '')
  renameSync(
    dirname(dirname(plant(join(root, '.other'), 'thrown-away', Buffer.concat(sampleFrames('thrown-away', 1))))),
    join(root, '.trash'),
  )

  const verified = await json('verify')
  expect(Object.fromEntries(verified.map(({ id, eventCount }) => [id, eventCount]))).toEqual({
    'a-line-cut': 39,
    'not-json': 26,
    'no-seq': 39,
    'early-seq': 39,
    'bad-row': 39,
    'moved copy': 39,
  })
  const expected = Object.fromEntries(verified.map(({ id, detail }) => [id, [id === 'not-json' ? 2 : 3, detail]]))
  for (const args of [['list'], ['list'], ['search', 'Task']]) {
    expect(Object.fromEntries((await json(...args)).map(({ id, turns, damage }) => [id, [turns, damage]]))).toEqual(
      expected,
    )
  }
  expect((await json('show', (await json('fork', 'moved copy')).id)).messages).toHaveLength(9)
})

test('a fork at a turn is exported, imported into another home, and continued there', async () => {
  const { root, sessions, json, run, scratch, model } = await setUp()
  plant(root, 's', Buffer.concat(sampleFrames('s', 3)))
  const id = (await sessions('fork', 's', '--turn', '2')).stdout.trim()
  expect((await json('show', id)).header).toMatchObject({ parentSession: 's', seedLength: 26 })
  const file = join(scratch.dir, 'fork.jsonl')
  writeFileSync(file, (await sessions('export', id, '--format', 'jsonl')).stdout)
  const env = { REINS_HOME: join(scratch.dir, 'other-home') }
  expect((await run(['sessions', 'import', file], { env })).stdout).toBe('1 imported, 0 already here, 0 skipped.\n')
  expect(await run(['--resume', id, 'Go on.'], { env })).toMatchObject({ code: 0 })
  expect(model.bodies[0].match(/Task \d/g)).toEqual(['Task 1', 'Task 2'])
})

test('an import that can take nothing says why and exits 1', async () => {
  const { root, sessions } = await setUp()
  expect(await sessions('import', plant(root, 's', '[]\n', 'none'))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('header cannot be read'),
  })
})

test.each([
  [[], 'Usage: reins sessions COMMAND'],
  [['shw'], '"sessions shw" is not a command'],
  [['show'], 'Usage: reins sessions show ID_OR_FILE'],
  [['show', 'nothing'], 'neither the id of a session nor a log file'],
  [['fork', 's', '--turn', '9'], 'no finished turn "9"; it has 1'],
  [['export', 's', '--format', 'pdf'], 'Use markdown or jsonl'],
  [['import'], '.dsh does not exist'],
])('sessions %j says what is wrong', async (args, message) => {
  const { root, sessions } = await setUp()
  plant(root, 's', Buffer.concat(sampleFrames('s', 1)))
  expect(await sessions(...args)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(message) })
})

test('a history large enough to be read on two threads is listed as when it is read on one', async () => {
  const { root, scratch, json } = await setUp()
  const list = async () => (await json('list')).sort((a, b) => a.id.localeCompare(b.id))
  let piecemeal
  for (let at = 1; at <= 1250; at++) {
    const frames = sampleFrames(`log-${at}`, 1 + (at % 4))
    if (at % 125 === 0) frames.at(-2)[20] ^= 1
    const path = plant(root, `log-${at}`, Buffer.concat(frames))
    // Among compressed logs: a plain one, one beside an empty compressed file, a folder with no log, and a stray file.
    if (at % 100 === 1) rmSync(path)
    if (at % 100 === 2) writeFileSync(path, '')
    if (at % 100 === 1 || at % 100 === 2)
      plant(root, `log-${at}`, Buffer.concat(sampleFrames(`log-${at}`, 2, 'none')), 'none')
    if (at % 100 === 3) mkdirSync(`${dirname(path)}-empty`)
    if (at % 100 === 4) writeFileSync(`${dirname(path)}.txt`, 'notes')
    if (at % 250 === 0) piecemeal = await list()
  }
  rmSync(join(scratch.home, 'storages'), { recursive: true })
  expect(await list()).toEqual(piecemeal)
  expect([piecemeal.length, piecemeal.filter(({ damage }) => damage).length]).toEqual([1250, 10])
})
