/**
 * `ctx.modelSettings`: the user's endpoints, overrides and default model, from the Reins home and never from a workspace.
 * A read sees the file as it is now, and may run beside a write. A wrong file gives `INVALID_SETTINGS`.
 */
import type { Price } from '../../context/usage/service.ts'
import type { ModelSelection } from '../../session/events.ts'
import type { AccountField } from '../service.ts'

export interface ModelOverride {
  readonly contextWindow?: number
  readonly maxTokens?: number
  readonly images?: boolean
  readonly price?: Price
}

/** With a `baseUrl` and a name that no provider has, it names a Chat Completions server. */
export interface ProviderSettings extends Readonly<Partial<Record<AccountField, string>>> {
  /** The variable that holds a named server's key. */
  readonly keyVariable?: string
  /** How long a reply may make no progress. */
  readonly timeoutSeconds?: number
  readonly models?: Readonly<Record<string, ModelOverride>>
}

export interface ModelSettingsData {
  readonly default?: ModelSelection
  readonly providers?: Readonly<Record<string, ProviderSettings>>
}

export interface ModelSettings {
  readonly path: string
  /** What `read` last gave. */
  readonly last: ModelSettingsData
  /** Rejects if the file is wrong: guessing could send a key to a server that the user did not choose. */
  read(): Promise<ModelSettingsData>
  /** Writes run one at a time, replace the file whole, and keep its comments. */
  setDefault(selection: ModelSelection): Promise<void>
  /** Gives the provider an entry, even with no values. An empty value removes the saved one. */
  setProvider(provider: string, values: Partial<Record<AccountField, string>>): Promise<void>
}

/** `my-server` gives `MY_SERVER`, as in `MY_SERVER_API_KEY`. */
export function variablePrefix(provider: string): string {
  return provider.toUpperCase().replace(/\W/g, '_')
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    modelSettings: ModelSettings
  }
}
