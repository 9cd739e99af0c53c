/** Work in progress: a running turn, the dock's strips, and what is delegated. */
import { byPrompt, lastResult } from '../../../support/agents.ts'
import { calls, fails, FOREVER, says } from '../../../support/model.ts'
import { gate } from '../drive.ts'
import type { Scene } from './stage.ts'

const rare = (name: string, args: object) => calls('use_tool', { name, arguments: args })
const TODOS = [
  ['Find why the tests fail', 'completed'],
  ['Fix the subtotal and the shipping threshold', 'in_progress'],
  ['Run the tests', 'pending'],
].map(([content, status]) => ({ content, status }))

export const WORK: Scene[] = [
  {
    name: 'running',
    async play({ bench, ui, shoot, unfold }) {
      const [asked, thought, written] = [gate(), gate(), gate()]
      bench.model.play([
        () =>
          asked.closed.then(() => ({
            reasoning: 'The subtotal adds up the prices, but it never looks at how many of each item there are',
            finish: 'length',
            hold: thought.closed,
          })),
        {
          text: 'I will start the server first.',
          calls: [
            ['todo_write', { todos: TODOS }],
            ['bash', { command: 'sleep 600', description: 'Serve the shop', run_in_background: true }],
          ],
          hold: written.closed,
        },
        calls('bash', { command: 'echo "Compiling 12 modules"; sleep 600', description: 'Build the shop' }),
      ])
      await bench.send('Fix the cart.')
      await ui.see('Working…')
      await shoot('waiting', { height: 360 })
      asked.open()
      await ui.see('there are')
      await shoot('thinking', { height: 360 })
      thought.open()
      await ui.button('Continue').click()
      await ui.see('Run a command')
      await shoot('streaming', { height: 520 })
      written.open()
      await ui.log.locator('.terminal').getByText('Compiling').waitFor()
      await bench.send('Then update the README with the new shipping rule.')
      await ui.see('Queued')
      await ui.box.fill('Leave the tests alone.')
      await ui.box.press('Control+Enter')
      await ui.see('Steering')
      await ui.box.fill('And one more thing')
      await shoot('queue')
      await ui.button('Stop').click()
      await ui.see('Stopped.')
      await unfold(/^Tasks 1\/3/)
      await ui.button('Edit').last().click()
      await shoot('stopped')
    },
  },
  {
    name: 'subagents',
    async play({ bench, ui, shoot }) {
      const secret = () => calls('read', { file_path: '.env' })
      bench.model.play(
        byPrompt({
          'Split it.': [
            {
              calls: ['cart', 'tests', 'settings', 'secrets'].map(name => [
                'subagent',
                { description: `Review the ${name}`, prompt: `Check ${name}` },
              ]),
            },
          ],
          'Check cart': [calls('read', { file_path: 'src/cart.js' }), says('Looking ', { hold: FOREVER })],
          'Check tests': [says('They are fine.')],
          'Check settings': secret,
          'Check secrets': secret,
        }),
      )
      await bench.send('Split it.')
      await ui.see('1 more waiting')
      await shoot('asking', { height: 860 })
      await ui.button('Interrupt Review the cart').click()
      await ui.button('Cut short Review the cart').waitFor()
      await shoot('one-interrupted', { height: 860 })
      await ui.button('Stop').click()
      await ui.see('Stopped.')
      await shoot('stopped')
      await ui.button('Cut short Review the cart').click()
      await ui.button('Open its parent').waitFor()
      await shoot('child', { height: 520 })
    },
  },
  {
    name: 'workflow',
    async play({ bench, ui, shoot, unfold }) {
      bench.model.play(
        byPrompt({
          'Fan out.': [
            rare('workflow', {
              meta: { name: 'Review both' },
              script:
                'phase("Review")\nreturn await parallel(["a", "b"].map(x => () => agent("Part " + x, { label: "Part " + x })))',
            }),
            rare('run_code', {
              code: 'return (await tools.read({ file_path: "README.md" })).length',
              description: 'Measure the readme',
            }),
            rare('ralph', { objective: 'Make the build green' }),
            rare('schedule_create', { prompt: 'Check whether the nightly build has passed', after_seconds: 3600 }),
            says('Fanned out.'),
          ],
          'Part a': [says('Fine.')],
          'Part b': [fails(404, 'The request was refused')],
          'Objective': [calls('submit_result', { value: { status: 'complete', summary: 'It is green.' } })],
        }),
      )
      await bench.send('Fan out.')
      await ui.see('Fanned out.')
      await unfold('Details')
      await shoot('cards', { height: 860 })
      const round = gate()
      bench.model.play([
        says('I fixed the cart tests.'),
        says('The payment tests still fail.', { hold: round.closed }),
        rare('get_goal', {}),
        request => {
          const [, id, revision] = /"id": ?"([^"]+)"[^]*?"revision": ?(\d+)/.exec(lastResult(request)) ?? []
          return rare('update_goal', {
            goal_id: id,
            revision: Number(revision),
            action: 'blocked',
            blocked_reason: 'The payment tests need a key that only you have.',
          })
        },
        says('I cannot go on.'),
      ])
      await bench.send('/goal Make every test pass, the payment tests too')
      await ui.button('Pause the goal').waitFor()
      await shoot('goal', { height: 520 })
      round.open()
      await ui.see('I cannot go on.')
      await ui.button('Resume the goal').waitFor()
      await shoot('goal-blocked', { height: 600 })
    },
  },
  {
    name: 'paused',
    async play({ bench, ui, shoot, unfold }) {
      const round = gate()
      bench.model.play([says('I fixed the cart tests.', { hold: round.closed })])
      await bench.send('/goal Make every test pass, the payment tests too')
      await ui.see('I fixed the cart tests.')
      await ui.button('Pause the goal').click()
      await ui.button('Resume the goal').waitFor()
      round.open()
      await ui.idle()
      await unfold(/^Goal/)
      await shoot('goal', { height: 560 })
    },
  },
]
