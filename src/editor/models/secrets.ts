/** Keys in VS Code's SecretStorage. Reading one is a round trip to the window, so each is remembered until it changes. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type { CredentialStore } from '../../llm/credentials/service.ts'
import type {} from '../service.ts'

export function secretStore(ctx: Context): CredentialStore {
  const { secrets } = ctx.editor.extension
  const known = new Map<string, Promise<string | undefined>>()
  ctx.editor.own(
    ctx,
    secrets.onDidChange(({ key }) => {
      known.delete(key)
      ctx.emit('credentials/changed', key)
    }),
  )
  return {
    label: vscode.l10n.t("VS Code's secret storage"),
    get(name) {
      // A locked keyring must not hide a key that is in the environment.
      const value = known.get(name) ?? Promise.resolve(secrets.get(name)).catch(() => void known.delete(name))
      known.set(name, value)
      return value
    },
    async put(name, value) {
      if (value === undefined) await secrets.delete(name)
      else await secrets.store(name, value)
      known.delete(name)
    },
    advice: () => vscode.l10n.t('Run "Reins: Set API key" from the Command Palette, then send your message again.'),
  }
}
