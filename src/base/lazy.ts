/** Values that are made, and services whose code loads, when they are first used. */

type AsyncMethod<T> = { [K in keyof T]: T[K] extends (...args: never[]) => Promise<unknown> ? K : never }[keyof T]

export interface Lazy<T> {
  get(): Promise<T>
  /** Undefined if nobody has asked for it. */
  readonly loaded: Promise<T> | undefined
  /** Stand-ins that load it and pass the call on. */
  methods<K extends AsyncMethod<T>>(...names: K[]): Pick<T, K>
}

/** Calls `make` the first time, and gives the same value ever after. If it throws, the next call tries again. */
export function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined
  return () => {
    made ??= { value: make() }
    return made.value
  }
}

/** The value at `key`, which is made and kept if there is none. */
export function getOrCreate<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  const known = map.get(key)
  if (known !== undefined) return known
  const made = make()
  map.set(key, made)
  return made
}

export function lazy<T>(load: () => Promise<T>): Lazy<T> {
  let loaded: Promise<T> | undefined
  const get = (): Promise<T> => {
    loaded ??= load()
    return loaded
  }
  return {
    get,
    get loaded() {
      return loaded
    },
    methods: (...names) => standIns(get, ...names),
  }
}

/** Methods that pass each call on to what `get` gives at that moment. */
export function standIns<T, K extends AsyncMethod<T>>(get: () => Promise<T>, ...names: K[]): Pick<T, K> {
  return Object.fromEntries(
    names.map(name => [
      name,
      async (...args: unknown[]) => ((await get()) as Record<K, (...given: unknown[]) => unknown>)[name](...args),
    ]),
  ) as Pick<T, K>
}
