/** Lossless JSON values, copied and frozen so that nothing logged can change afterwards. */
import { ReinsError } from './errors.ts'

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json }
export type JsonObject = Readonly<Record<string, Json>>

const sealed = new WeakSet<object>()

/** A deep-frozen copy. Throws if JSON would lose anything. What it returned once is reused, not copied again. */
export function seal<T>(value: T): T {
  const copy = copyValue(value, [])
  if (typeof copy === 'object' && copy !== null) sealed.add(copy)
  return copy as T
}

/** Like `seal`, for a value that will not be handed in again. */
export function frozenCopy<T>(value: T): T {
  return copyValue(value, []) as T
}

function copyValue(value: unknown, parents: object[]): unknown {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value
  if (Object.is(value, -0)) return refuse('-0')
  if (typeof value === 'number') return Number.isFinite(value) ? value : refuse(String(value))
  if (typeof value !== 'object') return refuse(typeof value)
  if (sealed.has(value)) return value
  if (parents.includes(value)) return refuse('a cycle')
  parents.push(value)
  const copy = Array.isArray(value) ? copyArray(value, parents) : copyObject(value, parents)
  parents.pop()
  return Object.freeze(copy)
}

function copyArray(value: unknown[], parents: object[]): unknown[] {
  if (!Array.isArray(Object.getPrototypeOf(value))) refuse('an instance of an Array subclass')
  const copy = value.slice()
  for (let at = 0; at < copy.length; at++) copy[at] = copyValue(copy[at], parents)
  return copy
}

function copyObject(value: object, parents: object[]): object {
  const prototype: unknown = Object.getPrototypeOf(value)
  if (prototype !== null && Object.getPrototypeOf(prototype) !== null)
    refuse(`an instance of ${value.constructor.name}`)
  const copy: Record<string | symbol, unknown> = { ...value }
  for (const key of Reflect.ownKeys(copy))
    copy[key] = typeof key === 'symbol' ? refuse('a symbol key') : copyValue(copy[key], parents)
  return copy
}

function refuse(what: string): never {
  throw new ReinsError('NOT_JSON', `A session event must be plain JSON, but this one holds ${what}.`)
}

/** Freezes in place. For values straight from `JSON.parse`, which need no copy and no check. */
export function deepFreeze<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) {
    for (const item of value) if (typeof item === 'object') deepFreeze(item)
  } else {
    for (const key in value) deepFreeze(value[key])
  }
  return Object.freeze(value)
}

/** Deep equality of JSON values; key order means nothing. */
export function jsonEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false
    for (let at = 0; at < a.length; at++) if (a[at] !== b[at] && !jsonEqual(a[at], b[at])) return false
    return true
  }
  if (!isRecord(a) || !isRecord(b)) return false
  const keys = Object.keys(a)
  return keys.length === Object.keys(b).length && keys.every(key => Object.hasOwn(b, key) && jsonEqual(a[key], b[key]))
}

/** Undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function isUint(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0
}

export function isName(value: unknown): value is string {
  return typeof value === 'string' && value !== ''
}

export type Defined<T> = { [K in keyof T as undefined extends T[K] ? never : K]: T[K] } & {
  [K in keyof T as undefined extends T[K] ? K : never]?: Exclude<T[K], undefined>
}

/** Drops the keys whose value is `undefined`: in the log an optional key is absent, never undefined. */
export function defined<const T extends object>(value: T): Defined<T> {
  const copy: Record<string, unknown> = {}
  for (const key in value) if (value[key] !== undefined) copy[key] = value[key]
  return copy as Defined<T>
}
