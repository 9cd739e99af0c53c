import { execFileSync } from 'node:child_process'
import { existsSync, globSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { edit } from '../review/replies.ts'
import { byPrompt } from '../support/agents.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { openWorkbench, type Workbench } from '../support/workbench.ts'
import { drivePanel, gate } from './panel/drive.ts'

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n'
const PATIENCE = { timeout: 30_000 }

let bench: Workbench
let ui: ReturnType<typeof drivePanel>
const trees: string[] = []
beforeAll(async () => {
  bench = await openWorkbench({
    files: { 'a.txt': LINES },
    prepare({ workspace: cwd }) {
      for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']])
        execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
          cwd,
          stdio: 'pipe',
        })
    },
  })
  bench.model.onSideRequest = () => says('')
  ui = drivePanel(bench)
})
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') await bench.screenshot(`failed-${task.id}`)
})
afterAll(() => bench?.close())

const inTree = (at: number) => readFileSync(join(trees[at], 'a.txt'), 'utf8')
const lens = (title: string) =>
  bench.page.locator('.codelens-decoration a').getByText(title, { exact: true }).filter({ visible: true })
const toReview = () => bench.page.locator('.statusbar-item', { hasText: 'to review' })
// Toasts cover the worktree's buttons, so those are pressed by keyboard.
const toast = (text: RegExp) => bench.page.locator('.notification-toast').getByText(text).first().waitFor()

async function startInWorktree(prompt: string) {
  await bench.palette('Reins: Start session in a worktree')
  const made = () => globSync(`${bench.workspace}.worktrees/*`).find(path => !trees.includes(path))
  await expect.poll(made, { timeout: 45_000 }).toBeDefined()
  trees.push(made()!)
  await ui.see(basename(trees.at(-1)!))
  await bench.send(prompt)
}

async function reopen(title: string) {
  await bench.page.getByRole('tab', { name: title }).first().click()
  await ui.see(`${title} is done.`)
}

test('two sessions work at once, each in its own checkout, and must ask before they write the main one', async () => {
  const second = gate()
  bench.model.play(
    byPrompt({
      First: [
        { ...edit('a.txt', 'one', 'ONE'), hold: second.closed },
        edit('a.txt', 'seven', 'SEVEN'),
        says('First is done.'),
      ],
      Second: [
        () => second.open() ?? edit('a.txt', 'one', 'uno'),
        calls('write', { file_path: join(bench.workspace, 'stray.txt'), content: 'x' }),
        says('Second is done.'),
      ],
    }),
  )
  await startInWorktree('First')
  await expect.poll(() => bench.model.requests.length, PATIENCE).toBe(1)
  await startInWorktree('Second')
  await ui.button('Deny').waitFor()
  await bench.screenshot('worktree-ask')
  await ui.button('Deny').click()
  await ui.see('Second is done.')
  await expect.poll(() => inTree(0), PATIENCE).toBe(LINES.replace('one', 'ONE').replace('seven', 'SEVEN'))
  expect([inTree(1), bench.readDisk('a.txt'), existsSync(join(bench.workspace, 'stray.txt'))]).toEqual([
    LINES.replace('one', 'uno'),
    LINES,
    false,
  ])
})

test('its changes are kept and undone inline, and what is left is applied', async () => {
  await bench.openFile(join(trees[0], 'a.txt'))
  await expect.poll(() => lens('Undo').count(), PATIENCE).toBe(2)
  await bench.screenshot('worktree-review')
  await lens('Undo').last().click()
  await expect.poll(() => lens('Keep').count(), PATIENCE).toBe(1)
  await lens('Keep').click()
  await expect.poll(() => inTree(0), PATIENCE).toBe(LINES.replace('one', 'ONE'))
  await reopen('First')
  await ui.button('Remove').press('Enter')
  await toast(/not applied, so it stays: a\.txt/)
  writeFiles(trees[0], { 'z [run](command:reins.showLog)': '' })
  await ui.button('Apply').press('Enter')
  await toast(/Applied to the main checkout: a\.txt, z \[run\] \(command:/)
  expect(await bench.page.locator('.notification-list-item-message a').count()).toBe(0)
  expect(bench.readDisk('a.txt')).toBe(LINES.replace('one', 'ONE'))
})

test('a conflict is shown, and nothing of a removed worktree is left to review', async () => {
  await reopen('Second')
  await bench.palette('Reins: Apply worktree to the main checkout')
  const markers = bench.page.getByRole('button', { name: 'Apply with conflict markers' })
  await markers.waitFor()
  await bench.screenshot('worktree-conflict')
  expect(bench.readDisk('a.txt')).toBe(LINES.replace('one', 'ONE'))
  await markers.click()
  await bench.page.locator('.view-line', { hasText: '<<<<<<<' }).waitFor()
  await bench.screenshot('worktree-markers')
  await reopen('Second')
  await ui.button('Remove').press('Enter')
  await toast(/Removed the worktree/)
  expect(existsSync(trees[1])).toBe(false)
  await toReview().waitFor({ state: 'hidden' })
})

test('a session whose worktree was removed goes on in a fresh one', async () => {
  writeFiles(bench.workspace, { 'a.txt': 'resolved\n' })
  bench.model.play([edit('a.txt', 'resolved', 'again'), says('Went on.')])
  await bench.send('More')
  await ui.see('Went on.')
  await bench.screenshot('worktree-again')
  expect([inTree(1), bench.readDisk('a.txt')]).toEqual(['again\n', 'resolved\n'])
})
