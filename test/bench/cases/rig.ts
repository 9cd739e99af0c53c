/** Drives a running Reins, in a terminal or an extension host, through a table of cases. */
import assert from 'node:assert/strict'
import { textOf, userMessage } from '../../../src/session/messages.ts'
import { calls, says, type Reply, type ScriptedModel } from '../../support/model.ts'
import { writeFiles, type Files } from '../../support/scratch.ts'
import { sourceName, textsOf, times } from './inputs.ts'

const RUNS = 5

/** In a long session, pruning logs old results again. */
const isNew = ({ surfaceOp = 'append' }) => surfaceOp === 'append'

/** The key is a label that starts with the name of the tool or command. A case prepares, and then makes one timed call. */
export type Cases = Record<string, (rig: Rig, run: number) => Promise<unknown>>
export type Rig = Awaited<ReturnType<typeof openRig>>

export const namesIn = (cases: object) => Object.keys(cases).flatMap(label => label.split(':', 1)[0].split(', '))

export function assertCovered(names: string[], covered: string[]) {
  assert.deepEqual(
    names.filter(name => !covered.includes(name)),
    [],
    'These have no case in test/bench/cases.',
  )
}

/** The cases run in a session of 20 turns that each read four files and edit one, beside 20 short sessions. */
export async function openRig(ctx, model: ScriptedModel, scale: number) {
  const [cwd] = ctx.app.roots()
  const texts = textsOf(ctx.app.installDir)
  const plans: Reply[][] = []
  model.play(({ messages }) => {
    for (const kept of [model.requests, model.bodies]) kept.length = 0
    const at = messages.findLastIndex(
      ({ role, content }) => role === 'user' && /plan #\d/.test(JSON.stringify(content)),
    )
    const steps = plans[Number(/plan #(\d+)/.exec(JSON.stringify(messages[at]?.content))?.[1])] ?? []
    return (
      steps[messages.slice(at).filter(({ role }) => role === 'assistant').length] ?? says(texts.prose(4, plans.length))
    )
  })
  /** A prompt that makes the model, in whichever session, give these replies. */
  const plan = (...steps: Reply[]) => `Follow plan #${plans.push(steps) - 1}.`

  const stops = [
    ctx.on('approval/request', async () => ({ outcome: 'allowed-once' }), { prepend: true }),
    ctx.userQuestions.registerProvider(async ({ questions }) =>
      questions.map(({ id, options }) => ({ id, selected: [options[0].label] })),
    ),
  ]
  const handles = []
  async function newAgent() {
    handles.push(await ctx.agents.create({ meta: { cwd } }))
    return handles.at(-1).agent
  }
  async function turn(to, ...steps: Reply[]) {
    const from = to.session.length
    await ctx.sessions.write(to.session, () => to.followup(userMessage(plan(...steps))))
    await to.whenIdle()
    assert.deepEqual(to.session.last('turn/end').data.reason, { kind: 'completed' })
    return to.session
      .ofType('tool/result')
      .filter(event => event.seq >= from && isNew(event))
      .map(({ data }) => textOf(data.message.content[0].content))
  }
  const work = (at: number) => [
    { calls: times(4, file => ['read', { file_path: sourceName(at * 4 + file) }]), text: texts.prose(2, at) } as Reply,
    calls('edit', {
      file_path: sourceName(at * 4),
      old_string: `// File ${at * 4}.`,
      new_string: `// File ${at * 4}, at ${performance.now()}.\n// File ${at * 4}.`,
    }),
  ]
  for (let at = 0; at < 20 * scale; at++) {
    await turn(await newAgent(), work(at)[0])
    await handles.pop().dispose()
  }
  const agent = await newAgent()
  for (let at = 0; at < 20 * scale; at++) assert.match((await turn(agent, ...work(at))).at(-1), /^Edited/)

  // A tool's time runs from its call in the log to its result, so it holds policy, the sync, the body and the recording of changes.
  const marks = { 'tool/call': 0, 'tool/result': 0 }
  let watched: string | undefined
  stops.push(
    ctx.on('session/entries', (session, entries) => {
      if (session.id === watched)
        for (const entry of entries) if (entry.type in marks && isNew(entry)) marks[entry.type] = performance.now()
    }),
  )
  let taken: number | undefined
  const rig = {
    ctx,
    agent,
    cwd,
    scale,
    plan,
    newAgent,
    turn,
    ...texts,
    write: (files: Files) => writeFiles(cwd, files),
    /** Calls the tool from a real turn, and gives its result. The last call of a case is the one that counts. */
    async tool(name: string, args: object, expected: RegExp, to = agent) {
      watched = to.id
      const [text] = await turn(to, calls(name, args))
      assert.match(text, expected)
      taken = marks['tool/result'] - marks['tool/call']
      return text
    },
    async slash(line: string, expected: RegExp, to = agent) {
      const outcome = await rig.timed(() => ctx.commands.execute(to, line))
      assert.equal(outcome?.kind, 'success', outcome?.text)
      assert.match(outcome.text ?? '', expected)
      await to.whenIdle()
    },
    async timed<T>(step: () => PromiseLike<T>) {
      const started = performance.now()
      const result = await step()
      taken = performance.now() - started
      return result
    },
    /** REINS_BENCH_ONLY is a pattern for the labels to run. */
    async run(cases: Cases, runs = RUNS) {
      const samples: Record<string, number[]> = {}
      const failures: string[] = []
      for (const [label, body] of Object.entries(cases).filter(([label]) =>
        new RegExp(ctx.app.env.REINS_BENCH_ONLY ?? '').test(label),
      )) {
        try {
          for (samples[label] = []; samples[label].length < runs; samples[label].push(taken)) {
            taken = undefined
            await body(rig, samples[label].length)
            assert.ok(taken !== undefined, 'It timed nothing.')
          }
        } catch (error) {
          failures.push(`${label}, at ${scale} times the usual size: ${error.stack.slice(0, 700)}`)
        }
      }
      if (failures.length) throw new Error(failures.join('\n\n'))
      return samples
    },
    async close() {
      for (const stop of stops) stop()
      for (const handle of handles) await handle.dispose()
    },
  }
  return rig
}
