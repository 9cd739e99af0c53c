/** The list of models. It opens at once, and each server's answer goes at its end, where it moves no other row. */
import * as vscode from 'vscode'
import { modelFacts } from '../../llm/selection/connect.ts'
import type { ModelInfo, ProviderInfo } from '../../llm/service.ts'
import { messageOf } from '../../base/errors.ts'
import type { ModelSelection } from '../../session/events.ts'
import { chosenFrom, plainLine } from '../notices.ts'

export interface ModelSource {
  readonly provider: ProviderInfo
  readonly list: (signal: AbortSignal) => Promise<readonly ModelInfo[]>
}
/** Either a model, or the wish to set a provider up. */
export type Picked = ModelSelection | { readonly setUp: string | undefined }
type Item = vscode.QuickPickItem & { picked?: boolean; choice?: Picked; typed?: ProviderInfo }

const SEPARATOR = vscode.QuickPickItemKind.Separator

export async function pickModel(
  title: string,
  sources: readonly ModelSource[],
  current?: ModelSelection,
): Promise<Picked | undefined> {
  const picker = vscode.window.createQuickPick<Item>()
  const closed = new AbortController()
  const add: Item = {
    label: `$(add) ${vscode.l10n.t('Add a provider…')}`,
    alwaysShow: true,
    choice: { setUp: undefined },
  }
  const placeholder = vscode.l10n.t('Search models')
  Object.assign(picker, {
    title,
    placeholder,
    matchOnDescription: true,
    busy: true,
    keepScrollPosition: true,
    items: [add],
  })

  const filling = sources.map(async ({ provider, list }) => {
    const items = await list(closed.signal).then(
      models => itemsOf(provider, models, current),
      (error: unknown) => [failureItem(provider, error), otherModel(provider)],
    )
    if (closed.signal.aborted || !items.length) return
    const [before] = picker.activeItems
    const isUntouched = !before || before === add
    const active = isUntouched ? (items.find(({ picked }) => picked) ?? (current ? add : items[0])) : before
    picker.items = [...picker.items, { label: provider.label, kind: SEPARATOR }, ...items]
    if (active) picker.activeItems = [active]
  })
  void Promise.all(filling).then(() => {
    picker.busy = false
  })

  const item = await chosenFrom(picker)
  closed.abort()
  if (!item?.typed) return item?.choice
  const prompt = vscode.l10n.t('The name of the model, as {0} spells it', item.typed.label)
  const model = (await vscode.window.showInputBox({ title, prompt, ignoreFocusOut: true }))?.trim()
  return model ? { provider: item.typed.id, model } : undefined
}

function itemsOf(provider: ProviderInfo, models: readonly ModelInfo[], current: ModelSelection | undefined): Item[] {
  const items = models.map((model): Item => {
    const picked = current?.provider === provider.id && current.model === model.id
    const label = model.label ?? model.id
    const description = [picked && vscode.l10n.t('current'), label !== model.id && model.id, modelFacts(model)]
      .filter(Boolean)
      .join(' · ')
    return {
      label: plainLine(label),
      description: plainLine(description),
      picked,
      choice: { provider: provider.id, model: model.id },
    }
  })
  return provider.credential && !items.length ? [otherModel(provider)] : items
}

function otherModel(provider: ProviderInfo): Item {
  return { label: `$(edit) ${vscode.l10n.t('Type a model name…')}`, typed: provider }
}

function failureItem({ id, label }: ProviderInfo, error: unknown): Item {
  const failure = vscode.l10n.t('{0} did not list its models', label)
  return { label: `$(warning) ${failure}`, detail: plainLine(messageOf(error)), choice: { setUp: id } }
}
