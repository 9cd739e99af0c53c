import { expect, test } from 'vitest'
import { textOf } from '../../src/session/messages.ts'
import { splitResult } from '../../webview-ui/cards/command-result.ts'
import { bootApp } from '../support/app.ts'
import { calls, says } from '../support/model.ts'

test("a command's card has its output without the notes on how it ended", async () => {
  const commands = [
    { command: 'echo [1]' },
    { command: 'sleep 60', timeoutMs: 50 },
    { command: 'sleep 60', run_in_background: true },
    { command: 'echo last; sleep 60' },
  ]
  const app = await bootApp({ model: [...commands.map(args => calls('bash', args)), says('Done.')] })
  app.ctx.on('tools/progress', (_exec, text) => {
    if (text.includes('last')) app.agent.cancel({ kind: 'user' })
  })
  await app.send('Run them.')
  expect(
    app.session.ofType('tool/result').map(({ data }) => splitResult(textOf(data.message.content[0].content))),
  ).toEqual([
    { output: '[1]', stopped: false },
    { output: '', stopped: false },
    { output: '', stopped: false },
    { output: 'last', stopped: true },
  ])
})
