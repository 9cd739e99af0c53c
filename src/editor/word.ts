/** What the core says, in VS Code's display language. */
import * as vscode from 'vscode'
import type { Wording } from '../base/phrase.ts'
import { word } from '../view/word.ts'

export const worded = (said: Wording): string => word(said, vscode.l10n.bundle)
