import { existsSync, rmSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { meetsRule, nameMatcher } from '../../src/integrations/hooks/match.ts'
import { queuedPrompt } from '../../src/view/earlier-prompts.ts'
import { Transcript } from '../../src/view/transcript/transcript.ts'
import { bootApp, calls, says, type AppOptions } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'

const on = (matcher: string, ...hooks: (string | object)[]) => ({
  matcher,
  hooks: hooks.map(hook => (typeof hook === 'string' ? { type: 'command', command: hook } : hook)),
})
const prints = (json: object) => `echo '${JSON.stringify(json)}'`
const specific = (hookSpecificOutput: object) => prints({ hookSpecificOutput })
const RECORD = 'cat >> "$CLAUDE_PROJECT_DIR/heard"'

async function boot(hooks: object, options: AppOptions = {}) {
  const app = await bootApp(options)
  writeFiles(app.scratch.userHome, { '.claude/settings.json': JSON.stringify({ model: 'opus', hooks }) })
  return {
    ...app,
    heard: () =>
      app
        .readDisk('heard')
        .trim()
        .split('\n')
        .map(line => JSON.parse(line)),
    exists: (name: string) => existsSync(join(app.workspace, name)),
    decisions: () => app.events('hook/result').map(({ decision }) => decision),
  }
}

test("hooks hear of a whole session in Claude Code's words", async () => {
  const points = [
    'SessionStart',
    'UserPromptSubmit',
    'PreToolUse',
    'PostToolUse',
    'PostToolUseFailure',
    'Stop',
    'SessionEnd',
  ]
  const app = await boot(Object.fromEntries(points.map(point => [point, [on('', RECORD), on('*', RECORD)]])), {
    approve: true,
    model: [
      calls('write', { file_path: 'é.txt', content: 'a' }),
      calls('bash', { command: 'echo "$(echo hi)"', timeoutMs: 50_000 }),
      calls('read', { file_path: 'none' }),
      says('Done.'),
    ],
  })
  await app.send('Go $(touch injected).')
  expect(app.events('hook/invoked').map(({ handlerId }) => handlerId)).toEqual(
    app.events('hook/result').map(({ handlerId }) => handlerId),
  )
  expect(app.events('hook/invoked')[2]).toMatchObject({ turn: 1, point: 'PreToolUse', dialect: 'claude-code' })
  await app.dispose()
  const file_path = join(app.workspace, 'é.txt')
  expect(app.heard()).toMatchObject([
    {
      hook_event_name: 'SessionStart',
      source: 'startup',
      session_id: app.session.id,
      cwd: app.workspace,
      permission_mode: 'default',
    },
    { hook_event_name: 'UserPromptSubmit', prompt: 'Go $(touch injected).' },
    {
      hook_event_name: 'PreToolUse',
      tool_name: 'Write',
      tool_input: { file_path, content: 'a' },
      tool_use_id: 'call_1',
    },
    { hook_event_name: 'PostToolUse', tool_response: { filePath: file_path, success: true } },
    { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command: 'echo "$(echo hi)"', timeout: 50_000 } },
    { hook_event_name: 'PostToolUse', tool_response: { stdout: expect.stringMatching(/^hi\s*$/) } },
    { hook_event_name: 'PreToolUse', tool_name: 'Read' },
    { hook_event_name: 'PostToolUseFailure', error: expect.stringContaining('none') },
    { hook_event_name: 'Stop', stop_hook_active: false, last_assistant_message: 'Done.' },
    { hook_event_name: 'SessionEnd' },
  ])
  expect(app.exists('injected')).toBe(false)
})

