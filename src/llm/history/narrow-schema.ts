/** Narrows a JSON Schema to the part of OpenAPI that Gemini and Ollama take. What is dropped is still checked when the call arrives. */
import { defined, isName, isRecord, type JsonObject } from '../../base/json.ts'
import { objectRooted } from './tool-schema.ts'

type Schema = Record<string, unknown>

const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'array', 'object'])
/** References may form cycles, or multiply a small schema without bound. */
const MAX_REFERENCES = 200

export function narrowSchema(root: JsonObject): JsonObject {
  let references = 0

  function narrow(given: unknown, path: readonly unknown[]): Schema {
    const { $ref, allOf, ...schema } = isRecord(given) ? given : {}
    if (typeof $ref === 'string') {
      const target = path.includes($ref) || references++ > MAX_REFERENCES ? undefined : resolve(root, $ref)
      return narrow({ ...(target ?? { type: 'object' }), ...schema }, [...path, $ref])
    }
    if (Array.isArray(allOf))
      return merge(
        [...(allOf as unknown[]), schema].map(part => narrow(part, path)),
        schema.description,
      )
    const { description, oneOf, anyOf = oneOf, ...rest } = schema
    const alternatives = Array.isArray(anyOf) ? anyOf.filter(isRecord) : [schema.type].flat().map(type => ({ type }))
    const branches = alternatives
      .filter(({ type }) => type !== 'null')
      .map(branch =>
        Array.isArray(anyOf) ? narrow({ ...rest, ...branch }, path) : typed({ ...rest, ...branch }, path),
      )
    // Gemini takes nothing beside `anyOf`, so the description goes on the first branch.
    const [first = { type: 'string' }, ...others] = branches.flatMap(
      branch => (branch.anyOf as Schema[] | undefined) ?? [branch],
    )
    const described = isName(description) ? { ...first, description } : first
    return others.length ? { anyOf: [described, ...others] } : described
  }

  function typed({ type: stated, properties, required, items, ...rest }: Schema, path: readonly unknown[]): Schema {
    const constants = 'const' in rest ? [rest.const] : []
    const values: unknown[] = Array.isArray(rest.enum) ? rest.enum : constants
    const type =
      [stated, properties && 'object', items && 'array', typeof values[0]].find(name => TYPES.has(name as string)) ??
      'string'
    if (type === 'array') return { type, items: narrow([items].flat()[0], path) }
    if (type !== 'object')
      return defined({ type, enum: type === 'string' && values.length && values.every(isName) ? values : undefined })
    const members = Object.entries(isRecord(properties) ? properties : {}).map(
      ([name, member]) => [name, narrow(member, path)] as const,
    )
    const needed = members.map(([name]) => name).filter(name => Array.isArray(required) && required.includes(name))
    return defined({ type, properties: Object.fromEntries(members), required: needed.length ? needed : undefined })
  }

  return narrow(objectRooted(root), []) as JsonObject
}

function merge(parts: Schema[], description: unknown): Schema {
  const objects = parts.filter(({ type }) => type === 'object')
  if (!objects.length) return parts[0] ?? {}
  const properties = Object.fromEntries(objects.flatMap(part => Object.entries(part.properties as Schema)))
  return defined({
    type: 'object',
    description,
    properties,
    required: [...new Set(objects.flatMap(part => part.required ?? []))],
  })
}

function resolve(root: JsonObject, reference: string): Schema | undefined {
  const target = reference
    .split('/')
    .slice(1)
    .reduce<unknown>((node, key) => (isRecord(node) ? node[key] : undefined), root)
  return reference.startsWith('#') && isRecord(target) ? target : undefined
}
