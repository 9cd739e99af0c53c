import { execFileSync } from 'node:child_process'
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { ROOT } from '../../../scripts/paths.mts'
import { calls, fails, FOREVER, says } from '../../support/model.ts'
import { openWorkbench, type Workbench } from '../../support/workbench.ts'
import { drivePanel, gate, setTheme } from './drive.ts'
import { FIX, MARKDOWN, SHOP, TASK } from './scene.ts'

const EXTRAS = {
  'my notes/read me.md': 'one\ntwo\nthree\n',
  'app/(shop)/[id].txt': 'one\ntwo\n',
  '.claude/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies code\n---\nRemove what is unused.\n',
}

let bench: Workbench
let ui: ReturnType<typeof drivePanel>
beforeAll(async () => {
  bench = await openWorkbench({
    files: { ...SHOP, '.env': 'TOKEN=hush\n', 'broken.json': '{ "a": }\n', ...EXTRAS },
    viewport: { width: 1300, height: 1100 },
    settings: { 'workbench.colorTheme': 'Dark Modern' },
  })
  ui = drivePanel(bench)
})
afterAll(() => bench?.close())

const logs = () => globSync('**/session.jsonl*', { cwd: bench.userData })
const sent = () =>
  bench.model.requests
    .at(-1)!
    .messages.filter(({ role }) => role !== 'system')
    .flatMap(({ content }) => (Array.isArray(content) ? content.map(({ text }) => text) : content))
    .join('\n')
const tab = (name: string) => bench.page.getByRole('tab', { name }).first()

test('a session begins with the first send, and shows its work as cards', async () => {
  await ui.start()
  await bench.screenshot('panel-new')
  expect(await ui.audit()).toEqual([])
  expect(logs()).toEqual([])
  bench.model.play(FIX)
  await bench.send(TASK)
  await ui.see("Let programs load the project's secrets?")
  expect(await ui.panel.getByLabel('For how long').innerText()).not.toContain('Once')
  await ui.button('Deny').click()
  await ui.see('Both tests pass now.')
  await ui.see('exit 0')
  await ui.panel.getByRole('button', { name: 'Explored 2 reads · 1 search' }).click()
  await ui.log.getByRole('link', { name: 'test/cart.test.js' }).waitFor()
  expect(await ui.log.locator('ins').allTextContents()).toEqual([
    expect.stringContaining('item.quantity'),
    expect.stringContaining('>='),
  ])
  await ui.log.locator('ins .hljs-keyword').first().waitFor()
  await ui.see('1 file changed')
  await ui.button('Reasoning').click()
  await ui.see('I should see what the tests expect')
  await ui.log.getByRole('button', { name: /^Search/ }).click()
  await ui.log
    .locator('.output')
    .getByRole('link', { name: /^src\/cart\.js:\d+$/ })
    .first()
    .waitFor()
  await ui.log.locator('.head', { hasText: 'Tasks' }).getByText('3 of 3 done').waitFor()
  await ui.panel.getByRole('status').getByText('Reins has replied.').waitFor({ state: 'attached' })

  await ui.button('Undo').last().click()
  await ui.see('Undone')
  await bench.palette('Notifications: Clear All Notifications')
  expect(bench.readDisk('src/cart.js')).toMatch(/item\.quantity[^]*cents > FREE/)
  await bench.screenshot('panel-cards')
})