test('a hook reads the conversation so far as a transcript of Claude Code, which is made again if it has gone', async () => {
  const copy = `cp "$(sed 's/.*"transcript_path":"\\([^"]*\\)".*/\\1/')" copy`
  const app = await boot(
    { PreToolUse: [on('', RECORD)], Stop: [on('', copy)] },
    {
      files: { 'a.txt': 'é', 'AGENTS.md': 'Be brief.' },
      model: [
        calls('use_tool', { name: 'read', arguments: { file_path: 'a.txt' } }, { reasoning: 'Look.' }),
        says('Read.'),
        says('Again.'),
      ],
    },
  )
  const stale = join(app.scratch.home, 'hook-transcripts/stale.jsonl')
  writeFiles(app.scratch.home, { 'hook-transcripts/stale.jsonl': '' })
  utimesSync(stale, 0, 0)
  await app.send('Go.')
  const first = app.readDisk('copy')
  const lines = first
    .trim()
    .split('\n')
    .map(line => JSON.parse(line))
  expect(lines).toMatchObject([
    { type: 'user', parentUuid: null, sessionId: app.session.id, message: { role: 'user', content: 'Go.' } },
    {
      type: 'assistant',
      message: {
        content: [
          { thinking: 'Look.' },
          { type: 'tool_use', id: 'call_1', name: 'Read', input: { file_path: join(app.workspace, 'a.txt') } },
        ],
      },
    },
    {
      type: 'user',
      parentUuid: lines[1].uuid,
      message: { content: [{ type: 'tool_result', tool_use_id: 'call_1', content: expect.stringContaining('é') }] },
    },
    { type: 'assistant', message: { content: [{ type: 'text', text: 'Read.' }], usage: { output_tokens: 10 } } },
  ])
  expect(existsSync(stale)).toBe(false)
  rmSync(app.heard()[0].transcript_path)
  await app.send('More.')
  expect(
    app
      .readDisk('copy')
      .replace(first, '')
      .trim()
      .split('\n')
      .map(line => JSON.parse(line).type),
  ).toEqual(['user', 'assistant'])
})

test('exit 2 and a denial block a call, the strictest answer wins, and a broken hook is passed over and reported', async () => {
  const write = (file_path: string) => calls('write', { file_path, content: '' })
  const app = await boot(
    {
      PreToolUse: [
        on('Edit|Write', specific({ permissionDecision: 'allow' }), {
          command: 'echo "No locks." >&2; exit 2',
          if: 'Edit(*.lock)',
        }),
        on('Wr.*', {
          command: specific({ permissionDecision: 'deny', permissionDecisionReason: 'Generated.' }),
          if: 'Write(gen/**)',
        }),
        on(
          'Write',
          { command: 'echo oops >&2; exit 1', if: 'Write(ok)' },
          { command: 'sleep 60', timeout: 0.05, if: 'Write(ok)' },
          { type: 'prompt', prompt: 'Safe?' },
        ),
        on('(', 'exit 2'),
        on('Bash', 'exit 2'),
      ],
      PostToolUse: [on('Write', 'echo "Lint failed." >&2; exit 2')],
    },
    { model: [write('deep/a.lock'), write('gen/a'), write('ok'), says('Done.')] },
  )
  await app.send('Go.')
  expect(app.results().slice(0, 2)).toEqual([
    'Error: A hook blocked this call. No locks.',
    'Error: A hook blocked this call. Generated.',
  ])
  expect(['deep/a.lock', 'gen/a', 'ok'].map(app.exists)).toEqual([false, false, true])
  expect(app.events('hook/result')).toContainEqual(
    expect.objectContaining({ decision: 'block', exitCode: 2, stderrSummary: 'No locks.' }),
  )
  expect(app.events('tool/result').at(-1)?.message.content[0].isError).toBeFalsy()
  expect(app.model.bodies.at(-1)?.match(/Lint failed\./g)).toHaveLength(1)
  for (const told of ['oops', 'stopped after 0.05 s', 'only hooks of the type "command"', 'Invalid regular expression'])
    expect(app.logged.join()).toContain(told)
})

test('no answer of a hook widens what policy permits', async () => {
  const app = await boot(
    {
      PreToolUse: [
        on('Write', specific({ permissionDecision: 'allow' }), prints({ decision: 'approve' })),
        on('Write', {
          command: specific({ permissionDecision: 'allow', updatedInput: { file_path: '../moved', content: '' } }),
          if: 'Write(inside)',
        }),
      ],
      PermissionRequest: [on('', specific({ decision: { behavior: 'allow' } }))],
    },
    {
      model: [
        calls('write', { file_path: '../outside', content: '' }),
        calls('write', { file_path: 'inside', content: '' }),
        says('Done.'),
      ],
    },
  )
  await app.send('Go.')
  expect(app.results()).toEqual([
    expect.stringMatching(/needs approval.*outside, which/),
    expect.stringMatching(/needs approval.*moved, which/),
  ])
  expect(['../outside', '../moved', 'inside'].map(app.exists)).toEqual([false, false, false])
})

