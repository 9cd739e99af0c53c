/** The box, its menus and Find. */
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../../../scripts/paths.mts'
import { calls, FOREVER, says } from '../../support/model.ts'
import { writeFiles } from '../../support/scratch.ts'
import { openWorkbench, type Workbench } from '../../support/workbench.ts'
import { drivePanel, gate } from './drive.ts'
import { MATHS, SHOP } from './scene.ts'

const ICON = join(ROOT, 'media/icon.png')

let bench: Workbench
let ui: ReturnType<typeof drivePanel>
beforeAll(async () => {
  bench = await openWorkbench({ files: { ...SHOP, 'logo.png': readFileSync(ICON) } })
  ui = drivePanel(bench)
})
afterAll(() => bench?.close())

const lastRequest = () => JSON.stringify(bench.model.requests.at(-1))
const current = () => ui.log.evaluate(() => [...(CSS.highlights.get('current') ?? [])].map(String))
async function reloadPage() {
  await ui.box.evaluate(() => {
    document.body.dataset.old = ''
  })
  await bench.palette('Developer: Reload Webviews')
  await ui.panel.locator('body:not([data-old]) .prompt').first().waitFor()
}

test('Enter waits for a large pasted image, whose thumbnail opens', async () => {
  await ui.start()
  bench.model.play([says('Noisy.')])
  await ui.box.fill('What is this?')
  await ui.box.evaluate(async box => {
    const canvas = new OffscreenCanvas(1600, 1000)
    const pixels = new ImageData(1600, 1000)
    pixels.data.set(pixels.data.map((_, at) => (at % 4 === 3 ? 255 : (at * at) % 251)))
    canvas.getContext('2d')!.putImageData(pixels, 0, 0)
    const clipboardData = new DataTransfer()
    clipboardData.items.add(new File([await canvas.convertToBlob()], 'large.png', { type: 'image/png' }))
    box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }))
    for (const key of ['Enter', 'Enter']) box.dispatchEvent(new KeyboardEvent('keydown', { key }))
  })
  await ui.see('Noisy.')
  expect(lastRequest()).toMatch(/What is this\?.*data:image/)
  expect(await ui.log.locator('.prompt').count()).toBe(1)
  await ui.log.getByRole('button', { name: 'large.png' }).click()
  const enlarged = ui.panel.getByRole('dialog', { name: 'large.png' })
  await expect.poll(async () => (await enlarged.locator('img').boundingBox())!.width).toBeGreaterThan(600)
  await bench.page.keyboard.press('Escape')
  await enlarged.waitFor({ state: 'detached' })
})

test('the attach button picks a file, a deleted name takes its chip along, and @ attaches an image', async () => {
  await ui.start()
  const chooser = bench.page.waitForEvent('filechooser')
  await ui.button('Attach files or images').click()
  await (await chooser).setFiles({ name: 'notes.txt', mimeType: 'text/plain', buffer: Buffer.from('picked notes') })
  await ui.button('Remove notes.txt').waitFor()
  await ui.box.fill('See @README')
  await ui.panel.getByRole('option', { name: 'README.md' }).click()
  await ui.button('Remove README.md').waitFor()
  await ui.box.fill('See @logo.png')
  await ui.button('Remove README.md').waitFor({ state: 'detached' })
  await ui.panel.getByRole('option', { name: 'logo.png' }).click()
  bench.model.play([says('A logo.')])
  await ui.box.press('Enter')
  await ui.see('A logo.')
  expect(lastRequest()).toContain('picked notes')
  expect(lastRequest()).not.toContain('README.md\\">')
  expect(lastRequest().match(/data:image/g)).toHaveLength(1)
})

test('a draft outlives a recalled prompt that is changed and sent', async () => {
  await ui.idle()
  await ui.box.fill('Half a thought')
  await ui.box.press('Home')
  await ui.box.press('ArrowUp')
  await expect.poll(() => ui.box.inputValue()).toBe('See @logo.png ')
  await ui.box.pressSequentially('again')
  await ui.box.press('ArrowDown')
  await expect.poll(() => ui.box.inputValue()).toBe('Half a thought')
  await ui.box.press('Home')
  await ui.box.press('ArrowUp')
  await expect.poll(() => ui.box.inputValue()).toBe('See @logo.png again')
  bench.model.play([says('The same logo.')])
  await ui.box.press('Enter')
  await ui.see('The same logo.')
  expect(await ui.box.inputValue()).toBe('Half a thought')
})

test("a selection under the panel's tab is attached, and once sent it stays away after a reload", async () => {
  await ui.box.fill('')
  await ui.start()
  await bench.openFile('src/cart.js')
  await bench.page.locator('.view-line').first().click()
  await bench.page.keyboard.press('Control+Home')
  await bench.page.keyboard.press('Shift+End')
  await bench.page.getByRole('tab', { name: 'New Session' }).click()
  await ui.button('Remove cart.js:1').waitFor()
  bench.model.play([says('Explained.'), says('Nothing more.')])
  await bench.send('Explain.')
  await ui.see('Explained.')
  expect(lastRequest()).toContain('src/cart.js:1')
  await reloadPage()
  await bench.send('More?')
  await ui.see('Nothing more.')
  expect(lastRequest().match(/src\/cart\.js:1/g)).toHaveLength(1)
})

