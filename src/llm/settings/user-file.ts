/** A YAML file in the Reins home that the user may edit at any time. The parser is loaded only if the file exists. */
import { statSync } from 'node:fs'
import pLimit from 'p-limit'

export class UserFile<Value> {
  readonly path: string
  private readonly check: (data: unknown) => Value | Promise<Value>
  private known: { stamp: string; value: Promise<Value> } | undefined
  private readonly inOrder = pLimit(1)

  /** `check` gets an empty object for a file that is missing or blank, and throws if the content is wrong. */
  constructor(path: string, check: (data: unknown) => Value | Promise<Value>) {
    this.path = path
    this.check = check
  }

  /** Gives the same object for as long as the file is unchanged. */
  async read(): Promise<Value> {
    const stats = statSync(this.path, { throwIfNoEntry: false })
    const stamp = stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : ''
    if (this.known?.stamp !== stamp)
      this.known = { stamp, value: stats ? this.load() : Promise.resolve(this.check({})) }
    return this.known.value
  }

  /** Sets one value, or with `undefined` removes it. Comments and everything else stay. */
  set(keys: readonly string[], value: unknown): Promise<void> {
    return this.inOrder(async () => {
      await (await import('./yaml.ts')).editYaml(this.path, keys, value)
      this.known = undefined
    })
  }

  private async load(): Promise<Value> {
    return (await import('./yaml.ts')).loadYaml(this.path, this.check)
  }
}