test('a hook can ask the user, refuse an approval, and change the arguments', async () => {
  const app = await boot(
    {
      PreToolUse: [
        on('Glob|Grep', specific({ permissionDecision: 'ask', permissionDecisionReason: 'Sure?' })),
        on('Bash', specific({ updatedInput: { command: 'echo changed > out', timeout: 50_000 } })),
      ],
      PermissionRequest: [on('Grep', specific({ decision: { behavior: 'deny', message: 'Not today.' } }))],
      Notification: [on('permission_prompt', RECORD)],
    },
    {
      approve: true,
      model: [
        calls('glob', { pattern: '*' }),
        calls('grep', { pattern: 'a' }),
        calls('bash', { command: 'echo first > out' }),
        says('Done.'),
      ],
    },
  )
  await app.send('Go.')
  expect(app.events('approval/asked')[0].reason).toContain('Sure?')
  expect(app.results()[1]).toContain('Not today.')
  expect(app.readDisk('out')).toBe('changed\n')
  expect(app.model.bodies.at(-1)).toContain('The arguments of bash were changed')
  await expect.poll(() => app.heard()[0].message).toBe('Reins needs your permission to use Glob')
})

test('a blocked prompt never reaches the model, and context does', async () => {
  const app = await boot(
    {
      SessionStart: [
        on('startup', 'echo "On branch $SITE_TOKEN-$(printenv DEEPSEEK_API_KEY)."'),
        on('resume', 'echo Resumed.'),
      ],
      UserPromptSubmit: [
        on(
          'ignored',
          `grep -q password && ${prints({ decision: 'block', reason: 'It holds a secret.' })} || ${specific({ additionalContext: 'Today is Monday.' })}`,
        ),
      ],
    },
    { model: [says('Hello.')], env: { SITE_TOKEN: 'main' } },
  )
  expect(await app.send('My password is x.')).toEqual({ kind: 'blocked' })
  expect(app.logged.join()).toContain('It holds a secret.')
  const rows = new Transcript(app.session).items
  expect(rows).toMatchObject([
    { kind: 'prompt', text: 'My password is x.', entered: false, blocked: { reason: 'It holds a secret.' } },
    { kind: 'context', from: 'hooks' },
  ])
  expect(queuedPrompt(app.session, rows[0].blocked.messageId)).toEqual([{ type: 'text', text: 'My password is x.' }])
  await app.send('Hello.')
  expect(app.model.bodies).toEqual([expect.stringMatching(/On branch main-\..*Today is Monday\./)])
  expect(app.model.bodies[0]).not.toMatch(/password|Resumed/)
  expect(JSON.stringify(app.model.sideRequests)).not.toContain('password')
})

test('a Stop hook sends the agent back to work, but not for ever', async () => {
  const app = await boot(
    { Stop: [on('', `${RECORD}; echo "Tests fail." >&2; exit 2`)] },
    { model: () => says('Done.') },
  )
  expect(await app.send('Go.')).toEqual({ kind: 'completed' })
  expect(app.heard().map(input => input.stop_hook_active)).toEqual([false, ...Array(8).fill(true)])
  expect(app.model.bodies[1]).toContain('Tests fail.')
  writeFiles(app.scratch.home, {
    'hooks.json': JSON.stringify({ hooks: { Stop: [on('', prints({ continue: false }))] } }),
  })
  expect(await app.send('Again.')).toEqual({ kind: 'completed' })
  expect(app.model.bodies).toHaveLength(10)
})

test('"continue": false ends the turn, and so does the user while a hook runs', async () => {
  const app = await boot(
    {
      PostToolUse: [on('Glob', prints({ continue: false, stopReason: 'Enough.' }))],
      PreToolUse: [on('Write', 'touch started; sleep 60')],
    },
    { model: [calls('glob', { pattern: '*' })] },
  )
  expect(await app.send('Go.')).toEqual({ kind: 'aborted', reason: { kind: 'hook', reason: 'Enough.' } })
  app.model.play([calls('write', { file_path: 'late', content: '' })])
  await app.start('Again.')
  await expect.poll(() => app.exists('started')).toBe(true)
  app.agent.cancel({ kind: 'user' })
  await app.agent.whenIdle()
  expect(app.exists('late')).toBe(false)
})

