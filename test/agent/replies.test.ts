/** A reply that is not what the model meant does not end the turn. */
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { readMarkup } from '../../src/agent/replies/markup.ts'
import { ThinkTags } from '../../src/llm/think-tags.ts'
import { bootApp, calls, says } from '../support/app.ts'

const COMPLETED = { kind: 'completed' }
const files = { 'a.txt': 'alpha\n' }
const JSON_CALL = '{"name": "read", "arguments": {"file_path": "a.txt"}}'
const XML_CALL = '<function=read><parameter=file_path>a.txt</parameter></function>'
const read = (text: string) => readMarkup([{ type: 'text', text }], [{ name: 'read' }, { name: 'bash' }])

test.each([
  XML_CALL,
  '<tool_call>\n<function=read>\n<parameter=file_path>\na.txt\n</parameter>\n</function>\n</tool_call>',
  `${XML_CALL}\n</tool_call>`,
  `<tool_call>\n${JSON_CALL}\n</tool_call>`,
  `<tool_call>${JSON_CALL}`,
  '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read">\n<｜DSML｜parameter name="file_path" string="true">a.txt</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>',
  '<｜｜DSML｜｜tool_calls><｜｜DSML｜｜invoke name="read"><｜｜DSML｜｜parameter name="file_path" string="true">a.txt</｜｜DSML｜｜parameter></｜｜DSML｜｜invoke></｜｜DSML｜｜tool_calls>',
  '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>{"file_path":"a.txt"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>',
  `[TOOL_CALLS][${JSON_CALL}]`,
  '[TOOL_CALLS]read[ARGS]{"file_path":"a.txt"}',
  '<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{"file_path":"a.txt"}<|tool_call_end|><|tool_calls_section_end|>',
  '<tool_call>read<arg_key>file_path</arg_key><arg_value>a.txt</arg_value></tool_call>',
  '<minimax:tool_call><invoke name="read"><parameter name="file_path">a.txt</parameter></invoke></minimax:tool_call>',
  '<|python_tag|>{"name": "read", "parameters": {"file_path": "a.txt"}}',
])('%j is a call', markup => {
  expect(read(`Let me look.\n${markup}`).blocks).toMatchObject([
    { type: 'text', text: 'Let me look.' },
    { type: 'tool-call', name: 'read', arguments: '{"file_path":"a.txt"}' },
  ])
})

test.each([
  '<|tool_call>call:read{file_path:<|"|>a.txt<|"|>}<tool_call|>',
  '<start_function_call>call:read{file_path:<escape>a.txt<escape>}<end_function_call>',
  '<|channel|>commentary to=functions.read <|constrain|>json<|message|>{"file_path":"a.txt"}',
  '<|open|>toolscall tool="Shell" index="1"<|sep|><|open|>argument key="command"<|sep|>ls',
  '<tool name="bash" command="ls" />\n</tool_call>',
  '<read>\n<file_path>a.txt</file_path>\n</read>',
  '[read(file_path="a.txt")]',
  'read(file_path="a.txt")',
  'read {"file_path":"a.txt"}',
  'call:read{file_path:<|"|>a.txt<|"|>}',
  '<tool_code>\nprint(default_api.read(file_path="a.txt"))\n</tool_code>',
  'I will read it.\n<read_file>\n<path>a.txt</path>\n</read_file>',
  'Action: read\nAction Input: {"file_path":"a.txt"}',
  '*** Begin Patch\n*** Add File: a\n+x\n*** End Patch',
  `TOOL_CALL_BLOCK>>> ${JSON_CALL} <<<END`,
  `I will read it.\n${JSON_CALL}`,
  '<function=read><parameter=file_path>a.txt',
  `${XML_CALL}\nIt says "made up".`,
])('%j has no one clear meaning, and is asked for again', text => {
  expect(read(text)).toEqual({ blocks: [{ type: 'text', text }], hasUnreadCall: true })
})

