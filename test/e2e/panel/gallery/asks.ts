/** What the agent asks of the user, and the ways in which a turn ends. */
import { join } from 'node:path'
import { everything, serverFile } from '../../../integrations/servers.ts'
import { calls, fails, FOREVER, says } from '../../../support/model.ts'
import { writeFiles } from '../../../support/scratch.ts'
import { gate } from '../drive.ts'
import type { Scene } from './stage.ts'

const QUESTIONS = [
  {
    id: 'round',
    header: 'Rounding',
    question: 'How should a half cent be rounded?',
    options: [{ label: 'Up', description: 'As the payment provider does it' }, { label: 'To even' }],
  },
  {
    id: 'where',
    question: 'Where does it apply?',
    multi_select: true,
    options: [{ label: 'Cart' }, { label: 'Invoices' }],
  },
]
const PLAN =
  '## Fix the cart\n\n1. Multiply by the quantity in `subtotal`.\n2. Make shipping free from exactly 50.00.\n3. Run the tests.'

export const ASKS: Scene[] = [
  {
    name: 'approval',
    async play({ bench, ui, shoot }) {
      bench.model.play([
        calls('read', { file_path: '.env' }),
        calls('bash', {
          command: 'npm install --save-dev prettier && npx prettier --check src',
          description: 'Install the formatter',
          workdir: 'src',
          allow_network: true,
        }),
        calls('write', {
          file_path: join(bench.scratch.userHome, 'notes.md'),
          content: '# Notes\n\nShipping is free from 50.00.\n',
        }),
        says('I will do without them.'),
      ])
      await bench.send('Set it up.')
      await ui.button('Deny').waitFor()
      await shoot('read', { height: 560 })
      await ui.panel.getByRole('textbox', { name: 'Reason for refusing' }).fill('That file is private.')
      await ui.button('Deny').click()
      await ui.see('Run this command?')
      await ui.panel.getByLabel('For how long').selectOption('workspace')
      await shoot('command', { pose: () => ui.button('Allow').press('Shift') })
      await ui.button('Deny').click()
      await ui.see('Make this change?')
      await shoot('write')
      await ui.button('Deny').click()
      await ui.see('I will do without them.')
      await shoot('denied', { height: 600 })
    },
  },
  {
    name: 'question',
    async play({ bench, ui, shoot, unfold }) {
      await ui.button('Plan mode').click()
      await ui.panel.getByRole('button', { name: 'Plan mode', pressed: true }).waitFor()
      bench.model.play([
        calls('ask_user_question', { questions: QUESTIONS }),
        calls('exit_plan_mode', { plan: PLAN }),
        says('Going ahead.'),
      ])
      await bench.send('Plan the fix.')
      await ui.panel.getByRole('radio').first().check()
      await ui.panel.getByRole('checkbox').first().check()
      await shoot('options')
      await ui.button('Submit').click()
      await ui.button('Edit the plan').waitFor()
      await shoot('plan')
      await ui.panel.getByRole('radio').first().check()
      await ui.button('Submit').click()
      await ui.see('Going ahead.')
      await unfold('Proposed a plan')
      await shoot('answered')
    },
  },
  {
    name: 'notice',
    async play({ bench, ui, shoot, unfold }) {
      bench.model.play([
        fails(401, 'Invalid key'),
        fails(429, 'Slow down', { 'retry-after': '100' }),
        fails(500, 'Overloaded'),
        says('The first cause is', { finish: 'length' }),
      ])
      await bench.send('Try this.')
      await ui.button('Set API key').waitFor()
      await shoot('key', { height: 460 })
      await ui.button('Try again').click()
      await ui.see(/Retry 1 .*in \d+ s/)
      await shoot('retry', { height: 520 })
      await ui.button('Cancel').click()
      await ui.button('Continue').click()
      await ui.see('output limit')
      await unfold(/^Retried/)
      await shoot('cut-off')

      await ui.start()
      bench.model.play([
        says('A long reply. '.repeat(1500)),
        says('Noted.', { usage: { prompt_tokens: 700_000, completion_tokens: 10 } }),
      ])
      for (const prompt of ['Explain it all.', 'Go on.']) {
        await bench.send(prompt)
        await ui.log.getByText(prompt).waitFor()
        await ui.idle()
      }
      const summary = gate()
      bench.model.play([
        fails(404, 'The request was refused'),
        says('The user asked about the **cart**.', { hold: summary.closed }),
      ])
      await bench.send('/compact ')
      await ui.see('could not be summarised')
      await bench.send('/compact ')
      await ui.see('Compacting the conversation')
      await shoot('compacting')
      summary.open()
      await unfold(/^Compacted/)
      await shoot('compacted', { height: 600 })
      bench.model.play(() => fails(400, "This model's maximum context length is 128000 tokens."))
      await bench.send('And then?')
      await ui.button('Try again').waitFor()
      await shoot('too-long', { height: 600 })

      bench.model.play([says('Halfway through ', { hold: FOREVER })])
      await bench.send('One more.')
      await ui.see('Halfway through')
      await bench.palette('Developer: Reload Window')
      await ui.panel.getByText('This turn was interrupted').waitFor({ timeout: 45_000 })
      await shoot('interrupted', { height: 420 })
      await bench.palette('Reins: Show trajectory')
      await ui.see('turn/start')
      await shoot('trajectory', { height: 600 })
    },
  },
  {
    name: 'integration',
    window: {
      prepare: ({ home }) =>
        writeFiles(home, {
          'mcp.json': serverFile({ everything }),
          'hooks.json': JSON.stringify({
            hooks: {
              UserPromptSubmit: [
                {
                  hooks: [
                    {
                      type: 'command',
                      command: 'grep -q password && { echo "It holds a secret." >&2; exit 2; } || true',
                    },
                  ],
                },
              ],
            },
          }),
        }),
    },
    async play({ bench, ui, shoot, unfold }) {
      bench.model.play([
        calls('use_tool', { name: 'mcp__everything__echo', arguments: { message: 'Hello from the cart' } }),
        calls('use_tool', { name: 'mcp__everything__get-tiny-image', arguments: {} }),
        says('It answered.'),
      ])
      await bench.send('Call the server.')
      await ui.button('Allow').waitFor()
      await shoot('approval', { height: 560 })
      await ui.button('Allow').click()
      await ui.panel
        .locator('.ask')
        .getByText(/get-tiny-image/)
        .first()
        .waitFor()
      await ui.button('Allow').click()
      await ui.see('It answered.')
      await unfold(/echo/, /get-tiny-image/)
      await shoot('results')
      await bench.send('/mcp')
      await ui.see(/everything: ready/)
      await bench.send('My password is x.')
      await ui.see('It holds a secret.')
      await shoot('hook')
    },
  },
  {
    name: 'budget',
    window: {
      prepare: ({ home }) => writeFiles(home, { 'cordis.patch.yml': '- {id: turn-budget, config: {maxSteps: 2}}\n' }),
    },
    async play({ bench, ui, shoot }) {
      bench.model.play([
        calls('bash', { command: 'exit 1', description: 'Warm the cache', run_in_background: true }),
        calls('job_output', { job_id: 'bash-1', wait: true }),
      ])
      await bench.send('Keep at it.')
      await ui.see('Keep going?')
      await shoot('question')
    },
  },
]
