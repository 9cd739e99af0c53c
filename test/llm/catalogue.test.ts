import { calcPrice, findProvider } from '@pydantic/genai-prices'
import anthropic from 'reins:catalogue/anthropic'
import deepseek from 'reins:catalogue/deepseek'
import google from 'reins:catalogue/google'
import openai from 'reins:catalogue/openai'
import { expect, test } from 'vitest'
import { logPrice, usageOf } from '../../src/context/usage/service.ts'
import { catalogueOf } from '../../src/llm/catalogue/lookup.ts'
import { Session } from '../../src/session/session.ts'
import { askModel } from './rig.ts'
import { anthropic as claude } from './servers/anthropic.ts'
import { bootOn } from './servers/server.ts'

test.each(Object.entries({ anthropic, deepseek, google, openai }))(
  'the trimmed catalogue of %s gives the costs that the package does, for long prompts too',
  (providerId, entries) => {
    const lookUp = catalogueOf(entries)
    let priced = 0
    for (const { id } of findProvider({ providerId }).models) {
      for (const timestamp of [new Date('2027-01-04T02:00:00Z'), new Date('2027-01-04T20:00:00Z')]) {
        const { price } = lookUp(id, timestamp)
        if (!price) continue
        priced++
        for (const prompt of [2000, 128_000, 200_000, 200_001, 272_001, 900_000]) {
          const session = new Session({ version: 0, id: 'priced', createdAt: 0 })
          const model = { provider: providerId, model: id }
          logPrice(session, model, price)
          const usage = { inputTokens: prompt - 1000, cacheReadTokens: 1000, outputTokens: 500 }
          session.append('compaction/start', { compactionId: 'c', turn: null })
          session.append('compaction/summary', {
            compactionId: 'c',
            ...model,
            usage,
            summary: [],
            shadowedRange: { start: 0, end: 0 },
            shadowedSeqs: [0],
            shadowedTokenCount: 0,
          })
          const expected = calcPrice({ input_tokens: prompt, cache_read_tokens: 1000, output_tokens: 500 }, id, {
            providerId,
            timestamp,
          })
          expect(usageOf(session).total.cost, `${id} with ${prompt} tokens`).toBeCloseTo(expected.total_price, 8)
        }
      }
    }
    expect(priced).toBeGreaterThan(entries.length)
  },
)

test.each([
  [anthropic, 'claude-sonnet-5-6', 1_000_000],
  [anthropic, 'claude-haiku-4-6', 200_000],
  [anthropic, 'claude-saga-6-20270601', 1_000_000],
  [openai, 'gpt-6.3-astra', 1_050_000],
  [openai, 'gpt-7', 1_000_000],
  [openai, 'gpt-7-mini', 400_000],
  [google, 'gemini-4.5-flash-preview', 1_000_000],
  [openai, 'qwen3-8b', undefined],
  [openai, 'my-model', undefined],
])('a model newer than the catalogue gets the context of its family, and no price: %$', (entries, id, window) => {
  expect(catalogueOf(entries)(id)).toEqual({ contextWindow: window })
})

test.each(['claude-sonnet-5-6', 'claude-opus-5-6', 'claude-sonnet-5-7', 'claude-opus-6'])(
  '%s is never asked to switch thinking off, for a title either',
  async model => {
    const app = await bootOn(claude)
    const { efforts } = await app.ctx.llm.describeModel('anthropic', model)
    expect(efforts).toEqual(['low', 'medium', 'high', 'xhigh', 'max'])
    await askModel(app, { provider: 'anthropic', model }, { purpose: 'session-title', tools: undefined })
    expect(app.provider.sideBodies).toMatchObject([{ model, thinking: { type: 'adaptive' } }])
    expect(app.provider.refusals).toEqual([])
  },
)

test.each([
  ['deepseek-flash', true],
  ['deepseek-v4-flash', true],
  ['deepseek-v4-pro', false],
])('whether %s sees images: %s', async (model, sees) => {
  const app = await bootOn(claude)
  expect((await app.ctx.llm.describeModel('deepseek-official', model)).inputs.includes('image')).toBe(sees)
})
