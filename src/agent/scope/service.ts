/**
 * Scopes: contexts whose registrations and listeners belong to one agent or preset. They isolate; they do not secure.
 * All but disposal is synchronous. Only `ScopedRegistry.add` throws, for a name that its scope already has.
 */
import { Context } from '@deepseek-ai/cordis'

export type ScopeKey = object
export interface Scope {
  readonly ctx: Context
  /** Undoes everything that was registered on `ctx`. */
  dispose(): Promise<void>
}

const SCOPE = Symbol('reins.scope')
const parents = new WeakMap<ScopeKey, ScopeKey>()
const joined = new WeakMap<ScopeKey, ScopeKey>()

function scope(): void {
  /* A fiber of its own, which only collects effects. */
}

export function createScope(ctx: Context, key: ScopeKey, parent?: ScopeKey): Scope {
  const fiber = ctx.plugin(scope)
  if (parent) setParentScope(key, parent)
  return { ctx: fiber.ctx.extend({ [SCOPE]: key }), dispose: () => fiber.dispose() }
}

/** From now on `key` also sees what is registered in `parent`. */
export function setParentScope(key: ScopeKey, parent: ScopeKey): void {
  parents.set(key, parent)
}

/** The same for one more scope, which comes before the parent. */
export function joinScope(key: ScopeKey, shared: ScopeKey): void {
  joined.set(key, shared)
}

export function scopeOf(ctx: Context): ScopeKey | undefined {
  return (ctx as unknown as Record<symbol, ScopeKey | undefined>)[SCOPE]
}

/** The key, its ancestors, and last `undefined`, which stands for the global scope. */
function scopeChain(key: ScopeKey | undefined): (ScopeKey | undefined)[] {
  if (!key) return [undefined]
  const shared = joined.get(key)
  const ancestors = scopeChain(parents.get(key))
  return shared ? [key, shared, ...ancestors] : [key, ...ancestors]
}

/** An event target that reaches global listeners, and those of `key` and its ancestors. */
export function scopeTarget(base: object, key: ScopeKey | undefined): object {
  const inherited = (base as Record<symbol, ((ctx: Context) => boolean) | undefined>)[Context.filter]
  const reaches = (listener: ScopeKey | undefined): boolean => !listener || scopeChain(key).includes(listener)
  return { [Context.filter]: (ctx: Context): boolean => (inherited?.call(base, ctx) ?? true) && reaches(scopeOf(ctx)) }
}

/** Named registrations by scope. A name resolves agent, then preset, then global. */
export class ScopedRegistry<T extends { readonly name: string }> {
  private readonly scopes = new Map<ScopeKey | undefined, Map<string, T>>()
  private readonly kind: string

  constructor(kind: string) {
    this.kind = kind
  }

  /** Registers in the scope of `ctx`, until `ctx` is unloaded or the returned function is called. */
  add(ctx: Context, item: T): () => void {
    const key = scopeOf(ctx)
    const dispose = ctx.effect(() => {
      const items = this.scopes.get(key) ?? new Map<string, T>()
      if (items.has(item.name)) throw new Error(`A ${this.kind} named "${item.name}" is already registered.`)
      this.scopes.set(key, items.set(item.name, item))
      return () => {
        items.delete(item.name)
        if (!items.size) this.scopes.delete(key)
      }
    })
    return () => void dispose()
  }

  get(name: string, key: ScopeKey | undefined): T | undefined {
    for (const link of scopeChain(key)) {
      const item = this.scopes.get(link)?.get(name)
      if (item) return item
    }
    return undefined
  }

  /** Whether `key` itself, and not an ancestor, registered the name. */
  owns(name: string, key: ScopeKey): boolean {
    return this.scopes.get(key)?.has(name) ?? false
  }

  list(key: ScopeKey | undefined): T[] {
    const visible = new Map<string, T>()
    for (const link of scopeChain(key).reverse())
      this.scopes.get(link)?.forEach((item, name) => visible.set(name, item))
    return [...visible.values()]
  }
}
