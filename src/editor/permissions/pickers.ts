/** The quick picks that choose a preset, and that revoke what the user has allowed. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { PERMISSION_PRESETS, type PermissionPreset } from '../../policy/permissions/service.ts'
import { rulePhrase } from '../../policy/rules/service.ts'
import type {} from '../../policy/trust/service.ts'
import { worded } from '../word.ts'
import { inform } from '../notices.ts'

const ICONS: Record<PermissionPreset, string> = {
  'read-only': 'eye',
  'workspace-write': 'shield',
  'danger-full-access': 'warning',
}

export async function pickPreset(
  current: PermissionPreset,
  forSession: boolean,
): Promise<PermissionPreset | undefined> {
  const items = PERMISSION_PRESETS.map(({ id, label, description }) => ({
    id,
    label: worded(label),
    detail: worded(description),
    iconPath: new vscode.ThemeIcon(ICONS[id]),
    description: id === current ? vscode.l10n.t('current') : '',
  }))
  const placeHolder = forSession
    ? vscode.l10n.t('What may this session do without asking?')
    : vscode.l10n.t('What may the next session do without asking?')
  return (await vscode.window.showQuickPick(items, { placeHolder }))?.id
}

export async function managePermissions({ allowRules, trust }: Context): Promise<void> {
  const [rules, accepted] = await Promise.all([allowRules.list(), trust.list()])
  const items = [
    ...rules.map(({ id, rule, workspace, sessionId }) => ({
      label: worded(rulePhrase(rule)).replace(/^./, first => first.toUpperCase()),
      description: sessionId ? vscode.l10n.t('one session') : vscode.l10n.t('workspace'),
      detail: workspace,
      revoke: () => allowRules.revoke(id),
    })),
    ...accepted.map(origin => ({
      label: vscode.l10n.t('Starting the declared {0}', origin.kind),
      detail: origin.source,
      revoke: () => trust.revoke(origin),
    })),
  ]
  if (!items.length)
    return void inform(vscode.l10n.t('There are no allow rules, and nothing from a repository is trusted.'))
  const chosen = await vscode.window.showQuickPick(items, {
    canPickMany: true,
    matchOnDetail: true,
    placeHolder: vscode.l10n.t('Select what to revoke'),
  })
  for (const item of chosen ?? []) await item.revoke()
}
