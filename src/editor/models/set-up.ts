/** **Set API key**, which is all of the first run: choose a provider, paste a key, and have it checked. Also **Remove API key**. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import {
  connectProvider,
  knownAccount,
  newServer,
  realProviders,
  wantsKey,
  type Connected,
} from '../../llm/selection/connect.ts'
import type { AccountField, Connection, ProviderInfo } from '../../llm/service.ts'
import { messageOf } from '../../base/errors.ts'
import type { ModelSelection } from '../../session/events.ts'
import { inform, plainLine, warn, withoutLinks } from '../notices.ts'
import type {} from '../service.ts'
import { pickModel } from './model-picker.ts'
import { settingsAreSound } from './settings-file.ts'

const BILLING_TOLD = 'models.billingTold'

type ProviderItem = vscode.QuickPickItem & { provider?: ProviderInfo; source?: string | undefined }

/** With a `model`, it mends the key of that model's provider for a session, and leaves a default that works alone. */
export async function setApiKey(ctx: Context, provider: unknown, model: unknown): Promise<void> {
  const usual = await ctx.agentDefaultModel.status()
  const ofSession = typeof provider === 'string' && typeof model === 'string' ? { provider, model } : undefined
  const selection = await setUpProvider(ctx, provider, ofSession ?? usual.selection)
  if (!selection) return
  if (ofSession?.provider === selection.provider && usual.usable)
    return tell(ctx, vscode.l10n.t('The key works. Try again.'))
  await ctx.agentDefaultModel.select(selection)
  const { label } = await ctx.agentDefaultModel.status()
  tell(ctx, vscode.l10n.t('Reins is ready. New sessions use {0}.', label))
  await tellOfBilling(ctx, selection)
}

/** The user is about to send, so a notification must not cover the button. */
function tell(ctx: Context, text: string): void {
  const panels = ctx.get('panels')
  if (panels) void panels.inform(text)
  else void inform(text)
}

/** Copilot's own chat counts a prompt once, however many steps it takes, so users do not expect this. */
export async function tellOfBilling(ctx: Context, { provider, model }: ModelSelection): Promise<void> {
  const { globalState } = ctx.editor.extension
  if (globalState.get(BILLING_TOLD)) return
  const { billsEachRequest } = await ctx.llm.describeModel(provider, model)
  if (!billsEachRequest) return
  await globalState.update(BILLING_TOLD, true)
  void warn(
    vscode.l10n.t(
      'Copilot bills each request that an extension makes. Reins makes one for every step of a task, so one prompt can use many.',
    ),
  )
}

/** Resolves to the model to use with it, or to undefined if the user gave up. `current` stays if the provider still offers it. */
export async function setUpProvider(
  ctx: Context,
  wanted: unknown,
  current?: ModelSelection,
): Promise<ModelSelection | undefined> {
  if (!(await settingsAreSound(ctx.modelSettings))) return undefined
  const provider = (await realProviders(ctx)).find(({ id }) => id === wanted) ?? (await pickProvider(ctx))
  const connected = provider && (await connect(ctx, provider))
  if (!provider || !connected) return undefined
  const { models, suggested } = connected
  if (current?.provider === provider.id && models.some(({ id }) => id === current.model)) return current
  if (suggested) return { provider: provider.id, model: suggested }
  const picked = await pickModel(vscode.l10n.t('Choose a model of {0}', provider.label), [
    { provider, list: () => Promise.resolve(models) },
  ])
  return picked && 'setUp' in picked ? setUpProvider(ctx, picked.setUp) : picked
}

export async function removeApiKey(ctx: Context): Promise<void> {
  const items = (await providerItems(ctx)).filter(({ source }) => source)
  if (!items.length) return void inform(vscode.l10n.t('No API key is set.'))
  const { credential, label = '' } =
    (await vscode.window.showQuickPick(items, { title: vscode.l10n.t('Remove API key') }))?.provider ?? {}
  if (!credential) return
  await ctx.credentials.unset(credential)
  const left = await ctx.credentials.describe(credential)
  void inform(
    left
      ? vscode.l10n.t('{0} is still set in {1}.', credential, left)
      : vscode.l10n.t('The {0} key is removed.', label),
  )
}

async function providerItems(ctx: Context): Promise<ProviderItem[]> {
  const items = (await realProviders(ctx)).map(async provider => {
    const source = provider.credential && (await ctx.credentials.describe(provider.credential))
    const description = source ? vscode.l10n.t('key in {0}', source) : hintOf(provider)
    return { label: plainLine(provider.label), description, provider, source }
  })
  return Promise.all(items)
}

function hintOf({ credential, selfHosted, signInCommand }: ProviderInfo): string {
  if (!credential) return vscode.l10n.t('Copilot and other extensions, no key needed')
  if (signInCommand) return vscode.l10n.t('a key, or your cloud credentials')
  return selfHosted ? vscode.l10n.t('your own server') : ''
}

