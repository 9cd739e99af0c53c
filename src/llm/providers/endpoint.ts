/** Works out where a provider's requests go and with which key. Only the user's own settings have a say. */
import { phrase, sentences } from '../../base/phrase.ts'
import type { App } from '../../boot/service.ts'
import { FailureError } from '../../base/errors.ts'
import type { Credentials } from '../credentials/service.ts'
import type { Endpoint } from '../http/client.ts'
import type { Connection } from '../service.ts'
import type { ModelSettings } from '../settings/service.ts'
import type { ProviderSpec, Vendor } from './vendor.ts'

const PROXY_VARIABLES = ['HTTPS_PROXY', 'HTTP_PROXY', 'ALL_PROXY'].flatMap(name => [name, name.toLowerCase()])

export class Endpoints {
  private readonly app: App
  private readonly credentials: Credentials
  private readonly settings: ModelSettings
  private readonly fixedUrl: string | undefined
  private proxied: boolean | undefined

  constructor(app: App, credentials: Credentials, settings: ModelSettings, fixedUrl: string | undefined) {
    this.app = app
    this.credentials = credentials
    this.settings = settings
    this.fixedUrl = fixedUrl
  }

  async chosenUrl({ id, urlVariable }: ProviderSpec): Promise<string | undefined> {
    return [
      this.fixedUrl,
      (await this.settings.read()).providers?.[id]?.baseUrl,
      this.app.env[urlVariable]?.trim(),
    ].find(Boolean)
  }

  async isConfigured(spec: ProviderSpec): Promise<boolean> {
    return Boolean(spec.selfHosted ? await this.chosenUrl(spec) : await this.credentials.resolve(spec.credential))
  }

  async resolve(spec: ProviderSpec, vendor: Vendor, trial: Connection = {}): Promise<Endpoint> {
    const { label, credential, selfHosted } = spec
    const keyAdvice = trial.key === undefined ? this.credentials.advice(credential) : 'Check that you copied all of it.'
    const key = trial.key?.trim() ?? (await this.credentials.resolve(credential))
    if (!key && !selfHosted)
      throw new FailureError({
        code: 'MISSING_CREDENTIAL',
        message: sentences(phrase('No API key is set for {0}.', label), keyAdvice),
      })
    if (key && !/^[\x21-\x7e]+$/.test(key))
      throw new FailureError({
        code: 'INVALID_CREDENTIAL',
        message: `The ${label} API key holds a character that no key has. ${keyAdvice}`,
      })

    const address = trial.baseUrl?.trim() ?? (await this.chosenUrl(spec)) ?? spec.defaultUrl
    if (!address)
      throw new FailureError({
        code: 'MISSING_CREDENTIAL',
        message: `No base URL is set for ${label}. ${this.credentials.advice(spec.urlVariable)}`,
      })
    const bare = address.replace(/(?:\/chat\/completions)?\/*$/, '')
    const baseUrl = vendor.baseUrl?.(bare) ?? bare
    if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
      throw new FailureError({
        code: 'INVALID_REQUEST',
        message: `The base URL of ${label} must be an http:// or https:// address, but it is "${address}".`,
      })
    }
    // The editor applies its own proxy settings, and the variables, to every request.
    this.proxied ??= this.app.profile !== 'vscode' && PROXY_VARIABLES.some(name => this.app.env[name])
    return {
      label,
      key,
      keyAdvice,
      baseUrl,
      proxied: this.proxied,
      headers: {
        'user-agent': `reins/${this.app.version}`,
        ...(key && (vendor.headers?.(key) ?? { authorization: `Bearer ${key}` })),
      },
      reachAdvice: `Check ${selfHosted ? 'that the server is running' : 'your connection'} and the base URL, then try again.`,
    }
  }
}
