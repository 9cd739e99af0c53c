import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import * as z from 'zod/mini'
import * as askTool from '../../src/agent/questions/tool.ts'
import { toolsOf } from '../capabilities/fs/calls.ts'
import { bootApp, calls, says } from '../support/app.ts'

/** Gives each call as policy sees it, or the error if it gets no further. Nothing runs. */
async function watch() {
  const app = await bootApp()
  await app.ctx.plugin(askTool)
  let seen
  app.ctx.on(
    'tools/pre-execute',
    async exec => {
      seen = [exec.name, exec.arguments]
      return { kind: 'deny', reason: 'Only watching.' }
    },
    { prepend: true },
  )
  const canonical = async (name, args) => {
    seen = undefined
    const raw = typeof args === 'string' ? args : JSON.stringify(args)
    const { content } = await app.ctx.tools.execute({
      callId: 'c',
      name,
      arguments: raw,
      agent: app.agent,
      signal: new AbortController().signal,
    })
    return seen ?? content[0].text
  }
  return { app, canonical }
}

const PATCH = '*** Begin Patch\n*** Add File: a\n+x\n*** End Patch'
const edit = { old_string: 'a', new_string: 'b' }
const todos = [
  { content: 'One', status: 'completed' },
  { content: 'Two', status: 'pending' },
]

test("other agents' calls, and values with one clear meaning, reach policy as the canonical call", async () => {
  const { canonical } = await watch()
  for (const [name, args, ...expected] of [
    ['Bash', { command: 'ls', timeout: 5000 }, 'bash', { command: 'ls', timeoutMs: 5000 }],
    ['bash', { command: 'ls', timeout: 30, cwd: 'sub' }, 'bash', { command: 'ls', timeoutMs: 30_000, workdir: 'sub' }],
    ['bash', { command: 'ls', timeout: '2m' }, 'bash', { command: 'ls', timeoutMs: 120_000 }],
    ['shell', { command: ['bash', '-lc', 'a | b'], timeout_ms: 900 }, 'bash', { command: 'a | b', timeoutMs: 900 }],
    ['shell', { command: ['git', 'commit', '-m', "it's $x"] }, 'bash', { command: `git commit -m 'it'\\''s $x'` }],
    ['exec_command', { cmd: 'ls', workdir: null, yield_time_ms: 1000 }, 'bash', { command: 'ls' }],
    ['run_terminal_cmd', { command: 'ls', is_background: 'True' }, 'bash', { command: 'ls', run_in_background: true }],
    ['bash', { command: 'ls', allow_write: '["/a"]' }, 'bash', { command: 'ls', allow_write: ['/a'] }],
    ['functions.read:0', { filePath: 'a', offset: '3', limit: '2' }, 'read', { file_path: 'a', offset: 3, limit: 2 }],
    ['read_file', { target_file: 'a', start_line: 5, end_line: 9 }, 'read', { file_path: 'a', offset: 5, limit: 5 }],
    ['str_replace_editor', { command: 'view', path: 'a', view_range: [2, -1] }, 'read', { file_path: 'a', offset: 2 }],
    ['read', { arguments: { path: 'a' } }, 'read', { file_path: 'a' }],
    ['read', "{'path': 'a',}", 'read', { file_path: 'a' }],
    ['read', JSON.stringify('{"path":"a"}'), 'read', { file_path: 'a' }],
    ['list_files', { path: 'a', recursive: 'true' }, 'glob', { path: 'a', pattern: '**' }],
    ['list_files', { path: '', recursive: 'false' }, 'read', { file_path: '.' }],
    ['list_dir', { dir_path: 'a', depth: 2 }, 'glob', { path: 'a', pattern: '**', exclude: '*/*/*' }],
    ['read_file', { path: 'a', line_range: '2-4' }, 'read', { file_path: 'a', offset: 2, limit: 3 }],
    ['execute_bash', { command: 'ls', is_input: 'false' }, 'bash', { command: 'ls' }],
    ['exec_command', { cmd: 'ls', shell: '/bin/bash' }, 'bash', { command: 'ls' }],
    ['run_command', { CommandLine: 'ls', Blocking: false }, 'bash', { command: 'ls', run_in_background: true }],
    ['bash', { command: `apply_patch '${PATCH}'` }, 'apply_patch', { input: PATCH }],
    [
      'apply_diff',
      { path: 'a', diff: '<<<<<<< SEARCH\n:start_line:1\n-------\na\n=======\nb\n>>>>>>> REPLACE' },
      'edit',
      { file_path: 'a', edits: [{ old_string: 'a\n', new_string: 'b\n' }] },
    ],
    ['list_dir', {}, 'read', { file_path: '.' }],
    ['read', { file_path: 'a.png' }, 'read_image', { file_path: 'a.png' }],
    [
      'write_to_file',
      { path: 'a.json', content: { a: 1 } },
      'write',
      { file_path: 'a.json', content: '{\n  "a": 1\n}\n' },
    ],
    ['edit', { path: 'a', oldText: 'a', newText: 'b' }, 'edit', { file_path: 'a', ...edit }],
    [
      'edit',
      { path: 'a', edits: '[{"oldText":"a","newText":"b\n"}]' },
      'edit',
      { file_path: 'a', edits: [{ ...edit, new_string: 'b\n' }] },
    ],
    ['MultiEdit', { file_path: 'a', edits: [JSON.stringify(edit)] }, 'edit', { file_path: 'a', edits: [edit] }],
    [
      'multi_replace_string_in_file',
      { replacements: [{ filePath: 'a', ...edit }] },
      'edit',
      { file_path: 'a', edits: [edit] },
    ],
    [
      'replace_in_file',
      { path: 'a', diff: '------- SEARCH\na\n=======\nb\n+++++++ REPLACE' },
      'edit',
      { file_path: 'a', edits: [{ old_string: 'a\n', new_string: 'b\n' }] },
    ],
    ['apply_patch', PATCH, 'apply_patch', { input: PATCH }],
    ['apply_patch', { patchText: PATCH }, 'apply_patch', { input: PATCH }],
    ['shell', { command: ['apply_patch', PATCH] }, 'apply_patch', { input: PATCH }],
    [
      'bash',
      { command: `cd sub && apply_patch <<'EOF'\n${PATCH}\nEOF\n` },
      'apply_patch',
      { input: PATCH, workdir: 'sub' },
    ],
    ['use_tool', { tool: 'apply_patch', args: { input: PATCH } }, 'apply_patch', { input: PATCH }],
    [
      'Grep',
      { 'pattern': 'a', '-i': true, '-n': true, '-C': 2, 'glob': '*.ts' },
      'grep',
      { pattern: 'a', ignore_case: true, context: 2, include: '*.ts' },
    ],
    ['grep', { 'pattern': 'a', '-c': true }, 'grep', { pattern: 'a', output_mode: 'count' }],
    [
      'grep_search',
      { query: 'a', case_sensitive: false, isRegexp: false },
      'grep',
      { pattern: 'a', ignore_case: true, literal: true },
    ],
    [
      'update_plan',
      {
        plan: [
          { step: 'One', status: 'done' },
          { step: 'Two', status: 'pending' },
        ],
      },
      'todo_write',
      { todos },
    ],
    ['TodoWrite', { todos: todos.map((todo, id) => ({ ...todo, id, activeForm: 'x' })) }, 'todo_write', { todos }],
    ['update_todo_list', { todos: '[x] One\n[ ] Two' }, 'todo_write', { todos }],
    [
      'ask_followup_question',
      { question: 'Which?', options: ['a'] },
      'ask_user_question',
      { questions: [{ question: 'Which?', options: [{ label: 'a' }] }] },
    ],
    ['use_tool', { name: 'bash', arguments: { command: 'ls' }, cwd: 'a' }, 'bash', { command: 'ls', workdir: 'a' }],
    [
      'Task',
      { description: 'd', prompt: 'p', subagent_type: 'Explore' },
      'subagent',
      { description: 'd', prompt: 'p', preset: 'explore' },
    ],
  ])
    expect.soft(await canonical(name, args), `${name} ${JSON.stringify(args)}`).toEqual(expected)
})