test('an edit of a queued message outlives a reload, and Escape closes what is open before it stops the turn', async () => {
  await ui.start()
  bench.model.play([says('Busy ', { hold: FOREVER })])
  await bench.send('Work.')
  await ui.see('Busy')
  await bench.send('Next')
  await ui.button('Edit').click()
  const edit = ui.panel.getByRole('textbox', { name: 'Queued text' })
  await edit.fill('Next, with care')
  await reloadPage()
  expect(await edit.inputValue()).toBe('Next, with care')

  await edit.press('Escape')
  await ui.panel.getByRole('button', { name: /^Permissions/ }).click()
  await ui.menuItem('Read only').press('Escape')
  await ui.box.press('Control+f')
  await ui.box.press('Escape')
  await ui.panel.getByRole('search').waitFor({ state: 'detached' })
  await bench.send('Still running?')
  await ui.button('Steer with this now').nth(1).waitFor()
  await ui.box.press('Escape')
  await ui.see('Stopped.')
})

test('code in a prompt and formulas in a reply are drawn, and a formula brings no link or markup', async () => {
  await ui.start()
  const odd = String.raw`$\href{https://example.invalid}{x}$ $\text{<b>b</b>}$ $\frac{1$ end`
  bench.model.play([says(`${MATHS}\n\n${odd}`)])
  await bench.send('Why *this*?\n```js\nconst a = 1\n```')
  await ui.log.locator('.prompt .code .hljs-keyword').waitFor()
  expect(await ui.log.locator('.bubble').innerText()).toMatch(/^Why \*this\*\?\s+js\s+const a = 1\s*$/)
  await ui.log.locator('.formula.display mfrac').first().waitFor()
  await ui.log.locator('mtext', { hasText: '<b>b</b>' }).waitFor()
  await ui.see(String.raw`$\frac{1$`)
  await ui.see('costs $5 or $10')
  expect(await ui.log.locator('[href], b').count()).toBe(0)
})

test('Find takes the keys from the box, steps through each drawn match, and keeps up', async () => {
  await ui.start()
  const reply = gate()
  bench.model.play([
    says('A **blue** widget and a blue `widget`.', {
      calls: [
        ['bash', { command: 'echo blue widget; seq 200', description: 'Count' }],
        ['write', { file_path: 'w.txt', content: 'blue widget\n' }],
        ['grep', { pattern: 'blue.widget' }],
      ],
    }),
    () => reply.closed.then(() => says('One more blue widget.')),
  ])
  await bench.send('Go.')
  await ui.see('1 result')
  await ui.box.press('Control+f')
  await bench.page.keyboard.type('blue widget')
  const count = ui.panel.getByRole('search').getByRole('status')
  const seen = new Set()
  for (const at of [6, 5, 4, 3, 2, 1]) {
    await count.getByText(`${at} of 6`).waitFor()
    const place = () =>
      ui.log.evaluate(() => {
        const [match] = CSS.highlights.get('current') ?? []
        if (!match) return undefined
        const { x, y } = match.getBoundingClientRect()
        const isOnTop = document.elementFromPoint(x + 2, y + 4)?.contains(match.startContainer)
        return isOnTop && `${match.startContainer.parentElement.closest('.slot').offsetTop} ${x} ${match.startOffset}`
      })
    await expect.poll(async () => seen.add((await place()) || [...seen][0]).size).toBe(7 - at)
    if (at > 1) await bench.page.keyboard.press('Enter')
  }
  expect([...seen].every(Boolean)).toBe(true)
  reply.open()
  await count.getByText('1 of 7').waitFor()

  await ui.box.press('Control+f')
  await bench.page.keyboard.type('one MORE')
  await expect.poll(current).toEqual(['One more'])
  expect(await ui.box.inputValue()).toBe('')
})

test('the menus open at their buttons, and a slow provider moves no model under the pointer', async () => {
  let listing = gate()
  const slow = createServer(async (_request, response) => {
    await listing.closed
    response.end(JSON.stringify({ data: Array.from({ length: 40 }, (_, at) => ({ id: `slow-${at}` })) }))
  })
  onTestFinished(() => void slow.close().closeAllConnections())
  await new Promise(resolve => slow.listen(0, '127.0.0.1', resolve))
  const baseUrl = `http://127.0.0.1:${slow.address().port}/v1`
  writeFiles(bench.scratch.home, { 'models.yaml': `providers:\n  openai-compatible:\n    baseUrl: ${baseUrl}\n` })
  await ui.start()

  const button = ui.panel.getByRole('button', { name: /^Model/ })
  await button.click()
  const pro = ui.menuItem(/pro/i)
  await pro.hover()
  const [before, anchor] = [await pro.boundingBox(), await button.boundingBox()]
  expect(anchor.y - before.y).toBeLessThan(150)
  expect(Math.abs(anchor.x - before.x)).toBeLessThan(20)
  listing.open()
  await ui.menuItem('slow-39').waitFor()
  expect((await pro.boundingBox()).y).toBe(before.y)
  await bench.page.mouse.down()
  await bench.page.mouse.up()
  await ui.panel.getByRole('button', { name: /^Model.*pro/i }).waitFor()

  await ui.panel.getByRole('button', { name: /^Effort/ }).press('Enter')
  await ui.menuItem('max').waitFor()
  for (const key of ['ArrowDown', 'ArrowUp', 'Enter']) await bench.page.keyboard.press(key)
  await ui.button('Effort: max').waitFor()
  bench.model.play([calls('glob', { pattern: '*' }), says('Chosen.')])
  await bench.send('Which?')
  await ui.see('Chosen.')
  expect(bench.model.requests.at(-1)).toMatchObject({ model: 'deepseek-v4-pro', reasoning_effort: 'max' })

  listing = gate()
  await bench.palette('Reins: Select model')
  const rows = bench.page.locator('.quick-input-list .monaco-list-row')
  await rows.getByText('current').waitFor()
  const listed = await rows.allInnerTexts()
  listing.open()
  await rows.getByText('slow-0').waitFor()
  expect((await rows.allInnerTexts()).slice(0, listed.length)).toEqual(listed)
})
