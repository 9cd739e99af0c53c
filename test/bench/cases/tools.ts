/** A case for each tool and slash command that needs no editor. The sizes in the labels are the usual ones. */
import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import { calls, FOREVER, says } from '../../support/model.ts'
import { times } from './inputs.ts'
import type { Cases, Rig } from './rig.ts'

const jobIn = (text: string) => /\b(?:job|bash|terminal)-\d+/.exec(text)[0]
const childIn = (text: string) => /^Subagent (\S+)/.exec(text)[1]

/** A file of 500 lines that the model has read. */
async function known(rig: Rig, run: number, shape = (text: string) => text) {
  const text = shape(
    `${rig.code(400 * rig.scale, run)}function placeToEdit() {\n  return 'before'\n}\n${rig.code(100 * rig.scale, run + 9)}`,
  )
  rig.write({ 'known.src': text })
  await rig.tool('read', { file_path: 'known.src', limit: 1 }, /^1\t/)
  return { file_path: 'known.src', text }
}

async function edit(rig: Rig, run: number, args: object, expected = /^Edited/, shape?: (text: string) => string) {
  await rig.tool(
    'edit',
    {
      file_path: (await known(rig, run, shape)).file_path,
      new_string: "function placeToEdit() {\n  return 'after'\n}",
      ...args,
    },
    expected,
  )
}

/** Like a screenshot: flat areas, and rows of fine detail. */
function picture({ ctx }: Rig, pixels: number, seed: number) {
  // Not imported, since the editor's bundle of this file could not find its wasm.
  const { PhotonImage } = createRequire(`${ctx.app.installDir}/`)('@silvia-odwyer/photon-node')
  const [width, height] = [16, 10].map(side => Math.round(side * Math.sqrt(pixels / 160)))
  const data = new Uint8Array(width * height * 4).fill(255)
  for (let at = 0; at < width * height; at++)
    if ((at / width) % 24 < 10 && Math.imul(at + seed, at) % 7 < 2) data.fill(at % 90, at * 4, at * 4 + 3)
  return new PhotonImage(data, width, height).get_bytes()
}

const background = async (rig: Rig, command: string) =>
  jobIn(await rig.tool('bash', { command, run_in_background: true }, /-\d/))
const terminal = async (rig: Rig, command: string) => jobIn(await rig.tool('terminal_open', { command }, /is open/))
const close = (rig: Rig, terminal_id: string) => rig.turn(rig.agent, calls('terminal_close', { terminal_id }))
const child = async (rig: Rig, ...steps) =>
  childIn(
    await rig.tool('subagent', { description: 'Work', prompt: rig.plan(...steps), run_in_background: true }, /at work/),
  )
async function settled({ ctx, agent }: Rig) {
  while (ctx.subagents.isBusy(agent.id) || agent.status !== 'idle') await new Promise(resolve => setTimeout(resolve, 5))
}

async function goal(rig: Rig, then: (ref: object) => Promise<unknown>) {
  const { id, revision } = await rig.ctx.sessions.write(rig.agent.session, () =>
    rig.ctx.goals.create(rig.agent, rig.prose(2 * rig.scale), 1),
  )
  await rig.slash('/goal pause', /paused/)
  await then({ goal_id: id, revision: revision + 1 })
  await rig.ctx.commands.execute(rig.agent, '/goal clear')
}

async function reminders(rig: Rig) {
  const to = await rig.newAgent()
  await rig.turn(to, {
    calls: times(4 * rig.scale, at => ['schedule_create', { prompt: rig.prose(1, at) + at, after_seconds: 9000 + at }]),
  })
  return to
}