test('every card passes the audit in the three themes, wide and narrow', async () => {
  bench.model.play([
    says(MARKDOWN, {
      calls: [
        ['no_such_tool', { query: 'x' }],
        ['read', { file_path: '.env' }],
      ],
    }),
    says('Then I will not read it.'),
  ])
  await bench.send('Sum it up.')
  await ui.button('Allow').waitFor()
  await ui.see('Read this file?')
  await ui.log.locator('.code .hljs-keyword').first().waitFor()
  const findings = []
  for (const [label, kind] of [
    ['Light Modern', 'light'],
    ['Dark High Contrast', 'high-contrast'],
    ['Dark Modern', 'dark'],
  ]) {
    await setTheme(bench, label, `vscode-${kind}`)
    await bench.screenshot(`panel-${kind}-wide`)
    findings.push(...(await ui.audit()).map(finding => `${kind}: ${finding}`))
    await ui.narrow(`panel-${kind}-narrow`)
  }
  const size = bench.page.viewportSize()!
  await bench.page.setViewportSize({ ...size, height: 480 })
  await expect
    .poll(() =>
      ui.panel
        .locator('.ask .content')
        .evaluate(content => innerHeight < 480 && content.scrollHeight - content.clientHeight < 2),
    )
    .toBe(true)
  await bench.screenshot('panel-low')
  await bench.page.setViewportSize(size)
  await ui.panel.getByRole('textbox', { name: 'Reason for refusing' }).fill('That file is private.')
  await ui.button('Deny').click()
  await ui.see('Then I will not read it.')
  await ui.see(/^Not approved: That file is private\.$/)
  await ui.log.getByRole('button', { name: 'no_such_tool x' }).waitFor()
  expect(sent()).toContain('That file is private.')
  expect(findings).toEqual([])
})

test('code is copied, and a path opens at its line beside the panel', async () => {
  await ui.log.locator('.code').getByRole('button', { name: 'Copy' }).click()
  await expect.poll(() => bench.page.evaluate(() => navigator.clipboard.readText())).toContain('export const subtotal')
  await ui.log.getByRole('link', { name: 'src/cart.js:11' }).last().click()
  await bench.page.getByText('Ln 11, Col 1').waitFor()
  await ui.box.waitFor()
})

test('the selection, mentions and a pasted image are attached, and reach the model', async () => {
  await bench.page.keyboard.press('Shift+End')
  await ui.button('Remove cart.js:11').waitFor()
  await ui.box.click()
  await ui.box.pressSequentially('Compare @cartte')
  await ui.panel.getByRole('option', { name: 'cart.test.js', selected: true }).waitFor()
  await bench.screenshot('panel-mentions')
  await ui.box.press('Enter')
  await ui.button('Remove test/cart.test.js').waitFor()
  await ui.box.evaluate(
    (box, bytes) => {
      const clipboardData = new DataTransfer()
      clipboardData.items.add(new File([new Uint8Array(bytes)], 'shot.png', { type: 'image/png' }))
      clipboardData.items.add(new File(['pasted notes'], 'notes.txt', { type: 'text/plain' }))
      box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }))
    },
    [...readFileSync(join(ROOT, 'media/icon.png'))],
  )
  await ui.button('Remove shot.png').waitFor()
  await ui.button('Remove notes.txt').waitFor()
  bench.model.play([says('Compared.')])
  await ui.box.press('Enter')
  await ui.see('Compared.')
  for (const part of [
    'Compare @test/cart.test.js',
    SHOP['test/cart.test.js'],
    '<attachment name="src/cart.js:11">',
    'pasted notes',
  ])
    expect(sent()).toContain(part)
  await ui.log.getByRole('img', { name: 'shot.png' }).and(ui.log.locator('img')).waitFor()
  expect(await ui.button('Remove cart.js:11').count()).toBe(0)
  await ui.panel.getByRole('button', { name: /^Context used/ }).click()
  await ui.see('Cache hit rate')
  await bench.screenshot('panel-attached')
})

