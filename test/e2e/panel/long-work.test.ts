import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { globSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { DIST } from '../../../scripts/paths.mts'
import { writeLog } from '../../storage/sample-log.mts'
import { byPrompt } from '../../support/agents.ts'
import { calls, FOREVER, says } from '../../support/model.ts'
import { openWorkbench, type Workbench } from '../../support/workbench.ts'
import { drivePanel, gate } from './drive.ts'
import { SHOP } from './scene.ts'

let bench: Workbench
let ui: ReturnType<typeof drivePanel>
let damaged: string
beforeAll(async () => {
  bench = await openWorkbench({
    files: SHOP,
    viewport: { width: 1100, height: 900 },
    prepare({ home, workspace }) {
      writeLog(join(home, 'sessions'), 'damaged', workspace, 3000, 20)
      damaged = join(home, globSync('sessions/**/session.jsonl*', { cwd: home })[0])
      const bytes = readFileSync(damaged)
      bytes[Math.floor(bytes.length * 0.9)] ^= 0xff
      writeFileSync(damaged, bytes)
    },
  })
  ui = drivePanel(bench)
})
afterAll(() => bench?.close())

test('a long session that is opened by keyboard and resized at once stays at its end', async () => {
  await ui.start()
  await ui.panel.getByRole('region', { name: 'Recent sessions' }).getByRole('button', { name: 'Task 1' }).press('Enter')
  await ui.see('This session is read-only.')
  for (const [width, height] of [
    [700, 500],
    [1400, 900],
    [640, 560],
    [1100, 900],
  ]) {
    await bench.page.setViewportSize({ width, height })
    await ui.log.evaluate(() => new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve))))
  }
  await expect.poll(() => ui.log.evaluate(log => log.scrollHeight - log.scrollTop - log.clientHeight)).toBeLessThan(2)
  expect(await ui.button('Go to the end').count()).toBe(0)
})

test('a damaged session opens read-only, scrolls back to its start, and goes on in a copy', async () => {
  const before = readFileSync(damaged)
  await ui.openRecent('Task 1')
  await ui.see('This session is read-only.')
  await bench.screenshot('panel-damaged')
  await expect
    .poll(
      () =>
        ui.log.evaluate(log => {
          log.scrollBy(0, -2500)
          return Boolean(log.querySelector('[data-item="0"]'))
        }),
      { interval: 30 },
    )
    .toBe(true)
  expect(await ui.log.locator('*').count()).toBeLessThan(2500)
  await ui.button('Continue in a copy').click()
  await ui.button('Continue in a copy').waitFor({ state: 'detached' })
  bench.model.play([says('Carried on.')])
  await bench.send('Go on.')
  await ui.see('Carried on.')
  expect(readFileSync(damaged)).toEqual(before)
})

test('a session that a terminal is running is watched live, and is writable afterwards', async () => {
  const reply = gate()
  bench.model.onSideRequest = () => says('')
  bench.model.play([says('From the terminal ', { hold: reply.closed }), says('From the panel.')])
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
    await ui.see('From the terminal')
    await ui.see('This session is running in a terminal')
    await bench.send('Mine now.')
    await bench.palette('Reins: Stop')
    await bench.page
      .locator('.notification-toast')
      .getByText(/running in a terminal .* Stop it there/)
      .waitFor()
    await bench.screenshot('panel-locked')
    await bench.palette('Notifications: Clear All Notifications')
  } finally {
    reply.open()
    await exited
  }
  await ui.panel.getByText('This session is running in').waitFor({ state: 'detached' })
  await ui.box.press('Enter')
  await ui.see('From the panel.')
  await ui.log.getByText('Mine now.').waitFor()
})

test('a command shows coloured output while it runs, then its exit code', async () => {
  await ui.start()
  bench.model.play([
    calls('bash', {
      command: String.raw`printf '\033[31m%s\033[0m\n' alarm; until [ -e go ]; do sleep 0.05; done; exit 3`,
    }),
    says('It failed.'),
  ])
  await bench.send('Run it.')
  const style = await ui.log
    .locator('.terminal span')
    .getAttribute('style')
    .finally(() => writeFileSync(join(bench.workspace, 'go'), ''))
  expect(style).toContain('ansiRed')
  await ui.see('exit 3')
  await ui.idle()
})

