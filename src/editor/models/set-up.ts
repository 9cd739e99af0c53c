/** **Set API key**, which is all of the first run: choose a provider, paste a key, and have it checked. Also **Remove API key**. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { connectProvider, type Connected } from '../../llm/selection/connect.ts'
import type { ProviderInfo } from '../../llm/service.ts'
import { codeOf, messageOf } from '../../base/errors.ts'
import type { ModelSelection } from '../../session/events.ts'
import { inform, withoutLinks } from '../notices.ts'
import { pickModel } from './model-picker.ts'

export function realProviders(ctx: Context): ProviderInfo[] {
  return ctx.llm.listProviders().filter(({ id }) => id !== 'replay')
}

export async function setApiKey(ctx: Context, provider: unknown): Promise<void> {
  const selection = await setUpProvider(ctx, provider, (await ctx.agentDefaultModel.status()).selection)
  if (!selection) return
  await ctx.agentDefaultModel.select(selection)
  const { label } = await ctx.agentDefaultModel.status()
  void inform(vscode.l10n.t('Reins is ready. New sessions use {0}.', label))
}

/** Resolves to the model to use with it, or to undefined if the user gave up. `current` stays if the provider still offers it. */
export async function setUpProvider(
  ctx: Context,
  wanted: unknown,
  current?: ModelSelection,
): Promise<ModelSelection | undefined> {
  const provider = realProviders(ctx).find(({ id }) => id === wanted) ?? (await pickProvider(ctx))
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

function providerItems(
  ctx: Context,
): Promise<(vscode.QuickPickItem & { provider: ProviderInfo; source: string | undefined })[]> {
  return Promise.all(
    realProviders(ctx).map(async provider => {
      const source = provider.credential && (await ctx.credentials.describe(provider.credential))
      const needs = !provider.credential
        ? vscode.l10n.t('Copilot and other extensions, no key needed')
        : provider.selfHosted
          ? vscode.l10n.t('your own server')
          : ''
      return {
        label: provider.label,
        description: source ? vscode.l10n.t('key in {0}', source) : needs,
        provider,
        source,
      }
    }),
  )
}

async function pickProvider(ctx: Context): Promise<ProviderInfo | undefined> {
  return (
    await vscode.window.showQuickPick(providerItems(ctx), {
      title: vscode.l10n.t('Set API key'),
      placeHolder: vscode.l10n.t('Choose a provider'),
    })
  )?.provider
}

async function connect(ctx: Context, provider: ProviderInfo): Promise<Connected | undefined> {
  const { id, label, credential, selfHosted } = provider
  if (!credential) {
    const connected = await connectProvider(ctx, provider, {})
    if (connected.models.length) return connected
    throw new Error(
      vscode.l10n.t(
        '{0} offers no language model. Install or sign in to an extension that provides one, such as GitHub Copilot.',
        label,
      ),
    )
  }
  const askKey = (baseUrl?: string): Promise<Connected | undefined> =>
    ask(
      {
        title: vscode.l10n.t('{0} API key', label),
        prompt: vscode.l10n.t("Paste the key. It is checked, then kept in VS Code's secret storage."),
        password: true,
      },
      (key, signal) => connectProvider(ctx, provider, { key, baseUrl }, signal),
    )
  if (!selfHosted) return askKey()

  const value = (await ctx.llm.baseUrl(id)) ?? ''
  const reached = await ask(
    {
      title: vscode.l10n.t('{0} address', label),
      prompt: vscode.l10n.t('The base URL of the server.'),
      placeholder: 'http://127.0.0.1:8080/v1',
      value,
    },
    // A saved key is not sent to a new address.
    (baseUrl, signal) =>
      connectProvider(ctx, provider, { baseUrl, key: baseUrl === value ? undefined : '' }, signal).catch(
        (error: unknown) => {
          if (codeOf(error) !== 'AUTH') throw error
          return baseUrl
        },
      ),
  )
  return typeof reached === 'string' ? askKey(reached) : reached
}

/** The box stays open, with the reason, until `check` accepts what was typed. */
function ask<Result>(
  box: Partial<vscode.InputBox>,
  check: (value: string, signal: AbortSignal) => Promise<Result>,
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
      if (input.busy || !input.value.trim()) return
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
