/** Where a session is shown, and what stands in its way there. */
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { DIST, ROOT } from '../../../../scripts/paths.mts'
import { writeLog } from '../../../storage/sample-log.mts'
import { byPrompt } from '../../../support/agents.ts'
import { calls, says } from '../../../support/model.ts'
import { writeFiles } from '../../../support/scratch.ts'
import { gate } from '../drive.ts'
import { FIX, TASK } from '../scene.ts'
import type { Scene } from './stage.ts'

const BROKEN_TOOLS = join(ROOT, '.test-output', 'broken-tools')

export const PLACES: Scene[] = [
  {
    name: 'rewind',
    async play({ bench, ui, shootWindow }) {
      bench.model.play(
        byPrompt({
          'Build the shop': [
            calls('bash', {
              command: 'echo started; until [ -e report.txt ]; do sleep 0.1; done; echo built > build.txt',
            }),
            says('Built.'),
          ],
          'Write the report': [calls('bash', { command: 'echo passed > report.txt; sleep 2' }), says('Written.')],
        }),
      )
      await bench.send('Build the shop')
      await ui.log.locator('.terminal').getByText('started').waitFor()
      await ui.start()
      await bench.send('Write the report')
      await ui.see('Written.')
      await ui.openRecent('Build the shop')
      await ui.see('Built.')
      const list = async () => {
        await ui.button('Rewind to here').click()
        await bench.page.getByText('Files only').waitFor()
      }
      await shootWindow('list', list)
      await shootWindow('overlap', async () => {
        await list()
        await bench.choose('Files only')
        await bench.page.getByRole('button', { name: 'Restore them too' }).waitFor()
      })
    },
  },
  {
    name: 'worktree',
    async play({ bench, ui, shoot }) {
      for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']])
        execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
          cwd: bench.workspace,
          stdio: 'pipe',
        })
      await bench.palette('View: Close All Editors')
      await bench.palette('Reins: Start session in a worktree')
      await ui.button('Apply').waitFor()
      bench.model.play([
        calls('write', { file_path: 'NOTES.md', content: 'Shipping is free from 50.00.\n' }),
        says('Noted.'),
      ])
      await bench.send('Take a note.')
      await ui.see('Noted.')
      await shoot('strip', { height: 520 })
    },
  },
  {
    name: 'readonly',
    window: {
      prepare({ home, workspace }) {
        writeLog(join(home, 'sessions'), 'damaged', workspace, 3000, 20)
        const log = join(home, globSync('sessions/**/session.jsonl*', { cwd: home })[0])
        const bytes = readFileSync(log)
        bytes[Math.floor(bytes.length * 0.9)] ^= 0xff
        writeFileSync(log, bytes)
      },
    },
    async play({ bench, ui, shoot }) {
      await ui.openRecent('Task 1')
      await ui.see('This session is read-only.')
      await shoot('damaged', { height: 560 })
      const reply = gate()
      bench.model.play([says('From the terminal ', { hold: reply.closed })])
      const exited = once(
        spawn(process.execPath, [join(DIST, 'cli.js'), 'Terminal task'], {
          cwd: bench.workspace,
          env: bench.env,
          stdio: 'ignore',
        }),
        'exit',
      )
      try {
        await ui.openRecent('Terminal task')
        await ui.see('This session is running in a terminal')
        await shoot('locked', { height: 460 })
      } finally {
        reply.open()
        await exited
      }
      await ui.panel.getByText('This session is running in').waitFor({ state: 'detached' })
      rmSync(join(bench.scratch.home, 'sessions'), { recursive: true })
      await bench.palette('Developer: Reload Window')
      await ui.panel.getByText('This session could not be opened.').waitFor({ timeout: 45_000 })
      await shoot('unreadable', { height: 460 })
    },
  },
  {
    name: 'setup',
    window: {
      noFolder: true,
      untrusted: true,
      env: { DEEPSEEK_API_KEY: undefined },
      settings: { 'security.workspace.trust.emptyWindow': false, 'security.workspace.trust.banner': 'never' },
    },
    async play({ bench, ui, shoot }) {
      await ui.button('Set API key').waitFor()
      await shoot('first-run')
      await bench.send('Explain closures.')
      await ui.see('No model is set up yet')
      await shoot('held-back')
      await ui.button('Play the scripted demo').click()
      await ui.see('There are two causes')
      await ui.idle()
      await ui.box.press('Enter')
      await ui.see('The script has ended.')
      await bench.palette('View: Close Editors in Other Groups')
      await shoot('demo')
    },
  },
  {
    name: 'sandbox',
    window: {
      // With the second, the extension host keeps this PATH and does not ask a login shell for one.
      env: { PATH: BROKEN_TOOLS + delimiter + process.env.PATH, VSCODE_CLI: '1' },
      prepare() {
        writeFiles(BROKEN_TOOLS, {
          bwrap: '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2\nexit 1\n',
        })
        chmodSync(join(BROKEN_TOOLS, 'bwrap'), 0o755)
      },
    },
    async play({ bench, ui, shoot, unfold }) {
      await ui.see('No sandbox here')
      await shoot('none', { height: 460 })
      await unfold(/^No sandbox/)
      await shoot('advice', { height: 560 })
      bench.model.play([calls('bash', { command: 'npm test', description: 'Run the tests' })])
      await bench.send('Run the tests.')
      await ui.button('Allow').waitFor()
      await shoot('asking', { height: 800 })
      await ui.start()
      await ui.panel.getByRole('button', { name: /^Permissions/ }).click()
      await ui.menuItem('Full access').click()
      await ui.button('Permissions: Full access').waitFor()
      await shoot('full-access', { height: 460 })
    },
  },
  {
    name: 'sidebar',
    window: {},
    async play({ bench, ui, shootWindow }) {
      bench.model.play(FIX)
      await bench.send(TASK)
      await ui.see('Both tests pass now.')
      await bench.page.setViewportSize({ width: 900, height: 800 })
      await bench.palette('Reins: Move session to the sidebar')
      await ui.panel.locator('[data-place="sidebar"] .turn-foot').waitFor()
      await bench.openFile('src/cart.js')
      await shootWindow('docked')
    },
  },
  {
    name: 'chinese',
    window: {},
    async play({ bench, ui, shoot }) {
      await bench.palette('View: Close All Editors')
      // The workbench takes its language from this variable, which a language pack would set.
      await bench.page.addInitScript(() => {
        if (window === top)
          Object.defineProperty(globalThis, '_VSCODE_NLS_LANGUAGE', { get: () => 'zh-cn', set: () => {} })
      })
      await bench.reload()
      await bench.palette('Reins: 开始智能体会话')
      await ui.panel.locator('.welcome').waitFor()
      await shoot('welcome', { height: 460 })
      const box = ui.panel.getByRole('textbox', { name: '消息' })
      await box.fill('/')
      await ui.panel.getByRole('option').first().waitFor()
      await shoot('commands', { height: 520 })
      bench.model.play([
        ...FIX.slice(0, 3),
        says('测试都通过了。我还想看一下配置。', { calls: [['read', { file_path: '.env' }]] }),
      ])
      await box.fill('购物车有两个测试失败，请找出原因并修复。')
      await box.press('Enter')
      await ui.panel.locator('.ask').waitFor()
      await shoot('session', { height: 900 })
    },
  },
]
