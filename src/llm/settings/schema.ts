/** What `models.yaml` may hold. */
import * as z from 'zod/mini'
import type { ModelSettingsData } from './service.ts'

const tokens = z.optional(z.int().check(z.minimum(1)))
const dollars = z.number().check(z.minimum(0))
const name = z.string().check(z.minLength(1))
const MAX_TIMEOUT_SECONDS = 86_400

const Rates = z.strictObject({
  input: dollars,
  output: dollars,
  cacheRead: z.optional(dollars),
  cacheWrite: z.optional(dollars),
})
const Tier = z.extend(z.partial(Rates), { above: z.int().check(z.minimum(1)) })
const Model = z.strictObject({
  contextWindow: tokens,
  maxTokens: tokens,
  images: z.optional(z.boolean()),
  price: z.optional(z.extend(Rates, { tiers: z.optional(z.array(Tier)) })),
})
const Provider = z.strictObject({
  baseUrl: z.optional(name),
  region: z.optional(name),
  project: z.optional(name),
  profile: z.optional(name),
  keyVariable: z.optional(z.string().check(z.regex(/^[A-Z_][A-Z\d_]*$/, 'Give the name of a variable, not the key'))),
  timeoutSeconds: z.optional(z.number().check(z.gt(0), z.maximum(MAX_TIMEOUT_SECONDS))),
  models: z.optional(z.record(z.string(), Model)),
})
const Settings = z.strictObject({
  default: z.optional(z.strictObject({ provider: name, model: name, reasoningEffort: z.optional(name) })),
  providers: z.optional(z.record(z.string(), Provider)),
})

export function checkSettings(data: unknown): ModelSettingsData {
  const result = Settings.safeParse(data)
  if (!result.success) throw new Error(z.prettifyError(result.error))
  return result.data as ModelSettingsData
}
