/** The two expressions that a config may hold, `!env NAME` and `!home sub/path`. No other code in a config is ever run. */
import { join } from 'node:path'
import { isRecord } from '../base/json.ts'
import type { App } from './service.ts'

export const EXPRESSION_TAGS = ['!env', '!home'] as const

/** An expression is held as an object whose one key is its tag. A key whose variable is unset is left out. */
export function evaluate(value: unknown, app: Pick<App, 'env' | 'home'>): unknown {
  if (Array.isArray(value)) return value.map(item => evaluate(item, app))
  if (!isRecord(value)) return value
  if (typeof value['!env'] === 'string') return app.env[value['!env']]
  if (typeof value['!home'] === 'string') return join(app.home, value['!home'])
  return Object.fromEntries(
    Object.entries(value)
      .map(([key, item]) => [key, evaluate(item, app)])
      .filter(([, item]) => item !== undefined),
  )
}
