/** **Open model settings**. */
import * as vscode from 'vscode'
import { messageOf } from '../../base/errors.ts'
import type { ModelSettings } from '../../llm/settings/service.ts'
import { alert } from '../notices.ts'
import { openOrStart } from '../starter-file.ts'

const EXAMPLE = `# Endpoints and overrides, for the editor and the terminal. Changes apply to the next request.
#
# providers:
#   my-server:  # any name, or a provider's
#     baseUrl: http://127.0.0.1:8080/v1
#     timeoutSeconds: 600
#     models:
#       my-model:
#         contextWindow: 65536
#         maxTokens: 8192
#         images: false
#         price: {input: 0.2, output: 0.8}  # dollars for a million tokens
`

export async function openSettings(path: string): Promise<void> {
  await openOrStart(path, EXAMPLE)
}

/** If the file has a mistake, says so and offers to open it. */
export async function settingsAreSound(settings: ModelSettings): Promise<boolean> {
  try {
    await settings.read()
    return true
  } catch (error) {
    void alert(messageOf(error), vscode.l10n.t('Open model settings')).then(async chosen => {
      if (chosen) await openSettings(settings.path)
    })
    return false
  }
}
