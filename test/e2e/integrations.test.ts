import { afterAll, beforeAll, expect, test } from 'vitest'
import { everything, serverFile, toy } from '../integrations/servers.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { openWorkbench, type Workbench } from '../support/workbench.ts'

let bench: Workbench
beforeAll(async () => {
  const project = {
    inputs: [{ id: 'token', description: 'Your tracker token', password: true }],
    servers: { tracker: { ...toy(), env: { TOKEN: '${input:token}' } } },
  }
  const hooks = {
    UserPromptSubmit: [
      {
        hooks: [{ type: 'command', command: 'grep -q password && { echo "It holds a secret." >&2; exit 2; } || true' }],
      },
    ],
  }
  bench = await openWorkbench({
    files: { '.vscode/mcp.json': JSON.stringify(project) },
    prepare: ({ home }) =>
      writeFiles(home, {
        'mcp.json': serverFile({
          everything,
          broken: { command: 'no-such-program' },
          off: { ...toy(), disabled: true },
        }),
        'hooks.json': JSON.stringify({ hooks }),
      }),
  })
})
afterAll(() => bench?.close())

const list = () => bench.page.locator('.quick-input-list')

test("the list shows each server, and starts a project's once it has consent and its input", async () => {
  await bench.palette('Reins: Show MCP servers')
  await expect
    .poll(() => list().innerText())
    .toMatch(/broken.*Failed.*was not found.*everything.*Ready.*off.*Disabled.*tracker.*Waits for your consent/s)
  await bench.screenshot('mcp-servers')
  await list().getByText('Waits for your consent').click()
  await list().getByText('Review and start').click()
  await bench.page.getByRole('button', { name: 'Accept' }).waitFor()
  await bench.screenshot('mcp-consent')
  await bench.page.getByRole('button', { name: 'Accept' }).click()
  await bench.page.locator('.quick-input-widget input[type="password"]').fill('s3cret')
  await bench.screenshot('mcp-input')
  await bench.page.keyboard.press('Enter')
  await bench.palette('Reins: Show MCP servers')
  await expect.poll(() => list().innerText()).toMatch(/tracker.*Ready/s)
  await bench.page.keyboard.press('Escape')
})

test('a call is approved in the panel, and a hook says why it blocked a message', async () => {
  bench.model.play([
    calls('mcp__tracker__facts', {}),
    calls('use_tool', { name: 'mcp__everything__get-tiny-image', arguments: {} }),
    says('That is the logo.'),
  ])
  await bench.palette('Reins: Start agent session')
  await bench.send('Show me.')
  for (const name of ['facts from the MCP server tracker', 'get-tiny-image from the MCP server everything']) {
    await bench.panel().getByText(`Use ${name},`).waitFor()
    await bench.screenshot('mcp-approval')
    await bench.panel().getByRole('button', { name: 'Allow', exact: true }).click()
  }
  await bench.panel().getByRole('log').getByText('That is the logo.').waitFor()
  // The server got the value and gave it back, and the model gets a placeholder for it.
  expect(bench.model.bodies.at(-1)).toMatch(/\[redacted:\w{8}\]/)
  expect(bench.model.bodies.at(-1)).not.toContain('s3cret')
  await bench.send('/mcp')
  await bench
    .panel()
    .getByText(/everything: ready/)
    .waitFor()
  await bench.send('My password is x.')
  await bench.panel().getByRole('log').getByText('It holds a secret.').waitFor()
  await bench.panel().getByRole('button', { name: 'Edit the message' }).click()
  await expect
    .poll(() => bench.panel().getByRole('textbox', { name: 'Message' }).inputValue())
    .toBe('My password is x.')
  await bench.screenshot('mcp-session')
})