async function pickProvider(ctx: Context): Promise<ProviderInfo | undefined> {
  const title = vscode.l10n.t('Set API key')
  const another: ProviderItem = { label: `$(add) ${vscode.l10n.t('Name another server…')}`, alwaysShow: true }
  const items = [...(await providerItems(ctx)), another]
  const picked = await vscode.window.showQuickPick(items, { title, placeHolder: vscode.l10n.t('Choose a provider') })
  if (picked !== another) return picked?.provider
  const prompt = vscode.l10n.t('A name for the server, which must speak Chat Completions.')
  return ask({ title, prompt, placeholder: 'work' }, async name => newServer(ctx, name))
}

async function connect(ctx: Context, provider: ProviderInfo): Promise<Connected | undefined> {
  if (provider.selfHosted) return connectServer(ctx, provider)
  if (provider.credential) {
    const account = await askAccount(ctx, provider)
    return account && askKey(ctx, provider, account)
  }
  const connected = await connectProvider(ctx, provider, {})
  if (connected.models.length) return connected
  throw new Error(
    vscode.l10n.t(
      '{0} offers no language model. Install or sign in to an extension that provides one, such as GitHub Copilot.',
      provider.label,
    ),
  )
}

/** Asks for a key only if the server wants one. */
async function connectServer(ctx: Context, provider: ProviderInfo): Promise<Connected | undefined> {
  const { baseUrl: value = '' } = await knownAccount(ctx, provider)
  const box = {
    title: vscode.l10n.t('{0} address', provider.label),
    prompt: vscode.l10n.t('The base URL of the server.'),
    placeholder: 'http://127.0.0.1:8080/v1',
    value,
  }
  const reached = await ask(box, async (baseUrl, signal) => {
    try {
      return await connectProvider(ctx, provider, { baseUrl }, signal)
    } catch (error) {
      if (wantsKey(error)) return baseUrl
      throw error
    }
  })
  return typeof reached === 'string' ? askKey(ctx, provider, { baseUrl: reached }) : reached
}

async function askAccount(ctx: Context, provider: ProviderInfo): Promise<Connection | undefined> {
  const prompts: Record<AccountField, string> = {
    baseUrl: vscode.l10n.t('The endpoint of your resource, such as https://NAME.openai.azure.com.'),
    region: vscode.l10n.t('The region. Leave it empty to use the one that your cloud tools are set to.'),
    project: vscode.l10n.t('The id of the project. Leave it empty to use the one that gcloud is set to.'),
    profile: vscode.l10n.t('The AWS profile. Leave it empty to use the default one, or an API key.'),
  }
  const known = await knownAccount(ctx, provider)
  const account: Partial<Record<AccountField, string>> = {}
  for (const field of provider.accountFields ?? []) {
    const box = { title: provider.label, prompt: prompts[field], value: known[field] ?? '' }
    const answer = await ask(box, async value => value, field !== 'baseUrl')
    if (answer === undefined) return undefined
    account[field] = answer
  }
  return account
}

function askKey(ctx: Context, provider: ProviderInfo, account: Connection): Promise<Connected | undefined> {
  const { label, signInCommand } = provider
  const prompt = signInCommand
    ? vscode.l10n.t('Paste a key, or leave this empty to use your cloud credentials, as from "{0}".', signInCommand)
    : vscode.l10n.t("Paste the key. It is checked, then kept in VS Code's secret storage.")
  return ask(
    { title: vscode.l10n.t('{0} API key', label), prompt, password: true },
    (key, signal) => connectProvider(ctx, provider, { ...account, key }, signal),
    Boolean(signInCommand),
  )
}

/** The box stays open, with the reason, until `check` accepts what was typed. */
function ask<Result>(
  box: Partial<vscode.InputBox>,
  check: (value: string, signal: AbortSignal) => Promise<Result>,
  optional = false,
): Promise<Result | undefined> {
  const input = Object.assign(vscode.window.createInputBox(), box, { ignoreFocusOut: true })
  const closed = new AbortController()
  return new Promise<Result | undefined>(resolve => {
    input.onDidChangeValue(() => {
      input.validationMessage = undefined
    })
    input.onDidHide(() => {
      resolve(undefined)
    })
    input.onDidAccept(() => {
      if (input.busy || (!optional && !input.value.trim())) return
      input.busy = true
      check(input.value.trim(), closed.signal).then(resolve, (error: unknown) => {
        input.busy = false
        // A server's words could otherwise hold a link, which this box would make clickable.
        input.validationMessage = withoutLinks(messageOf(error))
      })
    })
    input.show()
  }).finally(() => {
    closed.abort()
    input.dispose()
  })
}
