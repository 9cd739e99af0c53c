/** The composer, the cards, and the ways to look back over a session. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../../../scripts/paths.mts'
import { calls, says } from '../../../support/model.ts'
import { FIX, MARKDOWN, TASK } from '../scene.ts'
import type { Scene } from './stage.ts'

const ICON = join(ROOT, 'media/icon.png')
const SUM = 'const add = (a: number, b: number) => a + b\n\nexport const three = add(1, 2)'
const REPORT = String.raw`✔ the subtotal counts quantities\n✖ an order of 50.00 ships free\nsrc/cart.js:6:3: error: price is not defined\nsrc/cart.js:9:1: warning: unused total\n`
const COLOURS = String.raw`for c in 30 31 32 33 34 35 36 37; do printf "\033[%sm%s \033[%sm%s\033[0m " $c plain $((c + 60)) bright; done; printf '\n\033[41;97m FAIL \033[0m src/cart.js:6 \033[2m(4 ms)\033[0m\n'; exit 3`

export const CONVERSATION: Scene[] = [
  {
    name: 'composer',
    async play({ bench, ui, shoot }) {
      await shoot('welcome', { height: 520 })
      await ui.box.fill('/')
      await ui.panel.getByRole('option').first().waitFor()
      await shoot('commands', { height: 520 })
      await ui.box.fill('Compare @')
      await ui.panel.getByRole('option', { name: /^problems/ }).waitFor()
      await shoot('mentions', { height: 520 })
      await ui.panel.getByRole('option', { name: /^problems/ }).click()
      await ui.box.evaluate(
        (box, bytes) => {
          const clipboardData = new DataTransfer()
          clipboardData.items.add(new File([new Uint8Array(bytes)], 'checkout.png', { type: 'image/png' }))
          clipboardData.items.add(
            new File(['notes'], 'notes-from-the-meeting-about-shipping-costs.txt', { type: 'text/plain' }),
          )
          box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }))
        },
        [...readFileSync(ICON)],
      )
      await ui.button('Remove checkout.png').waitFor()
      await ui.box.fill(
        `The checkout is wrong, see src/cart.js:6.\n${'It charges for shipping at exactly 50.00.\n'.repeat(15)}`,
      )
      await ui.button('Plan mode').click()
      await shoot('chips', { height: 520 })
      bench.model.play([says('I see it.')])
      await ui.box.press('Enter')
      await ui.see('I see it.')
      await shoot('sent', { pose: () => ui.button('Rewind to here').focus() })
      await ui.button('Edit and resend').click()
      await ui.box.evaluate(box => {
        const clipboardData = new DataTransfer()
        clipboardData.items.add(new File([new Uint8Array(21 << 20)], 'recording.mov'))
        box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }))
      })
      await ui.button('Dismiss').waitFor()
      await shoot('resend-and-refused-file')
    },
  },
  {
    name: 'session',
    async play({ bench, ui, shoot, unfold }) {
      bench.model.play(FIX)
      await bench.send(TASK)
      await ui.see('Both tests pass now.')
      await ui.idle()
      await shoot('done', { height: 900 })
      await ui.button('Keep').first().click()
      await ui.button('Undo').last().click()
      await ui.see('Undone')
      await unfold('Reasoning', /^Tasks/, /^Explored/, /^Search/, /^Read/)
      await shoot('unfolded', { height: 900, pose: () => ui.log.evaluate(log => log.scrollTo(0, 0)) })
      await ui.box.press('Control+f')
      await ui.panel.getByRole('textbox', { name: 'Find in conversation' }).fill('quantity')
      await ui.panel
        .getByRole('status')
        .getByText(/\d of \d/)
        .waitFor()
      await ui.panel.getByRole('button', { name: /^Context used/ }).click()
      await shoot('find-and-meter', {
        height: 600,
        pose: () =>
          ui.log
            .locator('ins')
            .first()
            .evaluate(line => line.scrollIntoView({ block: 'center' })),
      })
      await ui.button('Trajectory').click()
      await ui.see('turn/start')
      await shoot('trajectory')
      await ui.button('Show its events').nth(2).click()
      await ui.panel.locator('.events > li:first-child').getByRole('button', { name: 'step/start' }).click()
      await ui.panel.locator('.events .output').waitFor()
      await shoot('event')
    },
  },
  {
    name: 'cards',
    async play({ bench, ui, shoot, unfold }) {
      bench.model.play([says(MARKDOWN)])
      await bench.send('Sum it up.')
      await ui.log.locator('.hljs-keyword').first().waitFor()
      await shoot('markdown')
      bench.model.play([
        {
          calls: [
            ['glob', { pattern: '**/*.js' }],
            ['grep', { pattern: 'nowhere' }],
            ['read', { file_path: 'src/missing.js' }],
            ['lsp', { operation: 'findReferences', file_path: 'src/cart.js', symbol: 'subtotal' }],
            ['use_tool', { name: 'schedule_list', arguments: {} }],
            ['no_such_tool', { query: 'shipping rates' }],
            ['edit', { file_path: 'README.md', old_string: 'absent', new_string: '' }],
          ],
        },
        says('Looked around.'),
      ])
      await bench.send('Look around.')
      await ui.see('Looked around.')
      await unfold(/^Explored/, /^Find files/, /Language server/, 'List reminders')
      await shoot('looks', { height: 860 })
      bench.model.play([
        {
          calls: [
            ['bash', { command: COLOURS, description: 'Run the whole suite with colours' }],
            ['bash', { command: 'sleep 9', timeoutMs: 100 }],
            ['bash', { command: 'seq 9000', description: 'Count' }],
          ],
        },
        says('Ran them.'),
      ])
      await bench.send('Run things.')
      await ui.see('Ran them.')
      await shoot('commands', { height: 860 })
      bench.model.play([
        {
          calls: [
            ['bash', { command: 'echo Other | diff -u README.md -' }],
            ['bash', { command: `printf '${REPORT}'; exit 1`, description: 'Check everything' }],
          ],
        },
        says('Checked them.'),
      ])
      await bench.send('Check things.')
      await ui.see('Checked them.')
      await shoot('reports', { height: 860 })
      bench.model.play([
        calls('write', {
          file_path: 'src/checkout/shipping/international-rates-by-country.js',
          content: 'export const rates = [\n  490,\n]\n',
        }),
        calls('write', { file_path: 'docs/long.md', content: 'A line.\n'.repeat(400) }),
        calls('bash', { command: 'rm package.json', description: 'Remove the manifest' }),
        says('Wrote them.'),
      ])
      await bench.send('Write things.')
      await ui.see('Wrote them.')
      await unfold(/files changed/)
      await shoot('changes')
      await ui.log.getByRole('button', { name: 'Write', expanded: false }).click()
      await shoot('long-diff', { pose: () => ui.log.locator('.more-output').last().scrollIntoViewIfNeeded() })
      await ui.button('Undo all').click()
      await ui.start()
      await ui.see('Recent sessions')
      await shoot('recent', { height: 600 })
    },
  },
  {
    name: 'extremes',
    window: {},
    async play({ bench, ui, shoot, unfold }) {
      await bench.send('/usage ')
      await ui.see(/^Session:/)
      await bench.palette('Reins: Show trajectory')
      await ui.see('No turn has run yet.')
      await shoot('empty-trajectory', { height: 460 })
      await ui.button('Back to the conversation').click()
      bench.model.play([
        calls('bash', {
          command: 'mkdir locales; for n in $(seq 130); do echo "{}" > locales/$n.json; done',
          description: 'Add the locales',
        }),
        says('Added them.'),
      ])
      await bench.send('Add every locale.')
      await ui.see('Added them.')
      await unfold('130 files changed')
      await shoot('many-files', { pose: () => ui.button('Show more (30)').scrollIntoViewIfNeeded() })
      await ui.button('Show more (30)').click()
      await ui.button('Undo 99.json').waitFor()
    },
  },
  {
    name: 'editor',
    window: {
      files: {
        'sum.ts': SUM,
        'AGENTS.md': 'Keep functions small.\n',
        '.reins/skills/release/SKILL.md': '---\nname: release\ndescription: Cut a release\n---\nTag it.\n',
      },
    },
    async play({ bench, ui, shoot, unfold }) {
      bench.model.play([
        calls('skill', { name: 'release' }),
        calls('read', { file_path: 'sum.ts' }),
        calls('lsp', { operation: 'rename', file_path: 'sum.ts', symbol: 'add', new_name: 'plus' }),
        calls('edit', { file_path: 'sum.ts', old_string: '(1, 2)', new_string: "(1, '2') // A string" }),
        calls('terminal_open', { command: 'echo ready; cat', wait_ms: 300 }),
        says('Renamed.', { usage: { prompt_tokens: 850_000, completion_tokens: 10 } }),
      ])
      await bench.send('Rename it.')
      await ui.see('Renamed.')
      await bench.palette('View: Toggle Panel Visibility')
      await shoot('rename', { height: 900 })
      await ui.log.getByRole('link', { name: 'sum.ts' }).first().click()
      await bench.page.locator('.view-line').first().click()
      await bench.page.keyboard.press('Control+a')
      await ui.button('Remove sum.ts:1-3').waitFor()
      await bench.palette('View: Focus First Editor Group')
      await bench.palette('View: Toggle Maximize Editor Group')
      await unfold('Project instructions')
      await ui.box.press('Control+f')
      await ui.panel.getByRole('textbox', { name: 'Find in conversation' }).fill('nowhere')
      await ui.see('No results')
      await shoot('selection', { height: 600, pose: () => ui.log.evaluate(log => log.scrollTo(0, 0)) })
    },
  },
]
