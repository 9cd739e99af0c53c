/** The provider of `ctx.credentials`: registered stores, then the process environment, then `<home>/.credentials.yaml`. */
import { join } from 'node:path'
import { Service, type Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import { enlist } from '../../base/dispatch.ts'
import { isRecord } from '../../base/json.ts'
import { UserFile } from '../settings/user-file.ts'
import type { Credentials, CredentialStore } from './service.ts'

export const name = 'credentials'
export const inject = ['app']

export function apply(ctx: Context): void {
  new CredentialRegistry(ctx)
}

class CredentialRegistry extends Service implements Credentials {
  private readonly stores: CredentialStore[] = []
  private readonly environment: Pick<CredentialStore, 'label' | 'get'>
  private readonly file: FileStore

  constructor(ctx: Context) {
    super(ctx, 'credentials')
    const { env, home } = ctx.app
    this.environment = { label: 'the environment', get: async name => env[name] }
    this.file = fileStore(join(home, '.credentials.yaml'))
  }

  get savedIn(): string {
    return (this.stores[0] ?? this.file).label
  }

  async resolve(name: string): Promise<string | undefined> {
    return (await this.find(name))?.value
  }

  async describe(name: string): Promise<string | undefined> {
    return (await this.find(name))?.label
  }

  async values(names: readonly string[]): Promise<string[]> {
    const named = [...this.stores, this.environment].flatMap(source => names.map(name => source.get(name)))
    const values = [...(await Promise.all(named)), ...(await this.file.values())]
    return values.flatMap(value => value?.trim() ?? [])
  }

  async set(name: string, value: string): Promise<void> {
    await (this.stores[0] ?? this.file).put(name, value.trim())
    this.ctx.emit('credentials/changed', name)
  }

  async unset(name: string): Promise<void> {
    for (const store of [...this.stores, this.file]) await store.put(name, undefined)
    this.ctx.emit('credentials/changed', name)
  }

  registerStore(store: CredentialStore): () => void {
    return enlist(this.ctx, this.stores, store)
  }

  advice(name: string): string {
    return (this.stores[0] ?? this.file).advice(name)
  }

  /** A key that was typed into the editor wins, or a wrong one in its environment could never be corrected there. */
  private async find(name: string): Promise<{ value: string; label: string } | undefined> {
    for (const source of [...this.stores, this.environment, this.file]) {
      const value = (await source.get(name))?.trim()
      if (value) return { value, label: source.label }
    }
    return undefined
  }
}

type FileStore = CredentialStore & { values(): Promise<string[]> }

function fileStore(path: string): FileStore {
  const file = new UserFile(path, data => {
    if (!isRecord(data)) throw new Error('each line must have the form NAME: key')
    return new Map(Object.entries(data).map(([name, key]) => [name.toUpperCase(), { name, key: String(key) }]))
  })
  return {
    label: path,
    values: async () => [...(await file.read()).values()].map(({ key }) => key),
    get: async name => (await file.read()).get(name.toUpperCase())?.key,
    put: async (name, value) => file.set([(await file.read()).get(name.toUpperCase())?.name ?? name], value),
    advice: name => `Run "reins login", or set the environment variable ${name}.`,
  }
}