test('three subagents are watched as they work, one is interrupted, and Stop ends the rest', async () => {
  const names = ['cart', 'tests', 'readme']
  const child = (file: string) => [calls('read', { file_path: file }), says('Looking ', { hold: FOREVER })]
  bench.model.play(
    byPrompt({
      'Split it.': [
        { calls: names.map(name => ['subagent', { description: `Review the ${name}`, prompt: `Check ${name}` }]) },
      ],
      'Check cart': child('src/cart.js'),
      'Check tests': child('test/cart.test.js'),
      'Check readme': child('README.md'),
    }),
  )
  await ui.start()
  await bench.send('Split it.')
  for (const line of ['cart read src/cart.js', 'tests read test/cart.test.js', 'readme read README.md'])
    await ui.button(`Running Review the ${line}`).waitFor()
  await bench.screenshot('panel-subagents')
  expect(await ui.audit()).toEqual([])
  await ui.button('Interrupt Review the cart').click()
  await ui.button('Cut short Review the cart').waitFor()
  await ui.button('Stop').click()
  await ui.see('Stopped.')
  await ui.button('Cut short Review the readme').click()
  await ui.button('Open its parent').click()
  await ui.log.getByText('Split it.').waitFor()
})

test('a workflow, a script, a reminder and a goal are shown and controlled', async () => {
  await ui.start()
  const rare = (name: string, args: object) => calls('use_tool', { name, arguments: args })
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
        rare('schedule_create', { prompt: 'Check the build', after_seconds: 3600 }),
        says('Fanned out.'),
      ],
      'Part': () => says('Fine.'),
    }),
  )
  await bench.send('Fan out.')
  await ui.see('Fanned out.')
  await ui.see('2 of 2 done')
  await ui.see('read README.md')
  bench.model.play(() => says('Working ', { hold: FOREVER }))
  await ui.idle()
  await bench.send('/goal Make every test pass')
  await ui.button('Pause the goal').waitFor()
  await bench.screenshot('panel-workflow')
  await ui.narrow('panel-workflow-narrow')
  await ui.button('Stop').click()
  await ui.button('Resume the goal').waitFor()
  for (const name of ['Clear the goal', 'Cancel this reminder']) {
    await ui.button(name).click()
    await ui.button(name).waitFor({ state: 'detached' })
  }
})

test('in a Chinese window the commands and the panel are Chinese', async () => {
  await bench.palette('View: Close All Editors')
  // The workbench takes its language from this variable, which a language pack would set.
  await bench.page.addInitScript(() => {
    if (window === top) Object.defineProperty(globalThis, '_VSCODE_NLS_LANGUAGE', { get: () => 'zh-cn', set: () => {} })
  })
  await bench.reload()
  await bench.palette('Reins: 开始智能体会话')
  await ui.panel.getByRole('textbox', { name: '消息' }).waitFor()
  await ui.see('最近的会话')
  await bench.page.getByRole('tab', { name: '新会话' }).first().waitFor()
  await bench.screenshot('panel-chinese')

  await ui.panel.getByRole('button', { name: /^权限/ }).click()
  await ui.menuItem('只读').click()
  await ui.panel.getByRole('button', { name: /^推理强度/ }).click()
  await ui.menuItem('最高').click()
  await ui.button('推理强度: 最高').waitFor()
  bench.model.play([calls('write', { file_path: 'new.js', content: 'export const a = 1\n' }), says('好的。')])
  const box = ui.panel.getByRole('textbox', { name: '消息' })
  await box.fill('写一个文件')
  await box.press('Enter')
  await ui.see(/^在只读会话中写入 .*new\.js。$/)
  await bench.screenshot('panel-chinese-approval')
  await ui.button('拒绝').click()
  await ui.see('未获批准。')
})
