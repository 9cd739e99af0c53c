import { globSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { calls, fails, FOREVER, says } from '../support/model.ts'
import { openWorkbench, type Workbench } from '../support/workbench.ts'
import { chooseFromRow, rowIn, runReins } from './sessions.ts'

let bench: Workbench
beforeAll(async () => {
  bench = await openWorkbench({ viewport: { width: 1100, height: 700 } })
  bench.model.onSideRequest = () => says('')
})
afterAll(() => bench?.close())

const reins = (args: string[], cwd?: string) => runReins(bench, args, cwd)
function task(text: string, reply = says('Done.'), cwd?: string, ...flags: string[]) {
  bench.model.play([reply])
  return reins([...flags, text], cwd)
}
const idOf = async (title: string) =>
  JSON.parse((await reins(['sessions', 'search', title, '--json'])).stdout)[0].id as string
const view = (name: string) => bench.page.getByRole('tree', { name })
const row = (name: string | RegExp, within?: string) => rowIn(bench.page, name, within)
const menu = (name: string, item: string) => chooseFromRow(bench.page, name, item)
const outline = () =>
  view('Sessions')
    .getByRole('treeitem')
    .evaluateAll(rows =>
      rows
        .sort((a, b) => Number(a.dataset.index) - Number(b.dataset.index))
        .map(each => `${'-'.repeat(Number(each.ariaLevel) - 1)}${each.querySelector('.label-name')?.textContent}`),
    )

const ALL = [
  'project',
  '-Upgrade the database driver',
  '-Explain the build script',
  '--Fork: Explain the build script',
  '-Fix the login form',
  'website',
]

test('sessions from the terminal appear without a reload, marked, with this folder first and forks under their parent', async () => {
  await bench.page.getByRole('tab', { name: 'Reins' }).click()
  await bench.page.getByText('Your sessions from every window').waitFor()
  await bench.screenshot('tree-empty')

  await task(
    'Fix the login form',
    says('The check in validatePassword() compared 登录 names instead of $(error) hashes.'),
  )
  await task('Tell me more', says(`${'A long story.\n\n'.repeat(60)}The end.`), bench.workspace, '--continue')
  await task('Explain the build script')
  await reins(['sessions', 'fork', await idOf('Explain')])
  await task('Upgrade the database driver', fails(401, 'Wrong key')).catch(() => undefined)
  await row('Upgrade the database driver, Failed').waitFor()
  const elsewhere = join(bench.scratch.dir, 'website')
  mkdirSync(elsewhere)
  let finish!: (value?: unknown) => void
  const running = task(
    'Redraw the landing page',
    says('Working', {
      hold: new Promise(resolve => {
        finish = resolve
      }),
    }),
    elsewhere,
  )
  await expect.poll(outline).toEqual(ALL)
  await bench.screenshot('tree-grouped')

  await bench.palette('Reins: Show sessions as one list')
  await row('Redraw the landing page, Running · website').waitFor()
  expect(await outline()).toEqual([...ALL.slice(1, -1).map(line => line.slice(1)), 'Redraw the landing page'])
  await bench.screenshot('tree-flat')
  finish()
  await running
  await row(/^Redraw the landing page, (now|\d)/).waitFor()
  await bench.palette('Reins: Group sessions by folder')
  await expect.poll(outline).toEqual(ALL)
})

test('a search hit opens at its message', async () => {
  await bench.palette('Reins: Search sessions')
  await bench.page.getByPlaceholder('Search the titles and messages').fill('登录')
  const results = bench.page.locator('.quick-input-list .monaco-list-row')
  await expect
    .poll(() => results.allInnerTexts())
    .toEqual([expect.stringMatching(/Fix the login form.*compared 登录 names instead of \$\(error\) hashes/s)])
  await bench.screenshot('tree-search')
  await bench.page.keyboard.press('Enter')
  const message = bench.panel().getByRole('log').getByText('compared 登录 names')
  await expect
    .poll(() =>
      message.evaluate(element => {
        const { top, bottom } = element.getBoundingClientRect()
        return top >= 0 && bottom <= element.ownerDocument.documentElement.clientHeight
      }),
    )
    .toBe(true)
  const marked = () => message.evaluate(() => [...(CSS.highlights.get('current') ?? [])].map(String))
  await expect.poll(marked).toEqual(['登录'])
  await bench.screenshot('tree-search-hit')
})

test('a session that asks a question is marked, and can be stopped from its row', async () => {
  bench.model.play([calls('ask_user_question', { questions: [{ id: 'hash', question: 'Which hash should it use?' }] })])
  await bench.send('Go on')
  await row('Fix the login form, Waiting for you').waitFor()
  await bench.screenshot('tree-waiting')
  await menu('Fix the login form', 'Stop')
  await row(/^Fix the login form, (now|\d)/).waitFor()
})

test('an archived session stays hidden after a reload with its log intact, and is restored to its place', async () => {
  const [log] = globSync(join(bench.scratch.home, 'sessions', '*', await idOf('Upgrade'), 'session.jsonl.zstd'))
  const bytes = readFileSync(log)
  const others = ALL.filter(line => !line.includes('Upgrade'))
  await row('Upgrade the database driver').click()
  await bench.panel().getByRole('log').getByText('Upgrade the database driver').waitFor()
  await menu('Upgrade the database driver', 'Archive session')
  await bench.panel().getByRole('region', { name: 'Recent sessions' }).waitFor()
  await expect.poll(outline).toEqual(others)
  await bench.reload()
  await expect.poll(outline).toEqual(others)
  expect(readFileSync(log)).toEqual(bytes)

  await bench.page.getByRole('button', { name: 'Archived Section' }).click()
  await row('Upgrade the database driver', 'Archived').click()
  await bench.panel().getByText('This session is archived').waitFor()
  await bench.panel().getByRole('log').getByText('Upgrade the database driver').waitFor()
  expect([await outline(), readFileSync(log)]).toEqual([others, bytes])
  await row('Upgrade the database driver', 'Archived').hover()
  await bench.screenshot('tree-archived')
  await view('Archived').getByRole('button', { name: 'Unarchive session' }).click()
  await bench.panel().getByText('This session is archived').waitFor({ state: 'detached' })
  await expect.poll(outline).toEqual(ALL)
})

test('a session is renamed from its row', async () => {
  await menu('Fix the login form', 'Rename session')
  const box = bench.page.locator('.quick-input-widget input[type="text"]')
  await expect.poll(() => box.inputValue()).toBe('Fix the login form')
  await box.fill('Password check')
  await box.press('Enter')
  await row('Password check').waitFor()
  await expect.poll(async () => (await reins(['sessions', 'list'])).stdout).toContain('Password check')
})

test('a menu whose row has gone asks which session is meant, and does not take the one on screen', async () => {
  const pickerOf = (words: string) => bench.page.getByPlaceholder(words)
  const losingRow = async (title: string, item: string) => {
    const id = await idOf(title)
    await chooseFromRow(bench.page, title, item, async () => {
      await reins(['sessions', 'archive', id])
      await row(title).waitFor({ state: 'detached' })
    })
  }
  await row('Password check').click()
  await bench.panel().getByRole('log').getByText('Go on').waitFor()
  await losingRow('Upgrade the database driver', 'Fork session')
  await pickerOf('Session to fork').press('Escape')

  bench.model.play([says('Thinking', { hold: FOREVER })])
  await bench.send('Once more')
  await row('Password check, Running').waitFor()
  await losingRow('Password check', 'Stop')
  await pickerOf('Session to stop').waitFor()
  await bench.choose('Password check')
  await expect
    .poll(async () => JSON.parse((await reins(['sessions', 'list', '--archived', '--json'])).stdout)[0])
    .toMatchObject({ title: 'Password check', status: 'idle' })
})
