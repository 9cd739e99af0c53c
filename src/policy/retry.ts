/** Tries a failed model request again, after a wait that is logged and can be cancelled. */
import { setTimeout } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type { RequestErrorEvent } from '../agent/events.ts'
import type {} from '../boot/service.ts'
import { defined } from '../base/json.ts'
import { newId } from '../session/messages.ts'

const count = (fallback: number): z.ZodMiniDefault<z.ZodMiniInt> => z._default(z.int().check(z.minimum(0)), fallback)

export const name = 'llm-retry'
export const inject = ['app']
export const Config = z.prefault(
  z.strictObject({
    maxRetries: count(5),
    baseDelayMs: count(500),
    maxDelayMs: count(10_000),
    maxRetryAfterMs: count(120_000),
  }),
  {},
)
type Config = z.output<typeof Config>

const TRANSIENT = new Set([
  'EMPTY_RESPONSE',
  'RATE_LIMIT',
  'SERVER',
  'TIMEOUT',
  'TRANSPORT',
  'STREAM_CLOSED',
  'MALFORMED_RESPONSE',
])
const JITTER = 0.1

export function apply(ctx: Context, config: Config): void {
  const { env } = ctx.app
  const baseDelayMs = (): number => Number(env.REINS_RETRY_DELAY_MS) || config.baseDelayMs
  // Other listeners go first: compaction mends an overflow, which waiting never would.
  ctx.on('agent/request-error', async (event, next) => {
    const decision = await next()
    return decision ?? retry(event, { ...config, baseDelayMs: baseDelayMs() })
  })
}

async function retry(
  { agent: { session }, turn, step, provider, failure, retryPolicy, signal }: RequestErrorEvent,
  config: Config,
): Promise<{ kind: 'retry' } | undefined> {
  const { mode = 'normal', maxRetries = config.maxRetries } = retryPolicy ?? {}
  const last = session.last('llm/retry')?.data
  const { retryId = newId(), retry: done = 0 } = last?.turn === turn && last.step === step ? last : {}
  const { providerRetryAfterMs: asked = 0 } = failure
  const mayPass = TRANSIENT.has(failure.code) && done < maxRetries && asked <= config.maxRetryAfterMs
  if (mode === 'normal' && !mayPass) return undefined

  const backoff = Math.min(config.baseDelayMs * 2 ** done * (1 + JITTER * (2 * Math.random() - 1)), config.maxDelayMs)
  const delayMs = Math.round(Math.min(asked, config.maxRetryAfterMs) || backoff)
  const at = { retryId, turn, step, retry: done + 1 }
  session.append(
    'llm/retry',
    defined({
      ...at,
      provider,
      mode,
      policyKey: `${provider}:${mode}`,
      maxRetries: mode === 'normal' ? maxRetries : undefined,
      delayMs,
      failure,
    }),
  )
  await setTimeout(delayMs, undefined, { signal })
  session.append('llm/retry-started', at)
  return { kind: 'retry' }
}
