/** The main job from end to end, on the installed package: palette, task, tools, review, tree, log, reload, and going on. */
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { ROOT } from '../../scripts/paths.mts'
import { lastResult } from '../support/agents.ts'
import { calls, says } from '../support/model.ts'
import { openWorkbench, type Workbench } from '../support/workbench.ts'

const sample = (name: string) => readFileSync(join(ROOT, 'media', 'demo', 'project', name), 'utf8')
const files = Object.fromEntries(['package.json', 'src/cart.js', 'test/cart.test.js'].map(name => [name, sample(name)]))
const edit = (from, to) => ['edit', { file_path: 'src/cart.js', old_string: from, new_string: to }]

let bench: Workbench
beforeAll(async () => {
  bench = await openWorkbench({ files })
})
afterAll(() => bench?.close())

test('a task goes from the palette to a reviewed edit, and continues after a reload', async () => {
  const { page, model } = bench
  const transcript = () => bench.panel().getByRole('log')
  const lens = (title: string) =>
    page.locator('.codelens-decoration a').getByText(title, { exact: true }).filter({ visible: true })
  model.onSideRequest = () => says('Fix the cart totals')
  model.play([
    {
      reasoning: 'The tests will say what is expected.',
      calls: [
        ['grep', { pattern: 'subtotal' }],
        ['read', { file_path: 'src/cart.js' }],
      ],
    },
    {
      text: 'Two bugs.',
      calls: [edit('item.price, 0', 'item.price * item.quantity, 0'), edit('cents > FREE', 'cents >= FREE')],
    },
    calls('bash', { command: 'node --test', description: 'Run the tests' }),
    request => says(/ pass 3/.test(lastResult(request)) ? 'All three tests pass.' : lastResult(request)),
  ])

  await bench.palette('Reins: Start agent session')
  await bench.send('Make the cart tests pass')
  await transcript().getByText('All three tests pass.').waitFor()
  for (const shown of ['Make the cart tests pass', 'Two bugs.', 'node --test'])
    await transcript().getByText(shown).first().waitFor()
  await transcript()
    .getByRole('button', { name: /Thought|Reasoning/ })
    .click()
  await transcript().getByText('The tests will say what is expected.').first().waitFor()
  const [
    {
      messages: [system],
      tools,
    },
  ] = model.requests
  expect(tools.map(tool => tool.function.name)).toEqual(
    expect.arrayContaining(['read', 'write', 'edit', 'glob', 'grep', 'bash', 'todo_write', 'ask_user_question', 'lsp']),
  )
  expect(Buffer.byteLength(system.content + JSON.stringify(tools))).toBeLessThan(13_000)

  await transcript()
    .getByRole('link', { name: /cart\.js/ })
    .last()
    .click()
  await expect.poll(() => lens('Keep').count()).toBe(2)
  await page.getByRole('tab', { name: 'Reins', exact: true }).first().click()
  await page.getByRole('treeitem', { name: /Fix the cart totals/ }).waitFor()
  await bench.screenshot('journey-review')
  await lens('Keep').first().click()
  await expect.poll(() => lens('Undo').count()).toBe(1)
  expect(
    globSync('workspaceStorage/*/reins.reins/sessions/*/*/session.jsonl.zstd', { cwd: bench.userData }),
  ).toHaveLength(1)

  await bench.reload()
  await page.getByRole('treeitem', { name: /Fix the cart totals/ }).click()
  await transcript().getByText('All three tests pass.').waitFor()
  // A browser's refresh may drop tabs that were only just opened.
  await transcript()
    .getByRole('link', { name: /cart\.js/ })
    .last()
    .click()
  await lens('Undo').click()
  await expect
    .poll(() => bench.readDisk('src/cart.js'))
    .toBe(files['src/cart.js'].replace('item.price, 0', 'item.price * item.quantity, 0'))

  await transcript().getByText('Undone', { exact: true }).waitFor()
  await expect.poll(() => bench.panel().locator('.strip.changes').textContent()).toMatch(/1 file changed.*\+1\s*−1/)
  model.play([says('I will leave shipping alone.')])
  await bench.send('Why did I undo that?')
  await transcript().getByText('I will leave shipping alone.').waitFor()
  const [before, after] = model.requests.slice(-2)
  expect(after.messages.slice(0, before.messages.length)).toEqual(before.messages)
  expect(JSON.stringify(after.messages.slice(before.messages.length))).toMatch(/undid|undone/)

  await bench.palette('Reins: Inspect request')
  await bench.choose('Turn 2, step 1')
  await page.locator('.view-line', { hasText: /It.extends.the.request.before.it/ }).waitFor()
  await bench.screenshot('journey-inspect')
})
