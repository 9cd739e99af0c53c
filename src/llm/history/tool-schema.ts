/** Prepares a request's tools for a provider. */
import type { ToolSchema } from '../../session/events.ts'
import { isRecord, type Json, type JsonObject } from '../../base/json.ts'

/** A session's tools are one frozen list, so `encode` runs once and not at each step. */
export function oncePerList<Encoded>(
  encode: (tools: readonly ToolSchema[]) => Encoded,
): (tools: readonly ToolSchema[]) => Encoded {
  const known = new WeakMap<readonly ToolSchema[], Encoded>()
  return tools => {
    if (!known.has(tools)) known.set(tools, encode(tools))
    return known.get(tools) as Encoded
  }
}

/**
 * Providers refuse a whole request over one tool whose schema is not a plain object at its root, so this offers the properties of every branch.
 * The call is still checked against the real schema.
 */
export function objectRooted(schema: JsonObject): JsonObject {
  const { oneOf, anyOf, allOf, not, enum: values, ...rest } = schema
  if (rest.type === 'object' && isRecord(rest.properties) && !(oneOf ?? anyOf ?? allOf ?? not ?? values)) return schema
  const branches = ([rest, oneOf, anyOf, allOf].flat() as unknown[]).filter(isRecord)
  const properties = Object.fromEntries(
    branches.flatMap(branch => Object.entries(isRecord(branch.properties) ? branch.properties : {})),
  ) as Json
  return { ...rest, type: 'object', properties }
}
