/** Each provider whose key is in the environment does a small real task. This spends a few cents. REINS_LIVE_MODELS may name the models instead. */
import { expect, test } from 'vitest'
import { bootApp } from '../support/app.ts'

const NEEDS = {
  'deepseek-official': 'DEEPSEEK_API_KEY',
  'anthropic': 'ANTHROPIC_API_KEY',
  'openai': 'OPENAI_API_KEY',
  'google': 'GEMINI_API_KEY',
  'openrouter': 'OPENROUTER_API_KEY',
  'openai-compatible': 'OPENAI_COMPATIBLE_BASE_URL',
  'ollama': 'OLLAMA_HOST',
  'lmstudio': 'LMSTUDIO_BASE_URL',
}
const named = process.env.REINS_LIVE_MODELS?.split(',').map(name => name.trim())
const leftOut = named ? [] : Object.entries(NEEDS).filter(([, variable]) => !process.env[variable])
const chosen = named ?? Object.keys(NEEDS).filter(provider => process.env[NEEDS[provider]])

test('at least one provider is set up', () => {
  const report = leftOut.map(([provider, variable]) => `Left out ${provider}: ${variable} is not set.`).join('\n')
  process.stderr.write(`${report}\n`)
  expect(chosen, 'No provider was tested. Set one of the variables above').not.toEqual([])
})

test.each(chosen)(
  '%s reads two files, and remembers them in a second turn',
  async name => {
    const files = { 'first.txt': 'The first word is marmalade.\n', 'second.txt': 'The second word is zeppelin.\n' }
    const settings = Object.fromEntries(
      Object.entries(process.env).filter(([variable]) => /_API_KEY$|_BASE_URL$|^OLLAMA_HOST$|_PROXY$/i.test(variable)),
    )
    const app = await bootApp({
      files,
      env: { DEEPSEEK_API_KEY: undefined, DEEPSEEK_BASE_URL: undefined, REINS_RETRY_DELAY_MS: undefined, ...settings },
    })
    const [, provider, given] = /^([^/]*)\/?(.*)$/.exec(name)
    const offered = (await app.ctx.llm.listModels(provider)).map(({ id }) => id)
    expect(offered).not.toEqual([])
    const model = given || app.ctx.llm.listProviders().find(({ id }) => id === provider).defaultModel || offered[0]
    await app.ctx.agentDefaultModel.select({ provider, model }, app.session)

    expect(await app.send('Read first.txt and second.txt with the read tool, then say "done".')).toEqual({
      kind: 'completed',
    })
    expect(app.results().join()).toMatch(/marmalade/)
    expect(await app.send('Without using a tool: what was the second word?')).toEqual({ kind: 'completed' })
    const { message, usage } = app.events('assistant/message').at(-1)
    expect(JSON.stringify(message.content)).toMatch(/zeppelin/i)
    expect(usage.outputTokens).toBeGreaterThan(0)
  },
  600_000,
)
