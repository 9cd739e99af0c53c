/** Puts the user's overrides over what an adapter knows of a model. */
import { defined } from '../base/json.ts'
import type { ModelInfo } from './service.ts'
import type { ModelOverride } from './settings/service.ts'

export function effectiveInfo(
  info: ModelInfo,
  { contextWindow, maxTokens, images, price }: ModelOverride = {},
): ModelInfo {
  const window = contextWindow ?? info.contextWindow ?? Infinity
  // Providers count the output cap against the window, so it must leave most of that to the prompt.
  const fitted = (info.defaultMaxTokens ?? 0) > window / 3 ? Math.ceil(window / 4) : undefined
  const chosen: ModelInfo['inputs'] = images ? ['text', 'image'] : ['text']
  const inputs = images === undefined ? undefined : chosen
  return { ...info, ...defined({ contextWindow, defaultMaxTokens: maxTokens ?? fitted, inputs, price }) }
}
