/** The first run and the pickers, in a window that has no key. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { anthropic } from '../llm/servers/anthropic.ts'
import { bedrock } from '../llm/servers/bedrock.ts'
import { compatible } from '../llm/servers/chat.ts'
import { KEY } from '../llm/servers/dialect.ts'
import { startOwnServer } from '../llm/servers/own.ts'
import { startProvider } from '../llm/servers/server.ts'
import { writeFiles } from '../support/scratch.ts'
import { openWorkbench, type Workbench } from '../support/workbench.ts'
import { drivePanel } from './panel/drive.ts'

let bench: Workbench
beforeAll(async () => {
  bench = await openWorkbench({ env: { DEEPSEEK_API_KEY: undefined } })
})
afterAll(() => bench?.close())

const settings = () => readFileSync(join(bench.scratch.home, 'models.yaml'), 'utf8')
const enter = async (text: string, type = 'text') => {
  await bench.page.locator(`.quick-input-widget input[type="${type}"]`).fill(text)
  await bench.page.keyboard.press('Enter')
}

test('a key is checked as it is pasted, and then models and efforts can be chosen', async () => {
  const provider = await startProvider(anthropic)
  writeFiles(bench.scratch.home, { 'models.yaml': `providers:\n  anthropic:\n    baseUrl: ${provider.origin}\n` })
  const box = bench.page.locator('.quick-input-widget')

  await bench.palette('Reins: Set API key')
  await box.getByText('LM Studio').waitFor()
  await bench.screenshot('models-providers')
  await bench.choose('Anthropic')
  await enter('sk-a-wrong-key', 'password')
  await box.getByText('The API key was refused.').waitFor()
  await bench.screenshot('models-wrong-key')
  await enter(KEY, 'password')
  await bench.page.locator('.notification-toast').getByText('New sessions use Claude Sonnet 5.5').waitFor()

  await bench.palette('Reins: Select model')
  await box.getByText('1M context').waitFor()
  await bench.choose('Add a provider…')
  await bench.choose('OpenAI-compatible server')
  await box.getByText('The base URL of the server.').waitFor()
  await enter(bench.model.url)
  await bench.choose('deepseek-v4-pro')
  await expect.poll(settings).toMatch(/provider: openai-compatible\s+model: deepseek-v4-pro/)

  await bench.palette('Reins: Select model')
  await box.getByText('deepseek-flash').waitFor()
  await box.getByText('1M context').waitFor()
  await box.locator('.monaco-list-row.focused').getByText('deepseek-v4-pro').waitFor()
  await bench.screenshot('models-list')
  await bench.choose('Claude Sonnet 5.5')
  await expect.poll(settings).toContain('model: claude-sonnet-5-5')
  await bench.palette('Reins: Select reasoning effort')
  await bench.choose('xhigh')
  await expect.poll(settings).toContain('reasoningEffort: xhigh')
  expect(settings()).not.toContain(KEY)
})

test('a server can be named, and a cloud set up', async () => {
  const [server, cloud] = [await startProvider(compatible), await startProvider(bedrock)]
  writeFiles(bench.scratch.home, { 'models.yaml': `providers:\n  bedrock:\n    baseUrl: ${cloud.origin}\n` })
  const box = bench.page.locator('.quick-input-widget')
  const answer = async (prompt: string, text: string, type?: string) => {
    await box.getByText(prompt).waitFor()
    await enter(text, type)
  }
  const setUp = async (label: string) => {
    await bench.palette('Reins: Set API key')
    await box.getByText('LM Studio').waitFor()
    await box.locator('input[type="text"]').fill(label)
    await bench.choose(label)
  }

  await setUp('Name another server')
  await answer('A name for the server', 'openai')
  await answer('belongs to the provider openai', 'work')
  await answer('The base URL of the server.', `${server.origin}/v1`)
  await answer('Paste the key.', KEY, 'password')
  await expect.poll(settings).toMatch(/provider: work/)

  await bench.palette('Reins: Start agent session')
  await bench.panel().getByText('What shall we work on?').waitFor()
  await setUp('Amazon Bedrock')
  await answer('The region.', 'eu-west-1')
  await answer('The AWS profile.', '')
  await box.getByText('aws sso login').waitFor()
  await bench.screenshot('models-cloud-key')
  await enter(KEY, 'password')
  await expect.poll(settings).toMatch(/region: eu-west-1.*provider: bedrock/s)
  // With a panel on screen, a notification would cover Send.
  await bench.panel().getByRole('status').getByText('Reins is ready.').waitFor()
  await bench.screenshot('models-ready')
})

test('broken settings can be opened, a server that hides its need for a key asks for one, and a 401 knows its provider', async () => {
  const { origin } = await startOwnServer()
  const ui = drivePanel(bench)
  const box = bench.page.locator('.quick-input-widget')
  writeFiles(bench.scratch.home, { 'models.yaml': 'providers: [' })
  await ui.start()
  await bench.send('Hello.')
  await ui.button('Open model settings').waitFor()
  await bench.screenshot('models-broken-settings')
  await bench.palette('Reins: Set API key')
  await bench.page.locator('.notification-toast').getByRole('button', { name: 'Open model settings' }).click()
  await bench.page.getByRole('tab', { name: 'models.yaml' }).waitFor()

  const settled = `default: {provider: vllm, model: only}\nproviders:\n  vllm:\n    baseUrl: ${origin}/v1\n`
  writeFiles(bench.scratch.home, { 'models.yaml': settled })
  await bench.palette('View: Close All Editors')
  await ui.start()
  await bench.send('Hello.')
  await ui.button('Set API key').click()
  await box.getByText('vLLM address').waitFor()
  await enter(origin)
  await box.getByText('Paste the key.').waitFor()
  await enter(KEY, 'password')
  await bench.panel().getByRole('status').getByText('The key works.').waitFor()
  expect(settings()).toContain(`baseUrl: ${origin}/v1`)
})