test.each([
  `Qwen writes:\n\`\`\`xml\n<tool_call>\n${JSON_CALL}\n</tool_call>\n\`\`\``,
  `1. Like this:\n   ~~~\n   ${XML_CALL}\n   ~~~`,
  `Like this:\n\n    ${XML_CALL}`,
  `It writes \`${XML_CALL}\`.`,
  `> ${XML_CALL}`,
  'The parser looks for a <tool_call> tag in the text.',
  '{"name": "left-pad", "arguments": {}}',
  'Close it with `</think>`\nand go on.',
  '[read](docs/read.md) says more.',
])('%j stays text', text => {
  expect(read(text)).toEqual({ blocks: [{ type: 'text', text }], hasUnreadCall: false })
})

test('a call written as text runs, and goes back to the model as a call', async () => {
  const call = '<function=read><parameter=file_path>a.txt</parameter><parameter=limit>1</parameter></function>'
  const app = await bootApp({ files, model: [says(call), says('Alpha.')] })
  expect(await app.send('Read it.')).toEqual(COMPLETED)
  expect(app.results()).toEqual([expect.stringContaining('alpha')])
  expect(app.model.requests[1].messages.at(-2)).toMatchObject({
    content: '',
    tool_calls: [{ function: { name: 'read' } }],
  })
})

test.each([
  ['CALL_AS_TEXT', says('<function=read><parameter=file_path>a.txt'), 'written as text'],
  ['NO_ANSWER', says(`<think>${XML_CALL}</think>`), 'inside your reasoning'],
])('%s is explained to the model, and fails the turn the fourth time in a row', async (code, slip, advice) => {
  const app = await bootApp({ files, model: [slip, calls('read', { file_path: 'a.txt' }), slip, slip, slip, slip] })
  expect(await app.send('Read it.')).toMatchObject({ error: { code } })
  expect(app.model.requests).toHaveLength(6)
  expect(app.model.requests[1].messages.at(-1).content).toContain(advice)
})

test('a call cut at the output cap does not run, is explained, and the turn goes on, but not for ever', async () => {
  const cut = calls('write', '{"file_path":"b.txt","content":"half', { finish: 'length' })
  const app = await bootApp({ model: [cut, calls('write', { file_path: 'b.txt', content: 'whole' }), says('Done.')] })
  expect(await app.send('Write it.')).toEqual(COMPLETED)
  expect([app.readDisk('b.txt'), app.results().length]).toEqual(['whole', 1])
  expect(app.model.requests[1].messages.at(-1).content).toContain('output limit')

  app.model.play(() => cut)
  expect(await app.send('Again.')).toEqual({ kind: 'max-tokens' })
  expect([app.model.requests.length, app.results().length]).toEqual([7, 1])
})

test.each([
  '[THINK]A plan.[/THINK]The answer.',
  '<think>\nA plan.</think>\n\nThe answer.',
  'A plan.</think>\n\nThe answer.',
])('%j holds reasoning', async text => {
  const app = await bootApp({ model: [says(text)] })
  await app.send('Go.')
  expect(app.events('assistant/message')[0].message.content).toEqual([
    { type: 'reasoning', text: 'A plan.' },
    { type: 'text', text: 'The answer.' },
  ])
})

test('think tags are read the same wherever the stream is split', async () => {
  const whole = ' <think>\na < b </th</think>\n\nUse <think>.'
  await fc.assert(
    fc.property(fc.array(fc.nat(whole.length)), cuts => {
      const got = { text: '', reasoning: '' }
      const tags = new ThinkTags((type, text) => (got[type] += text))
      const ends = [...cuts.sort((a, b) => a - b), whole.length]
      for (const piece of ends.map((end, at) => whole.slice(ends[at - 1] ?? 0, end))) {
        if (tags.isOver) got.text += piece
        else tags.push(piece)
      }
      expect(got).toEqual({ reasoning: 'a < b </th', text: 'Use <think>.' })
    }),
  )
})
