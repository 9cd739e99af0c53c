/** The menus, code and formulas in messages, patches, and the sandbox's approvals. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../../../scripts/paths.mts'
import { calls, FOREVER, says } from '../../../support/model.ts'
import { MATHS, SHOP } from '../scene.ts'
import type { Scene } from './stage.ts'

const WINDOW = {
  files: {
    ...SHOP,
    '.env': 'API_TOKEN=c2FtcGxlLXRva2VuLTEyMzQ1\n',
    '.vscode/tasks.json': '{\n  "tasks": []\n}\n',
    'logo.png': readFileSync(join(ROOT, 'media/screenshots/session.png')),
  },
}
const PATCH = `*** Begin Patch
*** Update File: src/cart.js
@@
-  return items.reduce((sum, item) => sum + item.price, 0)
+  return items.reduce((sum, item) => sum + item.price * item.quantity, 0)
*** Add File: src/tax.js
+export const RATE = 0.2
*** Delete File: README.md
*** Update File: package.json
*** Move to: package.json5
*** End Patch`

export const DETAILS: Scene[] = [
  {
    name: 'detail-menus',
    window: WINDOW,
    async play({ bench, ui, shoot }) {
      bench.model.play([says(MATHS, { calls: [['glob', { pattern: '*.md' }]] }), says('So ', { hold: FOREVER })])
      await bench.send(
        'Is `subtotal` right, as in @logo.png?\n```js\nconst total = subtotal(items) // cents\n```\nExplain.',
      )
      await ui.log.locator('mfrac').waitFor()
      await shoot('formulas', { height: 640 })
      for (const name of ['Model', 'Effort', 'Permissions']) {
        await ui.panel.getByRole('button', { name: new RegExp(`^${name}:`) }).click()
        await ui.panel.getByRole('menuitemradio', { checked: true }).waitFor()
        await shoot(name.toLowerCase(), { height: 380 })
        await bench.page.keyboard.press('Escape')
      }
      await ui.button('logo.png').click()
      await shoot('image', { height: 480 })
      await bench.page.keyboard.press('Escape')
      await ui.button('Stop').click()
    },
  },
  {
    name: 'detail-patch',
    window: WINDOW,
    async play({ bench, ui, shoot }) {
      const patch = (input: string) => calls('apply_patch', { input })
      bench.model.play([patch(PATCH), patch(PATCH), says('Patched.')])
      await bench.send('Patch it.')
      // The language server has to start first.
      await ui.log.getByText('Patched.').waitFor({ timeout: 60_000 })
      await shoot('applied', { height: 800 })
    },
  },
  {
    name: 'detail-sandbox',
    window: WINDOW,
    async play({ bench, ui, shoot }) {
      const run = (command: string, description: string) => calls('bash', { command, description })
      bench.model.play([
        run(`echo Fetching; curl -sS ${bench.model.url}/models`, 'Fetch the rates'),
        run('node -e 1', 'Start the shop'),
        run(`echo '{ "tasks": ["build"] }' > /tmp/t && mv /tmp/t .vscode/tasks.json`, 'Add a task'),
        says('Done without them.'),
      ])
      await bench.send('Set it up.')
      for (const [state, title] of [
        ['host', 'Let this command connect?'],
        ['secrets', "Let programs load the project's secrets?"],
        ['guarded', 'Keep this change?'],
      ]) {
        await ui.see(title)
        await shoot(state, { height: 600 })
        await ui.button('Deny').click()
      }
      await ui.see('Done without them.')
      await shoot('refused')
    },
  },
]
