/**
 * `ctx.credentials`: keys, named by their environment variable and looked up for each request. They never reach a log.
 * Any call may run beside any other. Each rejects with `INVALID_SETTINGS` if it needs the home's file and cannot parse it.
 */

export interface Credentials {
  /** Where `set` puts a key, in words. */
  readonly savedIn: string
  resolve(name: string): Promise<string | undefined>
  /** Where the key comes from, in words, or undefined if there is none. */
  describe(name: string): Promise<string | undefined>
  /** Every key that is kept under one of these names, wherever it is, and all those in the home's file. */
  values(names: readonly string[]): Promise<string[]>
  set(name: string, value: string): Promise<void>
  unset(name: string): Promise<void>
  /** Adds a place to keep keys. The one added last is read first, before the environment, and receives `set`. */
  registerStore(store: CredentialStore): () => void
  /** Tells the user how to supply the key in the front end that is running. */
  advice(name: string): string
}

export interface CredentialStore {
  readonly label: string
  get(name: string): Promise<string | undefined>
  /** `undefined` removes the key. */
  put(name: string, value: string | undefined): Promise<void>
  advice(name: string): string
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    credentials: Credentials
  }
  interface Events {
    'credentials/changed'(name: string): void
  }
}