test('@ attaches a folder, a symbol and the Git diff; a file is dropped, a selection added and code inserted', async () => {
  execFileSync('git', ['init', '-q'], { cwd: bench.workspace, env: bench.env })
  execFileSync('git', ['add', 'README.md'], { cwd: bench.workspace, env: bench.env })
  await bench.page.keyboard.press('Escape')
  let written = ''
  for (const [typed, option] of [
    ['@src', 'src/'],
    ['@diff', 'diff'],
    ['@discounted', 'discounted'],
  ]) {
    // The language server may still be starting.
    await expect
      .poll(async () => {
        await ui.box.fill(written)
        await ui.box.fill(written + typed)
        return ui.panel
          .getByRole('option', { name: new RegExp(`^${option}( |$)`) })
          .click({ timeout: 2000 })
          .then(
            () => true,
            () => false,
          )
      })
      .toBe(true)
    written = await ui.box.inputValue()
  }
  await ui.box.evaluate(
    (box, uri) => {
      const dataTransfer = new DataTransfer()
      dataTransfer.setData('text/uri-list', uri)
      box.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }))
    },
    pathToFileURL(join(bench.workspace, 'package.json')).href,
  )
  await ui.button('Remove package.json').waitFor()
  await bench.palette('Reins: Add selection to session')
  await ui.button('Remove src/cart.js:11').waitFor()
  bench.model.play([says('Use this:\n\n```js\nreturn 42\n```')])
  await ui.box.press('Enter')
  await ui.see('Use this:')
  for (const part of ['name="src/">\ncart.js', '+++ b/README.md', 'export function discounted', SHOP['package.json']])
    expect(sent().split('Compared.')[1]).toContain(part)
  await ui.button('Insert at cursor').last().click()
  await bench.page
    .locator('.view-line')
    .filter({ hasText: /^return\s42$/ })
    .last()
    .waitFor()
  await tab('cart.js').click()
  await bench.palette('File: Revert File')
})

