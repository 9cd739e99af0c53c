import { join } from 'node:path'
import { expect, test } from 'vitest'
import chinese from '../../l10n/bundle.l10n.zh-cn.json'
import { providerFailure } from '../../src/llm/http/failure.ts'
import { SHIPPED_PRESETS } from '../../src/orchestration/presets/shipped.ts'
import { PERMISSION_PRESETS } from '../../src/policy/permissions/service.ts'
import { phrase } from '../../src/base/phrase.ts'
import { noticeMessage } from '../../src/session/messages.ts'
import { wordApproval } from '../../src/view/approval.ts'
import { Transcript } from '../../src/view/transcript/transcript.ts'
import { word } from '../../src/view/word.ts'
import { bootApp } from '../support/app.ts'
import { calls, says } from '../support/model.ts'

const toolItem = app => new Transcript(app.session).items.find(({ kind }) => kind === 'tool')

test('the built-in presets and commands, and what the commands answer, are put in Chinese', async () => {
  const app = await bootApp()
  const texts = [
    ...PERMISSION_PRESETS.flatMap(({ label, description }) => [label, description]),
    ...SHIPPED_PRESETS.flatMap(({ name, description }) => [name, description]),
  ]
  for (const { description } of await app.ctx.commands.list(app.agent)) texts.push(description)
  for (const line of [
    '/usage',
    '/plan',
    '/plan off',
    '/goal',
    '/goal pause',
    '/schedule',
    '/compact',
    '/feedback fine',
  ])
    await app.ctx.commands.execute(app.agent, line)
  texts.push(...new Transcript(app.session).items.map(({ shown }) => shown))
  expect(texts.map(text => word(text, chinese)).filter(text => /[a-z]{2} [a-z]{2}|^[\w ]+$/i.test(text))).toEqual([])
})

test('the hint of a built-in command is put in Chinese, unless it holds only words to type', async () => {
  const app = await bootApp()
  const untranslated = (await app.ctx.commands.list(app.agent)).filter(
    ({ hint }) => hint && word(hint, chinese) === hint,
  )
  expect(untranslated.map(({ name }) => name)).toEqual(['permissions'])
})

async function approvalOf(app) {
  let asked
  app.ctx.on('approval/request', async request => {
    asked = wordApproval(request)
    return { outcome: 'rejected' }
  })
  await app.send('Use it.')
  return [asked.title, ...asked.asks, ...asked.rules, asked.detail].map(part => word(part, undefined))
}

test.each([
  [
    'its label',
    () => ({ label: phrase('{0} from the MCP server {1}', 'find', 'tracker') }),
    [
      'Use this tool?',
      'Use find from the MCP server tracker, whose effects Reins cannot see.',
      'using find from the MCP server tracker',
      '{\n  "id": 7\n}',
    ],
  ],
  [
    'its title and detail',
    ({ id }) => ({ title: phrase('Look it up?'), detail: `Issue ${id}` }),
    ['Look it up?', 'Use find_issue, whose effects Reins cannot see.', 'using find_issue', 'Issue 7'],
  ],
  [
    'its name and arguments, if it fails to word it',
    args => args.missing.label,
    ['Allow find_issue?', 'Use find_issue, whose effects Reins cannot see.', 'using find_issue', '{\n  "id": 7\n}'],
  ],
])("a tool's approval shows %s", async (_case, presentApproval, said) => {
  const app = await bootApp({ model: [calls('find_issue', { id: 7 }), says('Fine.')] })
  app.ctx.tools.register({
    name: 'find_issue',
    description: 'Works.',
    parameters: { type: 'object' },
    access: () => [{ kind: 'external', name: 'find_issue' }],
    presentApproval,
    execute: () => 'Done.',
  })
  expect(await approvalOf(app)).toEqual(said)
})

test('an approval does not repeat a path that its reason names', async () => {
  const app = await bootApp({
    files: { '.env': 'A=1\n' },
    model: [calls('read', { file_path: '.env' }), says('Fine.')],
  })
  const said = await approvalOf(app)
  expect([said.at(0), said.at(-1)]).toEqual(['Read this file?', ''])
})

test.each([
  [
    providerFailure({ label: 'DeepSeek', keyAdvice: '' }, { status: 429, body: 'Slow down.' }).failure.shown,
    'DeepSeek 返回了 429：Slow down. 请稍等后重试。',
  ],
  [noticeMessage('schedule', phrase('Reminder: {0}', 'build: error'), '').source.shown, '提醒：build: error'],
  ['constructor {0}\n\nNot known. At all.', 'constructor {0}\n\nNot known. At all.'],
  [phrase('Change {0}.', 'high {1} $&'), '更改 high {1} $&。'],
  [
    phrase('Run with your full rights, since there is no sandbox. {0}', phrase('The sandbox row is disabled.')),
    '没有沙盒，将以你的全部权限运行。沙盒插件已禁用。',
  ],
])('%j keeps its facts', (said, translated) => {
  expect(word(said, chinese)).toBe(translated)
})

test('a refused call tells the user why, and the model what to do', async () => {
  const app = await bootApp({
    files: { '.env': 'A=1\n' },
    model: [calls('read', { file_path: '.env' }), says('Fine.')],
  })
  const asked = []
  app.ctx.on(
    'approval/request',
    async ({ phrases }) =>
      asked.push(...phrases.asks, ...phrases.rules) && { outcome: 'rejected', feedback: 'Private.' },
  )
  await app.send('Read it.')
  expect(asked.map(said => word(said, chinese))).toEqual([
    `读取 ${join(app.workspace, '.env')}，其中可能有机密。`,
    `读取 ${join(app.workspace, '.env')}`,
  ])
  expect(toolItem(app)).toMatchObject({
    status: 'denied',
    text: expect.stringContaining('This call was not approved.'),
  })
  expect(word(toolItem(app).why, undefined)).toBe('Not approved: Private.')
})

test('a call that policy refuses shows as refused, in words for the user', async () => {
  const app = await bootApp({ model: [calls('write', { file_path: 'a.txt', content: 'a' }), says('Fine.')] })
  await app.ctx.planMode.set(app.agent, true)
  await app.send('Write it.')
  expect(toolItem(app)).toMatchObject({
    status: 'denied',
    why: phrase('Nothing is written in plan mode.'),
    text: expect.stringContaining('exit_plan_mode'),
  })
})