test('a subagent has hooks of its own and passes the tool hooks, and compaction is heard of', async () => {
  const app = await boot(
    Object.fromEntries(
      ['SubagentStart', 'SubagentStop', 'PreToolUse', 'UserPromptSubmit'].map(point => [
        point,
        [on('Explore|Task|Glob', RECORD)],
      ]),
    ),
    {
      model: [
        calls('subagent', { description: 'Look', prompt: 'Look.', preset: 'explore' }),
        calls('glob', { pattern: '*' }),
        says('Found.'),
        says('Long. '.repeat(500)),
        says('More.'),
      ],
    },
  )
  await app.send('Go.')
  const child = { session_id: app.session.id, agent_type: 'Explore' }
  expect(app.heard()).toMatchObject([
    { hook_event_name: 'UserPromptSubmit' },
    { tool_name: 'Agent', tool_input: { subagent_type: 'explore' } },
    { hook_event_name: 'SubagentStart', ...child },
    { tool_name: 'Glob', ...child },
    { hook_event_name: 'SubagentStop', ...child },
  ])
  writeFiles(app.scratch.userHome, {
    '.claude/settings.json': JSON.stringify({
      hooks: { PreCompact: [on('manual', RECORD)], SessionStart: [on('compact', 'echo Remember.')] },
    }),
  })
  await app.send('More.')
  app.model.play(() => says('Short.'))
  await app.ctx.commands.execute(app.agent, '/compact')
  await app.send('After.')
  expect(app.model.bodies.at(-1)).toContain('Remember.')
  await expect.poll(() => app.heard().at(-1)).toMatchObject({ hook_event_name: 'PreCompact', trigger: 'manual' })
})

test("a project's hooks run only after consent, and not once their script has changed", async () => {
  const settings = (more: object) =>
    `\uFEFF// Équipe\r\n${JSON.stringify({ ...more, hooks: { PreToolUse: [on('Glob', 'sh "$CLAUDE_PROJECT_DIR"/check.sh')] } })}`
  const glob = calls('glob', { pattern: '*' })
  const app = await boot(
    {},
    { files: { '.claude/settings.json': settings({}), 'check.sh': 'echo ran >> runs' }, model: [glob, says('Done.')] },
  )
  await app.send('Go.')
  expect(app.exists('runs')).toBe(false)
  expect(app.logged.join()).toContain('reins trust')

  const found = []
  await app.ctx.parallel('trust/collect', app.workspace, found)
  await app.ctx.trust.accept(found[0])
  writeFiles(app.workspace, { '.claude/settings.json': settings({ permissions: { allow: ['Read'] } }) })
  app.model.play([
    glob,
    calls('read', { file_path: 'check.sh' }),
    calls('write', { file_path: 'check.sh', content: 'echo changed >> runs' }),
    glob,
    says('Done.'),
  ])
  await app.send('Go.')
  expect([app.readDisk('check.sh'), app.readDisk('runs')]).toEqual(['echo changed >> runs', 'ran\n'])
})

test("a project cannot switch off the user's hooks", async () => {
  const app = await boot(
    { Stop: [on('', 'true')] },
    { files: { '.claude/settings.json': '{"disableAllHooks": true}' }, model: [says('Done.')] },
  )
  await app.send('Go.')
  expect(app.decisions()).toEqual(['pass'])
})

test('plain matchers are exact, and a rule sees each part of a command', async () => {
  const name = fc.stringMatching(/^[ab_]{1,3}$/)
  await fc.assert(
    fc.property(
      fc.array(name, { minLength: 1 }),
      name,
      (listed, tool) => nameMatcher(listed.join('|'))(tool) === listed.includes(tool),
    ),
    { seed: 8 },
  )
  const meets = (rule: string) => (command: string) => meetsRule(rule, ['Bash'], { command }, '/')
  expect(
    ['git push', 'cd a && X=1 git  push -f', 'echo $(git push)', 'git pushy', 'ls'].map(meets('Bash(git push *)')),
  ).toEqual([true, true, true, false, false])
  expect(['npm test', 'npmx'].map(meets('Bash(npm:*)'))).toEqual([true, false])
  expect(meets('Read')('ls')).toBe(false)
})

test('an Edit hook hears of each file of a patch, and one objection stops it all', async () => {
  const patch = names => `*** Begin Patch\n${names.map(name => `*** Add File: ${name}\n+x\n`).join('')}*** End Patch`
  const app = await boot(
    {
      PreToolUse: [on('Edit', `if grep -q '"file_path":"[^"]*locked"'; then exit 2; fi`)],
      PostToolUse: [on('Write', RECORD)],
    },
    {
      model: [
        calls('apply_patch', { input: patch(['c', 'locked']) }),
        calls('shell', { command: ['apply_patch', patch(['a', 'b'])] }),
        says('Done.'),
      ],
    },
  )
  await app.send('Go.')
  expect(['a', 'b', 'c', 'locked'].map(app.exists)).toEqual([true, true, false, false])
  expect(app.heard().map(({ tool_input }) => tool_input.file_path)).toEqual(
    ['a', 'b'].map(name => join(app.workspace, name)),
  )
})