test('git diff is coloured in its card, and plain in files and for the model; a language server has its card', async () => {
  const command = 'git diff --cached | tee seen.diff; echo "a.c:1:2: warning: unused"'
  bench.model.play([
    {
      calls: [
        ['bash', { command }],
        ['lsp', { operation: 'goToDefinition', file_path: 'test/cart.test.js', symbol: 'subtotal' }],
      ],
    },
    says('Compared again.'),
  ])
  await ui.idle()
  await bench.send('Show the diff.')
  await ui.see('Compared again.')
  const styleOf = (text: RegExp) =>
    ui.log.locator('.terminal span').filter({ hasText: text }).first().getAttribute('style')
  expect([await styleOf(/^\+#/), await styleOf(/^warning:$/)]).toEqual([
    expect.stringContaining('ansiGreen'),
    expect.stringContaining('ansiYellow'),
  ])
  expect(sent()).toContain(bench.readDisk('seen.diff'))
  expect(sent()).not.toContain('\x1b')
  await ui.log.getByRole('button', { name: /Language server/ }).click()
  await ui.log
    .locator('.output')
    .getByRole('link', { name: /cart.*:\d/ })
    .last()
    .waitFor()
  await bench.screenshot('panel-colours')
  await ui.button('Keep').last().click()
  await ui.see('Kept')
})

test('a path with spaces or brackets opens, also by its name alone', async () => {
  bench.model.play([says('It is in my notes/read me.md:2 and (app/(shop)/[id].txt:2), or just `read me.md:3`.')])
  await ui.idle()
  await bench.send('Where?')
  for (const [link, file, line] of [
    ['my notes/read me.md:2', 'read me.md', 2],
    ['app/(shop)/[id].txt:2', '[id].txt', 2],
    ['me.md:3', 'read me.md', 3],
  ]) {
    await ui.log.getByRole('link', { name: link, exact: true }).click()
    await bench.page.getByRole('tab', { name: file, selected: true }).waitFor()
    await bench.page.getByText(`Ln ${line}, Col 1`).waitFor()
  }
  await bench.screenshot('panel-spaces')
})

test('the selection goes with a skill, waits through a command that sends nothing, and can be removed', async () => {
  await bench.page.keyboard.press('Shift+End')
  await ui.button('Remove read me.md:3').waitFor()
  await bench.send('/usage')
  await ui.see(/^Session: /)
  bench.model.play([says('Tidied.'), says('Nothing attached.')])
  await bench.send('/tidy this')
  await ui.see('Tidied.')
  expect(sent()).toMatch(/\/tidy this\s+<attachment name="my notes\/read me.md:3">\nthree[^]*Remove what is unused/)
  await ui.log
    .locator('.prompt')
    .filter({ hasText: '/tidy this' })
    .getByRole('link', { name: 'my notes/read me.md:3' })
    .waitFor()
  await ui.button('Remove read me.md:3').waitFor({ state: 'detached' })

  await bench.page
    .locator('.view-line')
    .filter({ hasText: /^one$/ })
    .dblclick({ position: { x: 5, y: 5 } })
  await ui.button('Remove read me.md:1').click()
  await bench.send('Without it.')
  await ui.see('Nothing attached.')
  expect(sent()).not.toContain('read me.md:1')
})

test('the trajectory has a timeline over events that can be filtered', async () => {
  await bench.palette('Reins: Show trajectory')
  await ui.panel.getByRole('button', { name: /^Turn 1/ }).click()
  await ui.see('Step 4')
  await ui.see('turn/start')
  expect(await ui.panel.getByRole('list', { name: 'Legend' }).innerText()).toMatch(/Model\s+Tools\s+Failed/)
  expect(await ui.panel.locator('.span', { hasText: 'Step 4' }).innerText()).toContain('$0.00')
  await bench.screenshot('panel-trajectory')
  await ui.panel.getByRole('textbox', { name: 'Filter events' }).fill('approval/')
  const events = ui.panel.getByRole('list', { name: 'Events' }).getByRole('button')
  await expect.poll(() => events.last().textContent()).toContain('approval/decided')
  await events.last().click()
  await ui.see('"rejected"')
  expect(await ui.audit()).toEqual([])
  await ui.button('Back to the conversation').click()
})

test('what a model writes is never markup, a remote image or a command', async () => {
  await ui.start()
  const image = bench.model.url
  bench.model.play([
    says(
      `<b id="raw">bold</b> ![pic](${image}/a.png) <img src="${image}/b.png">\n\n[run](command:workbench.action.closeAllEditors) [js](javascript:void(0)) the end`,
    ),
  ])
  await bench.send('<i>mine</i>')
  await ui.see('the end')
  expect(await ui.log.locator('b, i, img').count()).toBe(0)
  expect(await ui.log.locator('a').evaluateAll(links => links.map(link => link.getAttribute('href')))).toEqual([
    `${image}/a.png`,
  ])
  const blocked = await ui.box.evaluate(
    (_, url) =>
      new Promise(resolve => {
        addEventListener('securitypolicyviolation', ({ effectiveDirective }) => resolve(effectiveDirective))
        fetch(url).catch(() => undefined)
      }),
    image,
  )
  expect(blocked).toBe('connect-src')
  bench.model.play([says(`${'>'.repeat(20_000)}deep`)])
  await bench.send('Nest.')
  await ui.see('>>>deep')
})

test('while a turn runs, Enter queues and Ctrl+Enter steers; Stop keeps the queue', async () => {
  const reply = gate()
  bench.model.play([
    calls('glob', { pattern: '*.md' }, { hold: reply.closed }),
    says('Half of a reply ', { hold: FOREVER }),
    says('Queue served.'),
  ])
  await ui.idle()
  await bench.send('Begin.')
  await ui.button('Stop').waitFor()
  await bench.send('Drop me.')
  await ui.button('Remove').click()
  await ui.button('Remove').waitFor({ state: 'detached' })
  await bench.send('Second.')
  await ui.button('Edit').click()
  await ui.panel.getByRole('textbox', { name: 'Queued text' }).fill('Second, edited.')
  await ui.button('Save').click()
  await ui.box.fill('Go left.')
  await ui.box.press('Control+Enter')
  await ui.see('Steering')
  await bench.screenshot('panel-queue')
  reply.open()
  await ui.see('Half of a reply')
  expect(sent()).toContain('Go left.')
  await ui.box.press('Control+k')
  await ui.box.press('Shift+X')
  await ui.see('Stopped.')
  expect(await ui.box.inputValue()).toBe('')
  await ui.button('Resume the queue').waitFor()
  await bench.screenshot('panel-queue-paused')
  await ui.button('Run now').click()
  await ui.see('Queue served.')
  expect(sent()).toContain('Second, edited.')
  expect(sent()).not.toContain('Drop me.')
  await ui.box.press('ArrowUp')
  await expect.poll(() => ui.box.inputValue()).toBe('Go left.')
})

test('an edit to a queued message that is sent meanwhile moves to the box', async () => {
  const reply = gate()
  bench.model.play([says('Busy.', { hold: reply.closed }), says('Served as it was.')])
  await ui.idle()
  await bench.send('Work.')
  await ui.button('Stop').waitFor()
  await bench.send('Next')
  await ui.button('Edit').click()
  await ui.panel.getByRole('textbox', { name: 'Queued text' }).fill('Next, with care')
  reply.open()
  await ui.see('Served as it was.')
  await expect.poll(() => ui.box.inputValue()).toBe('Next, with care')
  await ui.box.and(ui.panel.locator(':focus')).waitFor()
})

test('Enter that ends a composition sends nothing, and a reloaded page finds its question again', async () => {
  bench.model.play([
    calls('ask_user_question', {
      questions: [
        {
          id: 'q',
          question: 'Which greeting?',
          options: [{ label: 'Hello', description: 'The usual one' }, { label: 'Hi' }],
        },
      ],
    }),
    says('Noted.'),
  ])
  await bench.send('Ask me.')
  await ui.see('Which greeting?')
  await ui.box.fill('A draft')
  await ui.box.evaluate(() => {
    document.body.dataset.old = ''
  })
  await bench.palette('Developer: Reload Webviews')
  await ui.panel.locator('body:not([data-old]) .ask').waitFor()
  expect(await ui.box.inputValue()).toBe('A draft')
  await ui.log.getByText('Ask me.').waitFor()
  const answer = ui.panel.getByRole('textbox', { name: 'Your answer' })
  // A click from outside the panel leaves focus where it lands.
  await bench.page.getByRole('treeitem', { name: 'test', exact: true }).click()
  await answer.click({ delay: 50 })
  await bench.page.keyboard.insertText('你好')
  expect(await answer.inputValue()).toBe('你好')
  await ui.panel.getByRole('radio', { name: 'Hello' }).check()
  for (const box of [answer, ui.box]) await box.dispatchEvent('keydown', { key: 'Enter', isComposing: true })
  await bench.screenshot('panel-question')
  expect(await ui.audit()).toEqual([])
  expect(await ui.box.inputValue()).toBe('A draft')
  await answer.fill('你好!')
  await answer.press('Enter')
  await ui.see('Noted.')
  expect(sent()).toContain('Hello; 你好!')
})

test('a refused key, a retry and a cut-off reply each offer the next step', async () => {
  bench.model.play([
    fails(401, 'Invalid key'),
    fails(429, 'Slow down', { 'retry-after': '100' }),
    says('Cut', { finish: 'length' }),
    says('Finished.'),
  ])
  await bench.send('Try this.')
  await ui.button('Set API key').waitFor()
  await ui.see(/The API key was refused\.\s*$/)
  await bench.screenshot('panel-error')
  await ui.button('Try again').click()
  await ui.see(/Retry 1 .*in \d+ s/)
  await bench.screenshot('panel-retry')
  await ui.button('Cancel').click()
  await ui.button('Continue').click()
  await ui.see('output limit')
  await ui.button('Continue').click()
  await ui.see('Finished.')
  await ui.see('This turn failed')
  await bench.screenshot('panel-error-solved')
  expect(sent()).toContain('Try this.')
})

test('the view follows a reply only from the end, and Find reaches what is not loaded', async () => {
  const reply = gate()
  await ui.start()
  bench.model.play([
    says('The needle is here.', {
      calls: Array.from({ length: 90 }, (_, at) => [
        'todo_write',
        { todos: [{ content: `Task ${at}`, status: 'completed' }] },
      ]),
    }),
    async () => reply.closed.then(() => says('More.\n\n'.repeat(40) + 'Last words.')),
  ])
  await bench.send('Long.')
  await expect.poll(() => bench.model.requests.at(-1)!.messages.length).toBeGreaterThan(90)
  const gap = () => ui.log.evaluate(log => log.scrollHeight - log.scrollTop - log.clientHeight)
  await ui.log.locator('[data-item="90"]').waitFor()
  await expect.poll(gap).toBeLessThan(2)
  await ui.log.evaluate(log => log.scrollBy(0, -300))
  await ui.button('Go to the end').waitFor()
  const top = async () => (await ui.log.locator('[data-item="70"]').boundingBox())!.y
  const before = await top()
  reply.open()
  await ui.idle()
  expect(await top()).toBeCloseTo(before, -0.5)
  await ui.button('Go to the end').click()
  await expect.poll(gap).toBeLessThan(2)

  await ui.box.fill('Kept for later')
  await bench.palette('Reins: Move session to the sidebar')
  await tab('Scripted title').waitFor({ state: 'detached' })
  await ui.see('Last words.')
  expect(await ui.box.inputValue()).toBe('Kept for later')
  await ui.box.press('Control+f')
  await ui.panel.getByRole('textbox', { name: 'Find in conversation' }).fill('NEEDLE')
  await ui.see('The needle is here.')
  await expect
    .poll(() => ui.log.evaluate(() => [...(CSS.highlights.get('found') ?? [])].map(String)))
    .toEqual(['needle'])
  await bench.screenshot('panel-find')
  await bench.palette('Reins: Move session to the sidebar')
  await bench.palette('Reins: Move session to the editor')
  await tab('Scripted title').waitFor()
})

test('a fork before a prompt has the prompt and its attachments as its draft', async () => {
  await ui.start()
  bench.model.play([says('One.')])
  await bench.send('First')
  await ui.see('One.')
  await ui.idle()
  await ui.box.fill('Mend @prob')
  await ui.panel.getByRole('option', { name: /^problems/ }).click()
  bench.model.play([says('Mended.')])
  await ui.box.press('Enter')
  await ui.see('Mended.')
  await ui.button('Fork before this prompt').last().click()
  await expect.poll(() => ui.box.inputValue()).toBe('Mend @problems ')
  await ui.button('Remove problems').waitFor()
})

test('@ attaches a past session, which edit and resend keeps and rewind brings back', async () => {
  bench.model.onSideRequest = () => says('Another title')
  await ui.start()
  await ui.box.fill('Recall @scripted')
  await ui.panel.getByRole('option', { name: 'Scripted title Past session', exact: true }).first().click()
  bench.model.play([says('Recalled.'), says('Recalled again.')])
  await ui.box.press('Enter')
  await ui.see('Recalled.')
  const attached = /<attachment name="Scripted title">\nuser: First\n\nassistant: One\./
  expect(sent()).toMatch(attached)

  await ui.button('Edit and resend').click()
  await ui.panel.locator('.prompt-edit .chip').getByText('Scripted title').waitFor()
  await ui.panel.getByRole('textbox', { name: 'Edit prompt' }).fill('Once more')
  await bench.screenshot('panel-edit-prompt')
  await ui.button('Resend').click()
  await ui.see('Recalled again.')
  expect(sent()).toMatch(attached)

  await ui.idle()
  await ui.button('Rewind to here').click()
  await bench.choose('Conversation only')
  await expect.poll(() => ui.box.inputValue()).toBe('Once more')
  await ui.button('Remove Scripted title').waitFor()
})

test('a plan is edited and approved, and a slash command is picked from the list', async () => {
  await ui.start()
  await ui.button('Plan mode').click()
  bench.model.play([calls('exit_plan_mode', { plan: '1. Read the cart\n2. Fix it' }), says('Going ahead.')])
  await ui.panel.getByRole('button', { name: 'Plan mode', pressed: true }).waitFor()
  await bench.send('Plan it.')
  await ui.button('Edit the plan').waitFor()
  await bench.screenshot('panel-plan')
  await bench.page.locator('.view-line', { hasText: /Read.the.cart/ }).click()
  await bench.page.keyboard.press('ControlOrMeta+a')
  await bench.page.keyboard.type('Only the subtotal')
  await ui.panel.locator('.plan').getByText('Only the subtotal').waitFor()
  await ui.panel.getByRole('radio').first().check()
  await ui.button('Submit').click()
  await ui.see('Going ahead.')
  expect(sent()).toContain('Only the subtotal')
  await ui.log.getByRole('button', { name: 'Proposed a plan' }).click()
  await ui.see(/^You approved the plan\.\s+Your version:/)
  await ui.idle()
  await ui.box.fill('/comp')
  await ui.panel.getByRole('option', { name: '/compact' }).click()
  await ui.box.press('Enter')
  await ui.log.getByText('/compact', { exact: true }).waitFor()
})

test('Fix with Reins sends the problem, and a hidden session calls for the user, in the status bar too', async () => {
  await bench.palette('View: Close All Editors')
  await bench.openFile('broken.json')
  await bench.page.locator('.squiggly-error').waitFor()
  await bench.page.keyboard.press('F8')
  const [reply, end] = [gate(), gate()]
  bench.model.play([
    calls('read', { file_path: '.env' }, { hold: reply.closed }),
    says('Read it. ', { hold: end.closed }),
  ])
  await bench.page.keyboard.press('Control+.')
  await bench.page.locator('.action-widget').getByText('Fix with Reins').waitFor()
  await bench.page.keyboard.press('Enter')
  await expect.poll(sent).toContain('broken.json:1:8 error')
  await bench.palette('View: Close All Editors')
  const status = bench.page.locator('.statusbar-item[id$="reins.status"]')
  await status.locator('.codicon-loading').waitFor()
  reply.open()
  const toast = bench.page.locator('.notification-toast').filter({ hasText: 'needs you' })
  await toast.waitFor()
  await bench.screenshot('panel-notification')
  await toast.getByRole('button', { name: 'Open' }).click()
  await ui.button('Allow').waitFor()
  await bench.palette('View: Close All Editors')
  await status.getByText('Reins needs you').click()
  await ui.button('Allow').click()
  await ui.see('Read it.')
  await bench.palette('View: Close All Editors')
  end.open()
  await bench.page
    .locator('.notification-toast')
    .filter({ hasText: 'has finished' })
    .getByRole('button', { name: 'Open' })
    .click()
  await status.locator('.codicon-comment-discussion').waitFor()
  await ui.see('Read it.')
})

test('after a reload in mid-turn the session and its draft come back, and it continues', async () => {
  await ui.box.fill('Left in the hidden tab')
  bench.model.onSideRequest = () => says('Front tab')
  await bench.page.keyboard.press('Control+k')
  await bench.page.keyboard.press('Shift+I')
  await ui.see('What shall we work on?')
  bench.model.play([says('Halfway ', { hold: FOREVER }), says('All done.')])
  await bench.send('One more.')
  await ui.see('Halfway')
  await ui.box.fill('Typed before the reload')
  await bench.palette('Developer: Reload Window')
  // The workbench, the extension host and the page all start again, which takes 40 s on a busy machine.
  await ui.log.getByText('This turn was interrupted').waitFor({ timeout: 120_000 })
  expect(await ui.box.inputValue()).toBe('Typed before the reload')
  await bench.screenshot('panel-interrupted')
  await ui.button('Continue').click()
  await ui.see('All done.')
})

test('a restored tab that was never shown is the one that its session opens in', async () => {
  await bench.page.getByRole('treeitem', { name: 'Another title' }).first().click()
  await ui.see('Read it.')
  expect(await ui.box.inputValue()).toBe('Left in the hidden tab')
  expect(await bench.page.locator('.tabs-container .tab').count()).toBe(2)
})
