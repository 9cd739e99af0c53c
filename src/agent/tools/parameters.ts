/** Turns a zod schema into the JSON Schema that a model reads. The build runs this too, for shipped tools. */
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import * as z from 'zod/mini'
import { jsonEqual, type JsonObject } from '../../base/json.ts'

export function parametersOf(input: StandardSchemaV1): JsonObject {
  const own = (input['~standard'] as Partial<StandardJSONSchemaV1.Props>).jsonSchema
  const schema = own?.input({ target: 'draft-2020-12' }) ?? z.toJSONSchema(input as z.ZodMiniType, { io: 'input' })
  return JSON.parse(
    JSON.stringify(schema, (key, value: unknown) => (onlyCostsTokens(key, value) ? undefined : value)),
  ) as JsonObject
}

/** Zod still checks all of these. */
function onlyCostsTokens(key: string, value: unknown): boolean {
  if (key === '$schema') return true
  if (key === 'minLength') return value === 1
  if (key === 'propertyNames') return jsonEqual(value, { type: 'string' })
  return typeof value === 'number' && Math.abs(value) === Number.MAX_SAFE_INTEGER
}
