/** A value that components can follow. */
import { useLayoutEffect, useReducer, useRef } from 'preact/hooks'

export class Store<T> {
  value: T
  private readonly listeners = new Set<() => void>()

  constructor(value: T) {
    this.value = value
  }

  set(value: T): void {
    this.value = value
    for (const listener of this.listeners) listener()
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener)
    return () => {
      this.listeners.delete(listener)
    }
  }
}

/** Renders again only when what `select` picks has changed. */
export function useSelected<T, Part>(store: Store<T>, select: (value: T) => Part): Part {
  const [, render] = useReducer<number, void>(count => count + 1, 0)
  const part = select(store.value)
  const latest = useRef({ part, select })
  latest.current = { part, select }
  useLayoutEffect(() => {
    const check = (): void => {
      if (latest.current.select(store.value) !== latest.current.part) render()
    }
    check()
    return store.subscribe(check)
  }, [store])
  return part
}

export function useStore<T>(store: Store<T>): T {
  return useSelected(store, value => value)
}
