import { existsSync, readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import type { Access } from '../../src/agent/tools/service.ts'
import { calls, says } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'
import { ONCE, ownServer, rig, SESSION, WORKSPACE } from './rig.ts'

type Rig = Awaited<ReturnType<typeof rig>>
const write = (file_path: string) => ({ file_path, content: 'new' })

/** A tool that does nothing but declare the access it is given. */
function probeTool(app: Rig) {
  app.ctx.tools.register({
    name: 'probe',
    description: 'x',
    parameters: { type: 'object' },
    access: args => [args as Access],
    execute: () => 'ran',
  })
  return async (...access: Access[]) =>
    (await app.turn(access.map(item => ['probe', item]))).map(text => text === 'ran')
}

describe('tools', () => {
  test('writes ask outside the workspace, through a link, and for what runs unconfined', async () => {
    const app = await rig({ files: { '.env': 'x' }, git: true })
    symlinkSync(app.scratch.userHome, join(app.workspace, 'out'))
    symlinkSync('.git/hooks/pre-commit', join(app.workspace, 'dangling'))
    const ran = probeTool(app)
    const asking = [
      '../x',
      '../project2/x',
      'out/x',
      'dangling',
      '.git/config',
      '.GIT/hooks/x',
      '.vscode/tasks.json',
      '.envrc',
      '.mcp.json',
      '.reins/x',
      '.claude/settings.json',
      'x/HEAD',
      '.env',
    ]
    expect(await ran(...asking.map(path => ({ kind: 'write' as const, path })))).toEqual(asking.map(() => false))
    const free = [
      'src/a.ts',
      '.gitignore',
      '.github/ci.yml',
      '.env.example',
      '..dots',
      'apps/web/.vscode/settings.json',
    ]
    expect(await ran(...free.map(path => ({ kind: 'write' as const, path })))).toEqual(free.map(() => true))
  })

  test('reads ask only for secrets, and searches leave those out', async () => {
    const app = await rig({
      files: { '.env': 'needle', 'k/id_rsa': 'needle', '.env.example': 'needle', 'a.txt': 'needle' },
      homeFiles: { '.aws/config': 'needle', 'notes': 'x' },
    })
    symlinkSync('.env', join(app.workspace, 'innocent'))
    const { home } = app.scratch
    const ran = probeTool(app)
    const asking = [
      '.env',
      '.ENV.local',
      'innocent',
      'k/id_rsa',
      'tls/privkey.pem',
      '~/.aws/config',
      '~/.ssh',
      `${home}/.credentials.yaml`,
      `${home}/skills/../storages/x`,
      '/proc/self/environ',
    ]
    expect(await ran(...asking.map(path => ({ kind: 'read' as const, path })))).toEqual(asking.map(() => false))
    const free = [
      '.env.example',
      'k/id_rsa.pub',
      'cacert.pem',
      '~/notes',
      `${home}/skills/a.md`,
      `${home}/spill/a/b.txt`,
    ]
    expect(await ran(...free.map(path => ({ kind: 'read' as const, path })))).toEqual(free.map(() => true))
    const found = await app.call('grep', { pattern: 'needl[e]', path: '..' })
    expect(found).toContain('a.txt')
    expect(found).not.toMatch(/\.env\b(?!\.example)|id_rsa|\.aws/)
  })

  test('hosts and outside tools are approved one by one', async () => {
    const app = await rig()
    const ran = probeTool(app)
    app.answers.push(SESSION, SESSION)
    const [host, tool] = [
      { kind: 'network', host: 'a.invalid' },
      { kind: 'external', name: 'mcp__a__b' },
    ] as const
    expect(await ran(host, tool, host, tool, { ...host, host: 'b.a.invalid' }, { ...tool, name: 'mcp__a__c' })).toEqual(
      [true, true, true, true, false, false],
    )
    expect(app.asked).toHaveLength(4)
  })

  test('with the setting, each edit is shown as a diff, and a rule for edits does not reach hooks', async () => {
    const app = await rig({
      files: { 'a.txt': 'one\n' },
      patches: [{ id: 'permission-presets', config: { askBeforeEdits: true } }],
    })
    app.answers.push({ outcome: 'rejected', feedback: 'Not that file.' }, SESSION)
    const edit = { file_path: 'a.txt', old_string: 'one', new_string: 'two' }
    const results = await app.turn([
      ['read', { file_path: 'a.txt' }],
      ['edit', edit],
      ['edit', edit],
      ['write', write('b.txt')],
      ['write', write('.envrc')],
    ])
    expect(results[1]).toContain('Not that file.')
    expect(app.asked[0].prompt).toMatchObject({
      diffs: [{ before: 'one\n', after: 'two\n' }],
      rule: `writing ${app.workspace}`,
    })
    expect([app.readDisk('a.txt'), app.has('b.txt'), app.has('.envrc'), app.asked.length]).toEqual([
      'two\n',
      true,
      false,
      3,
    ])
  })

  test('an untrusted workspace is only read, even under full access', async () => {
    const app = await rig({ files: { 'a.txt': 'text' }, app: { trusted: () => false } })
    await app.ctx.permissionPresets.set(app.agent, 'danger-full-access')
    const results = await app.turn([
      ['read', { file_path: 'a.txt' }],
      ['write', write('b')],
      ['bash', { command: 'touch c' }],
      ['read', { file_path: '~/.gitconfig' }],
    ])
    expect(results.map(text => text.includes('trusted'))).toEqual([false, true, true, true])
    expect(readdirSync(app.workspace)).toEqual(['a.txt'])
  })
})

describe('with no sandbox', () => {
  test('a command runs only after approval, and the refusal says how to get one', async () => {
    const app = await rig({ noSandbox: true })
    expect(await app.bash('touch a')).toContain('install bubblewrap')
    expect(app.has('a')).toBe(false)
    app.answers.push(ONCE)
    await app.bash('touch a', { description: 'Make a' })
    expect(app.asked[1].prompt).toMatchObject({ command: { text: 'touch a' }, justification: 'Make a' })
    expect([app.has('a'), app.meta()]).toMatchObject([true, { sandboxed: false }])
  })

  test('each part of a command is judged alone', async () => {
    const app = await rig({ noSandbox: true, files: { 'notes.txt': '' }, git: true })
    await app.ctx.allowRules.add([{ workspace: app.workspace, rule: { kind: 'run', words: ['git'], exact: false } }])
    const commands = [
      ...['&&', ';', '||', '|', '&', '\n'].map(join => `git status ${join} rm notes.txt`),
      'git status $(rm notes.txt)',
      'git status > notes.txt',
    ]
    await app.turn(commands.map(command => ['bash', { command }]))
    expect([app.asked.length, app.readDisk('notes.txt')]).toEqual([commands.length, ''])
    expect(await app.bash('git status -s && git log --format=%s 2>&1')).toContain('First')
  })
})

describe('rules', () => {
  test('one holds for its session or its workspace, for its own grant only, until it is revoked', async () => {
    const [app, server] = await Promise.all([rig(), ownServer()])
    const fetch = (on: Rig, more = {}, agent = on.agent) =>
      on.bash(`curl -s ${server.url} | head -1`, { allow_network: true, ...more }, agent)
    app.answers.push(SESSION)
    await fetch(app)
    expect(app.asked[0].prompt.rule).toBe(`network access for curl -s ${server.url}`)
    expect(await fetch(app, {}, await app.child())).toContain('hit 2')
    expect(await fetch(app, { no_sandbox: true })).toContain('not approved')

    const second = await rig({ scratch: app.scratch })
    expect(await fetch(second)).toContain('not approved')
    second.answers.push(WORKSPACE)
    await fetch(second)
    const elsewhere = join(app.scratch.dir, 'elsewhere')
    writeFiles(elsewhere, {})
    const third = await rig({ scratch: app.scratch })
    expect(await fetch(third)).toContain('hit 4')
    expect(await fetch(third, {}, (await third.ctx.agents.create({ meta: { cwd: elsewhere } })).agent)).toContain(
      'not approved',
    )
    for (const { id } of await app.ctx.allowRules.list()) await app.ctx.allowRules.revoke(id)
    expect(await fetch(third)).toContain('not approved')
    expect(readdirSync(app.workspace)).toEqual([])
  })
})

describe('presets', () => {
  test('a session logs its preset once, and keeps it when the default changes', async () => {
    const app = await rig({ model: [says('a'), says('b')] })
    await app.send('a')
    app.ctx.permissionPresets.configure({ default: 'danger-full-access' })
    await app.send('b')
    expect([app.events('permission/preset'), app.events('sandbox/mode'), app.events('approval/policy')]).toEqual([
      [{ preset: 'workspace-write' }],
      [{ mode: 'workspace-write' }],
      [{ policy: 'ask' }],
    ])
  })

  test('read-only writes nothing unasked, whatever was allowed under a wider preset', async () => {
    const app = await rig()
    await app.ctx.allowRules.add([{ workspace: app.workspace, rule: { kind: 'write', path: app.workspace } }])
    await app.ctx.permissionPresets.set(app.agent, 'read-only')
    expect(
      (
        await app.turn([
          ['bash', { command: 'touch a' }],
          ['write', write('b')],
        ])
      ).map(text => text.includes('read-only')),
    ).toEqual([true, true])
    app.answers.push(ONCE)
    await app.bash('touch c', { allow_write: ['.'] })
    expect(readdirSync(app.workspace)).toEqual(['c'])
  })

  test('full access never asks, still gives commands no keys, and survives a restart', async () => {
    const app = await rig({ files: { '.env': 'SECRET' } })
    await app.ctx.permissionPresets.set(app.agent, 'danger-full-access')
    const results = await app.turn([
      ['bash', { command: 'cat .env; touch ~/x .envrc; env' }],
      ['read', { file_path: '.env' }],
      ['grep', { pattern: 'SECRET' }],
    ])
    expect(results.map(text => text.includes('SECRET'))).toEqual([true, true, true])
    expect([
      results[0].includes('test-key'),
      existsSync(join(app.scratch.userHome, 'x')),
      app.has('.envrc'),
      app.asked,
    ]).toEqual([false, true, true, []])
    await app.dispose()
    const again = await rig({ scratch: app.scratch, resume: app.session.id })
    expect(again.ctx.permissionPresets.get(again.session)).toBe('danger-full-access')
  })

  test('a log from elsewhere cannot claim full access', async () => {
    const app = await rig()
    await app.ctx.permissionPresets.set(app.agent, 'danger-full-access')
    const other = await rig()
    const { agent } = await other.ctx.agents.create({
      sessionId: app.session.id,
      meta: { cwd: other.workspace },
      seed: app.session.entries,
    })
    await other.bash('touch ~/x', {}, agent)
    expect(existsSync(join(other.scratch.userHome, 'x'))).toBe(false)
    expect([agent.session.last('permission/preset')?.data, agent.session.last('approval/policy')?.data]).toEqual([
      { preset: 'workspace-write' },
      { policy: 'ask' },
    ])
  })

  test('nor can it name the home, or a folder of Reins, as its workspace', async () => {
    const app = await rig()
    writeFiles(app.scratch.home, { 'storages/old': '' })
    for (const cwd of [app.scratch.userHome, join(app.scratch.home, 'storages')]) {
      const { agent } = await app.ctx.agents.create({ meta: { cwd } })
      await app.turn(
        [
          ['bash', { command: 'touch x' }],
          ['write', write('x')],
        ],
        agent,
      )
      expect(existsSync(join(cwd, 'x'))).toBe(false)
    }
  })

  test("a subagent has no more than its parent, and its approvals go to the parent's user", async () => {
    const app = await rig()
    const child = await app.child()
    await app.ctx.permissionPresets.set(child, 'danger-full-access')
    await app.call('write', write('../x'), child)
    expect(app.asked.map(({ rootSessionId }) => rootSessionId)).toEqual([app.session.id])
    await app.ctx.permissionPresets.set(app.agent, 'read-only')
    await app.bash('touch a', {}, child)
    await app.ctx.permissionPresets.set(app.agent, 'workspace-write')
    await app.ctx.planMode.set(app.agent, true)
    await app.turn(
      [
        ['bash', { command: 'touch b' }],
        ['exit_plan_mode', { plan: 'x' }],
        ['write', write('c')],
      ],
      child,
    )
    expect(
      app.ctx.permissionPresets.get(
        app.ctx.sessions.prepare('orphan', { meta: { origin: 'subagent', parentSession: 'not-live' } }),
      ),
    ).toBe('read-only')
    expect(readdirSync(app.workspace)).toEqual([])
  })
})

describe('plan mode', () => {
  const python = "python3 -c \"open('a.txt','w')\""

  test.each(['workspace-write', 'danger-full-access'] as const)(
    'under %s nothing is written, by tool or by command',
    async preset => {
      const app = await rig()
      await app.ctx.permissionPresets.set(app.agent, preset)
      await app.ctx.planMode.set(app.agent, true)
      app.answers.push(ONCE, ONCE, ONCE)
      const results = await app.turn([
        ['write', write('a.txt')],
        ['bash', { command: python }],
        ['bash', { command: python, allow_write: ['.'] }],
        ['bash', { command: python, no_sandbox: true }],
      ])
      expect(results.map(text => text.includes('plan mode'))).toEqual([true, true, true, true])
      expect([readdirSync(app.workspace), app.asked]).toEqual([[], []])
    },
  )

  test('with no sandbox a command is put to the user, whatever rules there are', async () => {
    const app = await rig({ noSandbox: true })
    await app.ctx.allowRules.add([
      { workspace: app.workspace, rule: { kind: 'run', words: ['python3'], exact: false } },
    ])
    await app.ctx.planMode.set(app.agent, true)
    await app.bash(python)
    expect([app.has('a.txt'), app.asked.length, app.asked[0].prompt.rule]).toEqual([false, 1, undefined])
  })

  test('calls that were sent along with a plan wait until the model has read the answer', async () => {
    const app = await rig()
    await app.ctx.planMode.set(app.agent, true)
    app.ctx.userQuestions.registerProvider(async () => [{ id: 'plan', selected: ['Approve'], detail: 'Only b' }])
    app.model.play([
      {
        calls: [
          ['exit_plan_mode', { plan: 'Both' }],
          ['write', write('a')],
        ],
      },
      calls('write', write('b')),
      says('Done.'),
    ])
    await app.send('Go.')
    expect(readdirSync(app.workspace)).toEqual(['b'])
    expect(JSON.stringify(app.model.requests[1])).toMatch(/Only b.*Not run/)
  })

  test('the plan is sent back, then edited and approved, and the request only grows', async () => {
    const app = await rig({ model: [says('Hello.')] })
    await app.send('Hi.')
    await app.ctx.sessions.write(app.session, () => app.ctx.commands.execute(app.agent, '/plan'))
    expect(app.ctx.planMode.isActive((await app.ctx.agents.create({})).agent.session)).toBe(false)
    const answers = [
      { id: 'plan', selected: [], text: 'Add tests.' },
      { id: 'plan', selected: ['Approve'], detail: 'My version' },
    ]
    app.ctx.userQuestions.registerProvider(async () => answers.splice(0, 1))
    const results = await app.turn([
      ['exit_plan_mode', { plan: 'One' }],
      ['write', write('early')],
      ['exit_plan_mode', { plan: 'Two' }],
      ['write', write('late')],
    ])
    expect(results[0]).toContain('Add tests.')
    expect(results[2]).toContain('My version')
    expect(readdirSync(app.workspace)).toEqual(['late'])
    expect(app.events('request/header')).toHaveLength(1)
  })
})

test('a declaration is trusted only as it was accepted', async () => {
  const app = await rig()
  const hooks = { kind: 'hooks', source: join(app.workspace, '.reins/hooks.json'), content: '{"run":"a"}' }
  writeFiles(app.workspace, { '.reins/hooks.json': hooks.content })
  expect(await app.ctx.trust.request({ ...hooks, kind: 'mcp' })).toBe(false)
  expect(app.logged.join()).toContain('reins trust accept')
  const seen: string[] = []
  app.ctx.on('trust/request', async ({ content }) => seen.push(content) === 1)
  expect(await Promise.all([app.ctx.trust.request(hooks), app.ctx.trust.request(hooks)])).toEqual([true, true])
  expect(await app.ctx.trust.request({ ...hooks, content: '{"run":"b"}' })).toBe(false)
  expect(seen).toHaveLength(2)
  expect(await (await rig({ scratch: app.scratch })).ctx.trust.isAccepted(hooks)).toBe(true)
  expect(await (await rig({ scratch: app.scratch, app: { trusted: () => false } })).ctx.trust.isAccepted(hooks)).toBe(
    false,
  )
  await app.ctx.trust.revoke(hooks)
  expect(await app.ctx.trust.request(hooks)).toBe(false)
})