test('a call with an argument that would be lost does not run, and is told the right names', async () => {
  const { canonical } = await watch()
  for (const [name, args, expected] of [
    ['bash', { command: 'rm -r build', env: { A: '1' } }, /"env" cannot be used \(the names are command, .*workdir/],
    ['bash', { command: 'ls', cwd: 'a', workdir: 'b' }, /"cwd" cannot be used/],
    ['bash', '{"command":"ls","command":"pwd"}', /given twice/],
    ['bash', { command: `apply_patch <<EOF\n${PATCH}\nEOF\nnpm test` }, /a call of their own/],
    ['write', { file_path: 'a', content: 'x', append: true }, /"append" cannot be used/],
    ['write', '{"file_path":"a","content":"half', /not valid JSON/],
    ['edit', { file_path: 'a', edits: [{ ...edit, regex: true }] }, /"edits\.0\.regex" cannot be used/],
    ['edit', { file_path: 'a', edits: [{ ...edit, file_path: 'b' }] }, /"edits\.0\.file_path" cannot be used/],
    ['edit', { file_path: 'a', old_string: 'a' }, /new_string/],
    ['use_tool', { name: 'bash', arguments: { command: 'ls' }, command: 'pwd' }, /"command" cannot be used/],
    ['job_list', { all: true }, /there are no arguments/],
  ])
    expect.soft(await canonical(name, args)).toEqual(expect.stringMatching(expected))
})

test("a plugin's schema is held to at every depth, and may admit more keys", async () => {
  const { app, canonical } = await watch()
  const register = (name, schema) =>
    app.ctx.tools.register({ name, description: 'Test.', execute: () => '', ...schema })
  const item = { type: 'object', properties: { n: { type: 'integer' } } }
  const properties = { items: { type: 'array', items: { $ref: '#/$defs/item' } }, free: { type: 'object' } }
  register('closed', { parameters: { type: 'object', properties, $defs: { item } } })
  register('open', { parameters: { ...item, additionalProperties: true } })
  register('none', { parameters: { type: 'object', properties: {} } })
  expect(await canonical('none', { n: 1 })).toContain('there are no arguments')
  register('loose', { input: z.looseObject({ n: z.number() }) })
  expect(await canonical('closed', { items: '[{"n":"1"}]', free: { any: null } })).toEqual([
    'closed',
    { items: [{ n: 1 }], free: { any: null } },
  ])
  expect(await canonical('closed', { items: [{ m: 1 }] })).toContain('"items.0.m" cannot be used (the names are n)')
  expect(await canonical('open', { n: '1', more: 'x' })).toEqual(['open', { n: 1, more: 'x' }])
  expect(await canonical('loose', { n: 1, more: 'x' })).toEqual(['loose', { n: 1, more: 'x' }])
})

test("cwd is where the command runs; the log has the canonical call, and the model's history its own words", async () => {
  const args = { command: 'rm -r build', cwd: 'sub', timeout: 30 }
  const app = await bootApp({
    files: { 'build/a': '', 'sub/build/a': '' },
    model: [calls('Bash', args), says('Done.')],
    approve: true,
  })
  await app.send('Go.')
  expect(['build', 'sub/build'].map(path => existsSync(join(app.workspace, path)))).toEqual([true, false])
  expect(app.results()[0]).toContain('timeout was taken as 30 s')
  expect(app.events('tool/call')[0]).toMatchObject({
    name: 'bash',
    arguments: expect.stringContaining('"workdir":"sub"'),
  })
  const sent = app.model.requests[1].messages.find(message => message.tool_calls).tool_calls[0].function
  expect(sent).toEqual({ name: 'Bash', arguments: JSON.stringify(args) })
})

test('a call with several files or commands runs as one call for each', async () => {
  const app = await bootApp({
    files: { a: 'a1\n', b: 'a2\n' },
    model: [
      calls('read_many_files', { include: ['a', 'b'] }),
      calls('multi_replace_string_in_file', { replacements: ['a', 'b'].map(filePath => ({ filePath, ...edit })) }),
      calls('run_commands', { commands: ['pwd', 'ls'] }),
      calls('multi_tool_use.parallel', {
        tool_uses: ['a', 'b'].map(path => ({ recipient_name: 'functions.read', parameters: { path } })),
      }),
      calls('bash', {
        command: "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: c\n+new\n*** End Patch\nEOF\ncat c",
      }),
      says('Done.'),
    ],
  })
  await app.send('Go.')
  const expected = ['a1', 'a2', 'Edited a', 'Edited b', '/', 'a\nb', 'b1', 'b2', 'Created c', 'new']
  expect(app.results()).toEqual(expected.map(text => expect.stringContaining(text)))
})

test('text is inserted after a line of a file that was read, with its line endings', async () => {
  const app = await bootApp({ files: { a: 'one\r\ntwo' } })
  const { call, read } = toolsOf(app)
  const insert = (insert_line, new_str) =>
    call('str_replace_editor', { command: 'insert', path: 'a', insert_line, new_str })
  expect((await insert(0, 'x')).code).toBe('FS_NOT_OBSERVED')
  await read('a')
  await insert(2, 'end')
  await insert(0, 'top\n')
  expect((await insert(9, 'x')).code).toBe('FS_PAST_END')
  expect(app.readDisk('a')).toBe('top\r\none\r\ntwo\r\nend')
})

test("a pattern in another grep's syntax does not read as proof of absence", async () => {
  const { grep } = toolsOf(await bootApp({ files: { a: 'one\ntwo\n' } }))
  expect((await grep('one\\ntwo')).text).toBe('a:1:one\na:2:two')
  expect((await grep('one[^\\n]*\\s+two')).text).toBe('No matches.')
  expect((await grep('one\\|two')).text).toContain('write | alone')
})

test('questions with no ids each get their own answer', async () => {
  const app = await bootApp()
  await app.ctx.plugin(askTool)
  app.ctx.userQuestions.registerProvider(async ({ questions }) =>
    questions.map(({ id, question }) => ({ id, selected: [`for ${question}`] })),
  )
  const { text } = await toolsOf(app).call('AskUserQuestion', { questions: [{ question: 'A' }, { question: 'B' }] })
  expect(text).toBe('A\nAnswer: for A\n\nB\nAnswer: for B')
})

test('the first request is under 8,000 bytes, and the next one starts with it', async () => {
  const app = await bootApp({ model: [calls('Read', { path: '.' }), says('Hi.')] })
  await app.send('Say hi.')
  expect(Buffer.byteLength(app.model.bodies[0])).toBeLessThan(8000)
  const [first, second] = app.model.requests
  expect(second.tools).toEqual(first.tools)
  expect(second.messages.slice(0, first.messages.length)).toEqual(first.messages)
})