export const TOOLS: Cases = {
  'read: the end of 500 lines': async (rig, run) =>
    rig.tool('read', { file_path: (await known(rig, run)).file_path, offset: 500 * rig.scale - 100 }, /^\d+\t/),
  'read: a log of 1 MB in Windows-1252': (rig, run) => {
    rig.write({
      'old.log': Buffer.from(
        times(20_000 * rig.scale, at => `${at} ${run} Opération terminée, réponse reçue du café\r\n`).join(''),
        'latin1',
      ),
    })
    return rig.tool('read', { file_path: 'old.log', limit: 20 }, /Opération/)
  },
  'read_image: 0.8 megapixels': async (rig, run) => {
    const to = await rig.newAgent()
    await rig.ctx.sessions.write(to.session, () =>
      to.session.append('reins/model', { provider: 'deepseek-official', model: 'deepseek-flash' }),
    )
    rig.write({ 'build/shot.png': picture(rig, 800_000 * rig.scale, run) })
    return rig.tool('read_image', { file_path: 'build/shot.png' }, /\d+ × \d+/, to)
  },
  'write: 500 new lines': (rig, run) =>
    rig.tool('write', { file_path: `new${run}.src`, content: rig.code(500 * rig.scale, run) }, /^Created/),
  'write: other text over 500 lines': async (rig, run) =>
    rig.tool(
      'write',
      { file_path: (await known(rig, run)).file_path, content: rig.code(500 * rig.scale, run + 2) },
      /^Replaced/,
    ),
  'edit: one place in 500 lines': (rig, run) =>
    edit(rig, run, { old_string: "function placeToEdit() {\n  return 'before'\n}" }),
  'edit: the same with CRLF and other indentation': (rig, run) =>
    edit(rig, run, { old_string: "function placeToEdit() {\n\treturn 'before'\n}" }, /whitespace ignored/, text =>
      text.replaceAll('\n', '\r\n'),
    ),
  'edit: every `const` in 500 lines': (rig, run) =>
    edit(rig, run, { old_string: 'const ', new_string: 'let ', replace_all: true }),
  'edit: text that is not in 500 lines': (rig, run) =>
    edit(rig, run, { old_string: "function placeToEdit() {\n  return 'other'\n}" }, /closest lines/),
  'glob: all of 1,000 files': rig => rig.tool('glob', { pattern: '**/*.src' }, /100 of \d+ files/),
  'grep: one match in 1,000 files': rig => rig.tool('grep', { pattern: 'File 999\\.' }, /file999\.src:1:/),
  'grep: a common word': rig => rig.tool('grep', { pattern: 'return', include: '*.src' }, /Only \d+ matches/),
  'grep: an accented word': rig => rig.tool('grep', { pattern: 'File 999\\.|déjà', path: 'lib' }, /file999\.src:1:/),
  'bash: 2,000 lines of output': rig =>
    rig.tool('bash', { command: `cat lib/part0/*/* lib/part*/*/* | head -${2000 * rig.scale}` }, /Exit code 0/),
  'bash: changes one of 1,000 files': (rig, run) =>
    rig.tool('bash', { command: `echo ${run} >> count.txt` }, /Exit code 0/),
  'bash: changes 50 of them': (rig, run) =>
    rig.tool(
      'bash',
      { command: `find lib -name '*7.src' | sort | head -${50 * rig.scale} | xargs sed -i '$a// Pass ${run}.'` },
      /Exit code 0/,
    ),
  'job_output: 2,000 lines': async rig => {
    const to = await rig.newAgent()
    const [started] = await rig.turn(
      to,
      calls('bash', { command: `seq ${2000 * rig.scale}; touch build.log; sleep 600`, run_in_background: true }),
    )
    await rig.turn(to, calls('bash', { command: 'until rm build.log; do sleep 0.02; done' }))
    await rig.tool('job_output', { job_id: jobIn(started) }, /2000+\n/, to)
    await rig.turn(to, calls('job_kill', { job_id: jobIn(started) }))
  },
  'job_kill: 3 processes': async rig =>
    rig.tool(
      'job_kill',
      { job_id: await background(rig, `for n in $(seq ${3 * rig.scale}); do sleep 600 & done; wait`) },
      /killed|stopped/i,
    ),
  'job_list': rig => rig.tool('job_list', {}, /-\d|no jobs/),
  'terminal_open: 200 lines, and its wait of 400 ms for more': async rig =>
    close(rig, await terminal(rig, `seq ${200 * rig.scale}; cat`)),
  'terminal_send: the same': async rig => {
    const terminal_id = await terminal(rig, 'echo ready; while read n; do seq $n; done')
    await rig.tool('terminal_send', { terminal_id, text: `${200 * rig.scale}` }, /199/)
    await close(rig, terminal_id)
  },
  'terminal_read: nothing new': async rig => {
    const terminal_id = await terminal(rig, `seq ${200 * rig.scale}; cat`)
    await rig.tool('terminal_read', { terminal_id, wait_ms: 0 }, /is open/)
    await close(rig, terminal_id)
  },
  'terminal_close': async rig =>
    rig.tool('terminal_close', { terminal_id: await terminal(rig, `seq ${200 * rig.scale}; cat`) }, /^Closed/),
  'web_fetch: 100 KB of HTML': rig =>
    rig.tool('web_fetch', { url: `${rig.ctx.app.env.BENCH_SITE}/page` }, /## Section 0/),
  'web_search: 8 results': rig => rig.tool('web_search', { queries: ['event log'] }, /Result 7/),
  'skill: one of 10': (rig, run) => rig.tool('skill', { name: `skill${run}` }, /^(?!Error)/),
  'use_tool: a manual': rig => rig.tool('use_tool', { name: 'workflow' }, /Arguments:/),
  'mcp__toy__extra-0: one of 20 MCP tools': (rig, run) => rig.tool('mcp__toy__extra-0', { id: `${run}` }, /Done/),
  'todo_write: 10 items': (rig, run) =>
    rig.tool(
      'todo_write',
      { todos: times(10 * rig.scale, at => ({ content: `Step ${at}`, status: at < run ? 'completed' : 'pending' })) },
      /^(?!Error)/,
    ),
  'exit_plan_mode: 40 lines': async rig => {
    await rig.slash('/plan', /is on/)
    await rig.tool('exit_plan_mode', { plan: rig.prose(40 * rig.scale) }, /approved/)
  },
  'run_code: 20 reads': rig =>
    rig.tool(
      'run_code',
      {
        code: `let chars = 0; for (let at = 0; at < ${20 * rig.scale}; at++) chars += (await tools.read({ file_path: 'lib/part0/unit' + (at / 10 | 0) + '/file' + at + '.src' })).length; return chars`,
      },
      /^\d+/,
    ),
  'subagent: 5 steps': rig =>
    rig.tool(
      'subagent',
      {
        description: 'Look',
        prompt: rig.plan(
          ...times(5 * rig.scale, at => calls('read', { file_path: 'lib/part0/unit4/file49.src', offset: at + 1 })),
          says('Seen.'),
        ),
      },
      /Seen/,
    ),
  'subagent_fork': rig => rig.tool('subagent_fork', { description: 'Look', prompt: rig.plan(says('Seen.')) }, /Seen/),
  'send_message: to a child that has settled': async rig => {
    const subagent_id = await child(rig, says(rig.prose(20 * rig.scale)))
    await settled(rig)
    await rig.tool('send_message', { subagent_id, message: rig.plan() }, /^Sent/)
    await settled(rig)
  },
  'interrupt_agent': async rig => {
    await rig.tool('interrupt_agent', { agent_id: await child(rig, says('Wait', { hold: FOREVER })) }, /stopping/)
    await settled(rig)
  },
  'report: with the child that makes it': async rig => {
    await rig.timed(
      async () => (await child(rig, calls('report', { output: rig.prose(10 * rig.scale) })), settled(rig)),
    )
    assert.ok(
      rig.agent.session
        .ofType('user/message')
        .slice(-3)
        .some(({ data }) => data.source.kind === 'subagent-report'),
    )
  },
  'workflow, submit_result: 3 children': rig =>
    rig.tool(
      'workflow',
      {
        meta: { name: 'Fan out' },
        args: { prompt: rig.plan(calls('submit_result', { value: 1 })) },
        script: `return (await parallel(Array.from({ length: ${3 * rig.scale} }, () => () => agent(args.prompt, { schema: { type: 'number' } })))).filter(Boolean).length`,
      },
      new RegExp(`^${3 * rig.scale}`),
    ),
  'ralph: 2 rounds': rig =>
    rig.tool(
      'ralph',
      {
        objective: rig.plan(calls('submit_result', { value: { status: 'continue', summary: 'More.' } })),
        maxRounds: 2 * rig.scale,
      },
      /at the limit/,
    ),
  'list_agents: the children so far': rig => rig.tool('list_agents', { scope: 'descendants' }, /completed|have none/),
  'create_goal': async rig => {
    await rig.tool('create_goal', { objective: rig.prose(2 * rig.scale), max_goal_rounds: 1 }, /revision/)
    await rig.ctx.commands.execute(rig.agent, '/goal clear')
  },
  'get_goal': rig => goal(rig, () => rig.tool('get_goal', {}, /revision/)),
  'update_goal': rig =>
    goal(rig, ref => rig.tool('update_goal', { ...ref, action: 'edit', objective: 'Less.' }, /Less/)),
  'schedule_create: beside 4': async rig =>
    rig.tool('schedule_create', { prompt: 'Look again.', every_seconds: 9000 }, /^schedule-/, await reminders(rig)),
  'schedule_list: 4': async rig => rig.tool('schedule_list', {}, /schedule-4 /, await reminders(rig)),
  'schedule_delete: one of 4': async rig =>
    rig.tool('schedule_delete', { id: 'schedule-2' }, /^Cancelled/, await reminders(rig)),
  'session_search: 20 sessions': rig => rig.tool('session_search', { query: 'Follow' }, /Follow/),
  'session_event_search': rig => rig.tool('session_event_search', { query: 'Follow' }, /Follow/),
  'session_event_read': rig =>
    rig.tool(
      'session_event_read',
      { seq: rig.agent.session.ofType('user/message')[9].seq, before: 2, after: 2 },
      /Follow/,
    ),
}

export const SLASH_COMMANDS: Cases = {
  '/usage': rig => rig.slash('/usage', /tokens/i),
  '/permissions': rig => rig.slash('/permissions workspace-write', /workspace-write/),
  '/plan': async rig => {
    await rig.slash('/plan', /is on/)
    await rig.slash('/plan off', /is off/)
  },
  '/preset': rig => rig.slash('/preset', /standard \(current\)/),
  '/goal': rig => goal(rig, async () => {}),
  '/schedule: 4 reminders': async rig => rig.slash('/schedule', /schedule-4 /, await reminders(rig)),
  '/feedback': rig => rig.slash(`/feedback It went well. ${rig.prose(rig.scale)}`, /in this session/),
  '/mcp: 20 tools': rig => rig.slash('/mcp', /toy/),
  '/skill0: one of 10 skills': rig => rig.slash('/skill0 now', /^$/),
  '/prompt0: one of 10 prompt files': rig => rig.slash(`/prompt0 ${rig.plan()}`, /^$/),
  '/compact': async ({ ctx, agent, slash }) => {
    const handle = await ctx.agents.open((await ctx.sessionTransfer.fork(agent.id)).id)
    await slash('/compact', /^Compacted/, handle.agent)
  },
}
