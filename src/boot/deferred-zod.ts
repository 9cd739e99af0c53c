/**
 * Stands in for `zod/mini` in the built product, so that a start with nothing to check loads no zod and builds no schema.
 * Until zod is needed, a builder only notes its arguments; the schema is built when anything is asked of it.
 */
import { isRecord } from '../base/json.ts'

type Zod = Record<string, unknown>
type Call = (...args: unknown[]) => unknown
interface Recipe {
  readonly builder: string
  readonly args: readonly unknown[]
  build(): object
}

/** Those that shipped configs are made of. Any other use of zod loads it. */
const BUILDERS = new Set([
  'any',
  'array',
  'boolean',
  'discriminatedUnion',
  'enum',
  'extend',
  'gt',
  'gte',
  'int',
  'json',
  'literal',
  'looseObject',
  'lt',
  'lte',
  'maximum',
  'maxLength',
  'minimum',
  'minLength',
  'nonnegative',
  'null',
  'nullable',
  'number',
  'object',
  'optional',
  'partial',
  'partialRecord',
  'positive',
  'prefault',
  'record',
  'refine',
  'regex',
  'strictObject',
  'string',
  'tuple',
  'union',
  'unknown',
  'url',
  '_default',
])
const OBJECTS = ['object', 'strictObject', 'looseObject']
const UNKNOWN = Symbol('unknown without zod')
const recipes = new WeakMap<object, Recipe>()

export function deferZod(load: () => Zod): Zod {
  let zod: Zod | undefined
  const member = (name: string): unknown => (zod ??= load())[name]
  return new Proxy(
    {},
    {
      get: (_target, name: string) => {
        if (!zod && BUILDERS.has(name))
          return (...args: unknown[]) => defer(name, args, () => (member(name) as Call)(...args.map(built)))
        return member(name)
      },
    },
  )
}

function defer(builder: string, args: readonly unknown[], make: () => unknown): object {
  let schema: object | undefined
  const build = (): object => (schema ??= make() as object)
  const standard = (): { validate: Call } => Reflect.get(build(), '~standard') as { validate: Call }
  const validate = (input: unknown): unknown => {
    const value = input === undefined ? defaultOf(proxy) : UNKNOWN
    return value === UNKNOWN ? standard().validate(input) : { value }
  }
  const proxy: object = new Proxy(
    {},
    {
      get: (_target, key): unknown => {
        if (schema) return Reflect.get(schema, key)
        if (key === 'check')
          return (...checks: unknown[]) =>
            defer('check', [proxy, ...checks], () => (build() as { check: Call }).check(...checks.map(built)))
        return key === '~standard' ? { version: 1, vendor: 'zod', validate } : Reflect.get(build(), key)
      },
      has: (_target, key) => key in build(),
      getPrototypeOf: () => Reflect.getPrototypeOf(build()),
    },
  )
  recipes.set(proxy, { builder, args, build })
  return proxy
}

/** A copy of an argument, with the real schema in place of each deferred one. */
function built(value: unknown): unknown {
  const recipe = recipes.get(value as object)
  if (recipe) return recipe.build()
  if (Array.isArray(value)) return value.map(built)
  return isRecord(value) && Object.getPrototypeOf(value) === Object.prototype
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, built(item)]))
    : value
}

/** What zod makes of `undefined`, for the schemas where that takes no checking: defaults, and objects of nothing but defaults and optional keys. */
function defaultOf(schema: unknown): unknown {
  const { builder, args: [inner, fallback] = [] } = recipes.get(schema as object) ?? {}
  const { builder: innerBuilder = '', args: [shape] = [] } = recipes.get(inner as object) ?? {}
  if (builder === '_default') return typeof fallback === 'function' ? (fallback as Call)() : built(fallback)
  if (builder === 'optional') return mayDefault(inner) ? UNKNOWN : undefined
  if (builder !== 'prefault' || !OBJECTS.includes(innerBuilder) || !isRecord(fallback) || Object.keys(fallback).length)
    return UNKNOWN
  const entries = Object.entries(shape as object).map(([key, field]) => [key, defaultOf(field)])
  return entries.some(([, value]) => value === UNKNOWN)
    ? UNKNOWN
    : Object.fromEntries(entries.filter(([, value]) => value !== undefined))
}

/** An optional schema still gives a default that lies inside it. */
function mayDefault(schema: unknown): boolean {
  const recipe = recipes.get(schema as object)
  if (!recipe) return true
  if (recipe.builder === 'union') return (recipe.args[0] as unknown[]).some(mayDefault)
  return ['check', 'nullable', 'optional'].includes(recipe.builder)
    ? mayDefault(recipe.args[0])
    : ['_default', 'prefault'].includes(recipe.builder)
}
