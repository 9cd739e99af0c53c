/** Turns arguments that have one clear meaning into what their schema asks for. It never drops a value that says something. */
import { isRecord, jsonEqual } from '../../base/json.ts'
import { parseLooseJson } from './loose-json.ts'
import { typeOf, type Schema } from './schema.ts'

export type Args = Record<string, unknown>
/** For each key, the other names that it goes by, with spaces between them. */
export type Aliases = Readonly<Record<string, string>>

/** The same for `filePath`, `file_path` and `File-Path`. */
export function spelling(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '')
}

export function goesBy(names: string | undefined, name: string): boolean {
  return names?.split(' ').some(other => spelling(other) === spelling(name)) ?? false
}

export function coerce(given: unknown, schema: Schema, aliases: Aliases): unknown {
  const value = converted(given, schema)
  if (Array.isArray(value)) return value.map((item, index) => coerce(item, schema.item(index), aliases))
  if (isRecord(value)) return coerceObject(value, schema.narrowed(value), aliases)
  if (typeof value !== 'string' || schema.choices.includes(value)) return value
  const choices = schema.choices.filter(choice => typeof choice === 'string' && spelling(choice) === spelling(value))
  return choices.length === 1 ? choices[0] : value
}

function coerceObject(given: Args, schema: Schema, aliases: Aliases): Args {
  const result = new Map<string, unknown>()
  const filled = Object.entries(given).filter(([key, value]) => !meansNothing(value, key, schema))
  const givenValues = new Map(filled)
  for (const [key, value] of filled) {
    const target = targetOf(key, schema, aliases)
    const other = givenValues.get(target) ?? result.get(target)
    // A second value for one argument keeps its own name, and is then refused as unknown.
    const name = other === undefined || jsonEqual(other, value) ? target : key
    givenValues.set(name, value)
    const property = schema.property(name)
    if (!meansNothing(value, name, schema)) result.set(name, property ? coerce(value, property, aliases) : value)
  }
  return Object.fromEntries(result)
}

/** An alias may lead to a key outside the schema, which a later rewrite takes up. */
function targetOf(key: string, schema: Schema, aliases: Aliases): string {
  const { keys } = schema
  if (schema.isFreeForm || schema.property(key)) return key
  const aliased = Object.keys(aliases).filter(target => goesBy(`${target} ${aliases[target]}`, key))
  const targets = [...keys.filter(other => spelling(other) === spelling(key)), ...aliased]
  return targets.find(target => keys.includes(target)) ?? targets[0] ?? key
}

/** Models that must fill in every field send null or an empty string for those they do not want. */
function meansNothing(value: unknown, key: string, schema: Schema): boolean {
  if (value !== null && value !== '' && value !== 'null') return false
  if (schema.required.includes(key)) return false
  const property = schema.property(key)
  if (!property) return value === null && !schema.isFreeForm
  const { types, choices } = property
  if (choices.length) return !choices.includes(value)
  return types.length > 0 && !types.includes(typeOf(value))
}

function converted(value: unknown, schema: Schema): unknown {
  const { types } = schema
  const fits = (candidate: unknown): boolean => types.includes(typeOf(candidate))
  if (!types.length || fits(value) || value === null) return value
  if (typeof value === 'string') {
    const parsed = parsedText(value)
    if (fits(parsed)) return parsed
    if (typeof parsed === 'object') return types.includes('array') ? [parsed] : value
    // A list that does not parse is a mistake, and not the only item of a list.
    if (/^\s*(\[\s*["'{]|\{\s*["'])/.test(value)) return value
    const [only, ...others] = schema.required
    if (types.includes('object') && only && !others.length) return { [only]: value }
  }
  if (types.includes('array')) return [value]
  if (Array.isArray(value) && value.length === 1) return converted(value[0], schema)
  if (types.includes('boolean') && (value === 0 || value === 1)) return value === 1
  // A fraction is left alone: 1.10 has already become 1.1.
  const isExact = typeof value === 'boolean' || Number.isSafeInteger(value)
  return types.includes('string') && isExact ? JSON.stringify(value) : value
}

function parsedText(text: string): unknown {
  const parsed = parseLooseJson(/^(true|false)$/i.test(text) ? text.toLowerCase() : text)
  const losesDigits = typeof parsed === 'number' && Math.abs(parsed) > Number.MAX_SAFE_INTEGER
  return losesDigits ? undefined : parsed
}
