/** Runs the operations that share a key one at a time, in the order they came. */

export class KeyedQueue {
  private readonly tails = new Map<string, Promise<unknown>>()

  run<T>(key: string, operation: () => Promise<T>): Promise<T> {
    return this.runWithAll([key], operation)
  }

  /** All the keys are taken in one step, so two operations can never wait for each other. */
  runWithAll<T>(keys: readonly string[], operation: () => Promise<T>): Promise<T> {
    const earlier = keys.flatMap(key => this.tails.get(key) ?? [])
    const result = earlier.length ? Promise.all(earlier).then(operation) : operation()
    const release = (): void => {
      for (const key of keys) if (this.tails.get(key) === tail) this.tails.delete(key)
    }
    const tail = result.then(release, release)
    for (const key of keys) this.tails.set(key, tail)
    return result
  }

  async idle(): Promise<void> {
    while (this.tails.size) await Promise.all(this.tails.values())
  }
}
