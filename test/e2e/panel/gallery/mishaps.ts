/** Work that a hook, a lost key or a crash brings to a halt. */
import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { byPrompt } from '../../../support/agents.ts'
import { calls, FOREVER, says } from '../../../support/model.ts'
import { writeFiles } from '../../../support/scratch.ts'
import type { Scene } from './stage.ts'

const hook = (matcher: string, command: string) => ({ matcher, hooks: [{ type: 'command', command }] })
const HOOKS = {
  PreToolUse: [
    hook('Write', 'echo "Generated files are not edited by hand." >&2; exit 2'),
    hook(
      'Grep',
      `echo '{"hookSpecificOutput": {"permissionDecision": "ask", "permissionDecisionReason": "Searches are slow here."}}'`,
    ),
  ],
  PostToolUse: [
    hook('Glob', `echo '{"continue": false, "stopReason": "The branch is frozen until the release is out."}'`),
  ],
}

export const MISHAPS: Scene[] = [
  {
    name: 'halt',
    window: {
      env: { DEEPSEEK_API_KEY: undefined },
      prepare: ({ home }) =>
        writeFiles(home, {
          'hooks.json': JSON.stringify({ hooks: HOOKS }),
          '.credentials.yaml': 'DEEPSEEK_API_KEY: test-key\n',
        }),
    },
    async play({ bench, ui, shoot }) {
      bench.model.play([
        calls('write', { file_path: 'dist/cart.js', content: '' }),
        calls('grep', { pattern: 'total' }),
        says('I will find the source.', { calls: [['glob', { pattern: '*.js' }]] }),
      ])
      await bench.send('Fix the build.')
      await ui.button('Allow').waitFor()
      await shoot('hook-asks', { height: 600 })
      await ui.button('Allow').click()
      await ui.see('Stopped by a hook')
      await shoot('hook-stops', { height: 560 })
      rmSync(join(bench.scratch.home, '.credentials.yaml'))
      await bench.send('Go on anyway.')
      await ui.see('has no API key')
      await shoot('no-key', { height: 600 })
    },
  },
  {
    name: 'crash',
    window: {
      prepare: ({ home }) =>
        writeFiles(home, {
          'cordis.patch.yml': '- insert: [{id: pid, name: ./pid.ts}]\n',
          'pid.ts': `import { writeFileSync } from 'node:fs'\nexport function apply() { writeFileSync(${JSON.stringify(join(home, 'host.pid'))}, String(process.pid)) }\n`,
        }),
    },
    async play({ bench, ui, shoot }) {
      bench.model.play(
        byPrompt({
          'Review and build.': [
            {
              calls: [
                ['bash', { command: 'echo Compiling; sleep 60', description: 'Build the shop' }],
                ['edit', { file_path: 'README.md', old_string: '#', new_string: '##' }],
              ],
            },
          ],
          'Have it reviewed.': [calls('subagent', { description: 'Review the cart', prompt: 'Check cart' })],
          'Check cart': [calls('read', { file_path: 'src/cart.js' }), says('Looking ', { hold: FOREVER })],
        }),
      )
      for (const [state, prompt, sign] of [
        ['calls', 'Review and build.', /^Compiling/],
        ['subagent', 'Have it reviewed.', /read src\/cart\.js/],
      ] as const) {
        await ui.start()
        await bench.send(prompt)
        await ui.see(sign)
        process.kill(Number(readFileSync(join(bench.scratch.home, 'host.pid'), 'utf8')), 'SIGKILL')
        await bench.reload()
        await ui.openRecent(prompt)
        await ui.see('This turn was interrupted')
        await shoot(state, { height: 600 })
      }
      await ui.button('Interrupted Review the cart').click()
      await ui.button('Open its parent').waitFor()
      await shoot('child', { height: 520 })
    },
  },
]
