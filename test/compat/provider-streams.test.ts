/** The recordings in ../shared/provider-streams, each served over HTTP and cut at arbitrary bytes. */
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { askModel } from '../llm/rig.ts'
import { anthropic } from '../llm/servers/anthropic.ts'
import { compatible, deepseek } from '../llm/servers/chat.ts'
import { gemini } from '../llm/servers/gemini.ts'
import { responses } from '../llm/servers/responses.ts'
import { frame } from '../llm/servers/dialect.ts'
import { bootOn } from '../llm/servers/server.ts'
import { SHARED } from './dsh-install.mts'

const FOLDER = join(SHARED, 'provider-streams')
const CALL = { kind: 'tool-calls' }
const calculator = { calls: ['calculator'], finish: CALL }

/** Lengths are in characters, as the folder's README gives them. */
const RECORDINGS = {
  'deepseek-text': [deepseek, { text: 1855, finish: { kind: 'max-tokens' } }],
  'deepseek-tool-call': [
    deepseek,
    { reasoning: 191, calls: ['weather'], finish: CALL, usage: { inputTokens: 19, cacheReadTokens: 320 } },
  ],
  'openai-text': [compatible, { text: 1724 }],
  'xai-tool-call': [
    compatible,
    { reasoning: 1069, calls: ['weather'], finish: CALL, usage: { outputTokens: 253, reasoningTokens: 227 } },
  ],
  'groq-tool-call': [compatible, { calls: ['weather'], inputs: [{}], finish: CALL }],
  'mistral-incremental-tool-call': [
    compatible,
    { calls: ['webSearchTool'], inputs: [{ query: 'current Berlin weather' }], finish: CALL },
  ],
  'mistral-reasoning': [compatible, { reasoning: 60, text: 9 }],
  'azure-text.1': [responses, { text: 5 }],
  'openai-reasoning-encrypted-content.1': [
    responses,
    { ...calculator, reasoning: expect.any(Number) },
    calculator,
    calculator,
    { text: 28 },
  ],
  'openai-error.1': [responses, { finish: { kind: 'error', failure: { code: 'QUOTA' } } }],
  'anthropic-text': [anthropic, { text: 108 }],
  'anthropic-clear-thinking.1': [anthropic, { reasoning: 75, text: 13 }],
  'anthropic-json-tool.2': [anthropic, { text: 35, calls: ['json'], finish: CALL }],
  'google-text': [gemini, { text: 55 }],
  'google-reasoning': [gemini, { text: 79 }],
  'google-tool-call': [gemini, { calls: ['weather'], finish: CALL }],
}

function repliesOf(name: string, dialect): object[][] {
  const replies = [[]]
  for (const event of readFileSync(join(FOLDER, `${name}.chunks.txt`), 'utf8')
    .split('\n')
    .filter(Boolean)
    .map(line => JSON.parse(line))) {
    if (event.type === 'response.created' && replies.at(-1).length) replies.push([])
    replies.at(-1).push(event)
  }
  return [deepseek, compatible].includes(dialect) ? replies.map(events => [...events, '[DONE]']) : replies
}

/** Besides the given places, it cuts inside every character of more than one byte. */
async function sendCut(response, bytes: Buffer, places: number[]) {
  const inside = [...bytes.keys()].filter(at => (bytes[at] & 0xc0) === 0x80)
  const cuts = [0, ...places.map(place => place % bytes.length), ...inside, bytes.length].sort((a, b) => a - b)
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  for (let at = 1; at < cuts.length; at++) {
    await new Promise(resolve => response.write(bytes.subarray(cuts[at - 1], cuts[at]), resolve))
    await setImmediate()
  }
  response.end()
}

test('every recording is listed here', () => {
  expect(
    readdirSync(FOLDER)
      .filter(name => name.endsWith('.chunks.txt'))
      .map(name => name.replace('.chunks.txt', ''))
      .sort(),
  ).toEqual(Object.keys(RECORDINGS).sort())
})

test.each(Object.entries(RECORDINGS))('%s', async (name, [dialect, ...expected]) => {
  const app = await bootOn(dialect)
  const replies = repliesOf(name, dialect)
  expect(replies).toHaveLength(expected.length)
  for (const [at, events] of replies.entries()) {
    const bytes = Buffer.from(events.map(frame).join(''))
    await fc.assert(
      fc.property(fc.array(fc.nat(), { maxLength: 300, size: 'max' }), async places => {
        app.provider.script.push({ raw: response => sendCut(response, bytes, places) })
        const { blocks, usage, finish, replayState } = await askModel(app, dialect)
        const lengthOf = (type: string) =>
          blocks.reduce((total, block) => total + (block.type === type ? block.text.length : 0), 0)
        const calls = blocks.filter(({ type }) => type === 'tool-call')
        expect({
          text: lengthOf('text'),
          reasoning: lengthOf('reasoning'),
          calls: calls.map(call => call.name),
          inputs: calls.map(call => JSON.parse(call.arguments)),
          usage,
          finish,
        }).toMatchObject({ text: 0, reasoning: 0, calls: [], finish: { kind: 'stop' }, ...expected[at] })
        expect(JSON.stringify(blocks)).not.toContain('\uFFFD')
        // The last signature of a reply's own items is the one to send back.
        const signed = JSON.stringify(events.filter(({ type }) => type !== 'response.completed')).match(
          /(?<="(?:signature|thoughtSignature|encrypted_content)":")[^"]+/g,
        )
        if (signed) expect(JSON.stringify(replayState)).toContain(signed.at(-1))
      }),
      { numRuns: 8, seed: 20270102 },
    )
  }
})
