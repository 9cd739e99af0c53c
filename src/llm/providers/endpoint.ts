/** Works out where a provider's requests go and with which credentials. Only the user's own settings have a say. */
import { FailureError, messageOf } from '../../base/errors.ts'
import { phrase, sentences } from '../../base/phrase.ts'
import type { App } from '../../boot/service.ts'
import type { Credentials } from '../credentials/service.ts'
import type { Endpoint } from '../http/client.ts'
import { needsKey, type Connection } from '../service.ts'
import type { ModelSettings } from '../settings/service.ts'
import type { Account, CloudAccess, ProviderSpec, Vendor } from './vendor.ts'

const PROXY_VARIABLES = ['HTTPS_PROXY', 'HTTP_PROXY', 'ALL_PROXY'].flatMap(name => [name, name.toLowerCase()])
const SIGN_IN_DETAIL_CHARS = 600

export class Endpoints {
  private readonly app: App
  private readonly credentials: Credentials
  private readonly settings: ModelSettings
  private readonly fixedUrl: string | undefined
  /** Each holds a token, which is slow to get. */
  private readonly clouds = new Map<string, CloudAccess>()
  private proxied: boolean | undefined

  constructor(app: App, credentials: Credentials, settings: ModelSettings, fixedUrl: string | undefined) {
    this.app = app
    this.credentials = credentials
    this.settings = settings
    this.fixedUrl = fixedUrl
  }

  async chosenUrl({ id, urlVariable }: ProviderSpec): Promise<string | undefined> {
    const saved = (await this.settings.read()).providers?.[id]?.baseUrl
    return [this.fixedUrl, saved, this.app.env[urlVariable]?.trim()].find(Boolean)
  }

  /** That a cloud's own tools are signed in does not mean that the user wants its models. */
  async isConfigured(spec: ProviderSpec): Promise<boolean> {
    if (spec.selfHosted) return Boolean(await this.chosenUrl(spec))
    if (await this.credentials.resolve(spec.credential)) return true
    if (!spec.signInCommand) return false
    return Boolean((await this.settings.read()).providers?.[spec.id] ?? (await this.chosenUrl(spec)))
  }

  async resolve(spec: ProviderSpec, vendor: Vendor, trial: Connection = {}): Promise<Endpoint> {
    const { label, credential, selfHosted, signInCommand } = spec
    const key = trial.key?.trim() ?? (await this.credentials.resolve(credential))
    let keyAdvice = trial.key ? 'Check that you copied all of it.' : this.credentials.advice(credential)
    if (!key && signInCommand) keyAdvice = `Sign in with "${signInCommand}", or give Reins an API key.`
    if (!key && needsKey(spec))
      throw new FailureError({
        code: 'MISSING_CREDENTIAL',
        message: sentences(phrase('No API key is set for {0}.', label), keyAdvice),
      })
    if (key && !/^[\x21-\x7e]+$/.test(key)) {
      const message = `The ${label} API key holds a character that no key has. ${keyAdvice}`
      throw new FailureError({ code: 'INVALID_CREDENTIAL', message })
    }

    const address = trial.baseUrl?.trim() ?? (await this.chosenUrl(spec)) ?? spec.defaultUrl
    const bare = address?.replace(/(?:\/chat\/completions)?\/*$/, '')
    const { region, project, profile } = { ...(await this.settings.read()).providers?.[spec.id], ...trial }
    const account = { env: this.app.env, key, baseUrl: bare, region, project, profile: profile || undefined }
    const cloud = await this.connect(spec, vendor, account, keyAdvice)
    const baseUrl = cloud?.baseUrl ?? (bare && (vendor.baseUrl?.(bare) ?? bare))
    if (!baseUrl) {
      const message = `No base URL is set for ${label}. ${this.credentials.advice(spec.urlVariable)}`
      throw new FailureError({ code: 'MISSING_CREDENTIAL', message })
    }
    if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
      const message = `The base URL of ${label} must be an http:// or https:// address, but it is "${address}".`
      throw new FailureError({ code: 'INVALID_SETTINGS', message })
    }
    // The editor applies its own proxy settings, and the variables, to every request.
    this.proxied ??= this.app.profile !== 'vscode' && PROXY_VARIABLES.some(name => this.app.env[name])
    return {
      ...cloud,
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

  /** Credentials that fail or are refused are looked up anew the next time, since the user may have signed in again. */
  private async connect(
    { id, label }: ProviderSpec,
    vendor: Vendor,
    account: Account,
    advice: string,
  ): Promise<Pick<Endpoint, 'baseUrl' | 'sign' | 'onRefused'> | undefined> {
    if (!vendor.connect) return undefined
    const name = JSON.stringify({ id, ...account, env: undefined })
    const forget = (): void => {
      this.clouds.delete(name)
    }
    const fail = (error: unknown): never => {
      forget()
      if (error instanceof FailureError) throw error
      const detail = messageOf(error).replace(/\s+/g, ' ').slice(0, SIGN_IN_DETAIL_CHARS).replace(/\.$/, '')
      const message = `Could not get credentials for ${label}: ${detail}. ${advice}`
      throw new FailureError({ code: 'MISSING_CREDENTIAL', message }, { cause: error })
    }
    const access = this.clouds.get(name) ?? (await vendor.connect(account).catch(fail))
    this.clouds.set(name, access)
    const { baseUrl, sign } = access
    if (!sign) return { baseUrl }
    return { baseUrl, sign: (url, body) => sign(url, body).catch(fail), onRefused: forget }
  }
}
