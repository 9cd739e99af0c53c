/** Rewind, with its preview and the questions that it asks. */
import { basename } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { Conversation } from '../../client/conversation.ts'
import { readLog } from '../../review/logs.ts'
import type { ConflictChoice, RewindFile, RewindPlan } from '../../review/service.ts'
import { codeOf, messageOf } from '../../base/errors.ts'
import { textOf } from '../../session/messages.ts'
import { clipped } from '../../base/text.ts'
import { inform, dialog, showFailure, plainLine } from '../notices.ts'
import type {} from '../panel/service.ts'
import { focusEditorGroup } from './diffs.ts'
import { countsLabel, filesLabel, shownPath } from './labels.ts'

const PREVIEW_SCHEME = 'reins-rewind'

interface Scope {
  readonly files: boolean
  readonly conversation: boolean
}
interface Item extends vscode.QuickPickItem {
  readonly scope?: Scope
  readonly file?: RewindFile
}

export async function rewind(ctx: Context, given: string | undefined, givenSeq: number | undefined): Promise<void> {
  const sessionId = given ?? currentSession(ctx)
  const promptSeq = givenSeq ?? (await pickPrompt(ctx, sessionId))
  if (promptSeq === undefined || !(await stopIfRunning(ctx, sessionId))) return
  const plan = await ctx.rewind.preview(sessionId, promptSeq)
  if (plan.files.length) await focusEditorGroup()
  const scope = await pickScope(plan)
  if (!scope) return

  const conflicts = plan.files.filter(({ conflict }) => conflict && scope.files)
  const choice = conflicts.length
    ? await askAboutConflict(
        conflicts.map(({ path }) => shownPath(path)).join('\n'),
        conflicts.some(({ shared }) => shared),
      )
    : undefined
  if (conflicts.length && !choice) return
  const conversation = new Conversation(ctx, sessionId)
  const { rewindSeq, fork } = await conversation.rewind(promptSeq, { ...scope, onConflict: choice })
  if (rewindSeq !== undefined) offerUndo(ctx, sessionId, rewindSeq).catch(showFailure)
  if (fork) await ctx.get('panels')?.openFork(fork)
}

/** After a rewind of the conversation too, the session on show is the fork, and the rewind is in the one that it came from. */
export async function undoRewind(ctx: Context, given: string | undefined, rewindSeq?: number): Promise<void> {
  const session = await readLog(ctx, given ?? currentSession(ctx))
  const { parentSession, seedLength = 0 } = session.header
  const sessionId =
    (session.last('reins/files-rewound')?.seq ?? -1) < seedLength ? (parentSession ?? session.id) : session.id
  for (const id of new Set([session.id, sessionId])) if (!(await stopIfRunning(ctx, id))) return
  try {
    await ctx.rewind.undo(sessionId, rewindSeq)
  } catch (error) {
    if (codeOf(error) !== 'REWIND_CONFLICT') throw error
    const choice = await askAboutConflict(messageOf(error))
    if (choice) await ctx.rewind.undo(sessionId, rewindSeq, choice)
  }
}

function currentSession(ctx: Context): string {
  const id = ctx.get('panels')?.current
  if (!id) throw new Error(vscode.l10n.t('Open the session that you want to rewind first.'))
  return id
}

async function pickPrompt(ctx: Context, sessionId: string): Promise<number | undefined> {
  const prompts = (await readLog(ctx, sessionId))
    .ofType('user/message')
    .filter(({ data }) => data.source.kind === 'user')
  const items = prompts.map(({ seq, time, data }) => ({
    seq,
    label: plainLine(textOf(data.content), 80),
    description: new Date(time).toLocaleString(vscode.env.language),
  }))
  return (
    await vscode.window.showQuickPick(items.reverse(), { placeHolder: vscode.l10n.t('Rewind to before which prompt?') })
  )?.seq
}

async function stopIfRunning(ctx: Context, sessionId: string): Promise<boolean> {
  const agent = ctx.agents.get(sessionId)
  if (agent?.status !== 'running') return true
  if (!(await dialog(vscode.l10n.t('The agent is still working.'), '', vscode.l10n.t('Stop and rewind')))) return false
  await new Conversation(ctx, sessionId).stop()
  await agent.whenIdle()
  return true
}

/** Choosing a file shows its diff, and leaves the list open. */
async function pickScope(plan: RewindPlan): Promise<Scope | undefined> {
  const provider = vscode.workspace.registerTextDocumentContentProvider(PREVIEW_SCHEME, {
    provideTextDocumentContent({ fsPath, query }) {
      const file = plan.files.find(({ path }) => vscode.Uri.file(path).fsPath === fsPath)
      return (query.startsWith('now') ? file?.currentText : file?.restoredText) ?? ''
    },
  })
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), {
    title: vscode.l10n.t('Rewind to before “{0}”', clipped(plan.prompt.trim().replace(/\s+/g, ' '), 60)),
    placeholder: vscode.l10n.t('Choose what to rewind, or a file to see how it would change'),
    items: itemsOf(plan),
    ignoreFocusOut: true,
  })
  const stamp = Date.now()
  try {
    return await new Promise<Scope | undefined>(resolve => {
      picker.onDidHide(() => {
        resolve(undefined)
      })
      picker.onDidAccept(() => {
        const { scope, file } = picker.selectedItems[0] ?? {}
        if (scope) resolve(scope)
        if (!file) return
        const sides = ['now', 'then'].map(side =>
          vscode.Uri.file(file.path).with({ scheme: PREVIEW_SCHEME, query: `${side}-${stamp}` }),
        )
        void vscode.commands.executeCommand(
          'vscode.diff',
          ...sides,
          vscode.l10n.t('{0} (now ↔ after rewind)', basename(file.path)),
          { preserveFocus: true },
        )
      })
      picker.show()
    })
  } finally {
    picker.dispose()
    const previews = vscode.window.tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .filter(({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.scheme === PREVIEW_SCHEME)
    await vscode.window.tabGroups.close(previews, true)
    provider.dispose()
  }
}

function itemsOf({ files, gaps, ranCommands }: RewindPlan): Item[] {
  const heading = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator })
  const count = filesLabel(files.length)
  const conversation = {
    label: `$(comment-discussion) ${vscode.l10n.t('Conversation only')}`,
    scope: { files: false, conversation: true },
  }
  const scopes: Item[] = files.length
    ? [
        {
          label: `$(history) ${vscode.l10n.t('Files and conversation')}`,
          description: vscode.l10n.t('Restore {0}, and go on in a fork', count),
          scope: { files: true, conversation: true },
        },
        {
          label: `$(files) ${vscode.l10n.t('Files only')}`,
          description: vscode.l10n.t('Restore {0}, and stay in this session', count),
          scope: { files: true, conversation: false },
        },
        { ...conversation, description: vscode.l10n.t('Go on in a fork, with the files as they are') },
      ]
    : [{ ...conversation, description: vscode.l10n.t('Go on in a fork. There is no file to restore') }]
  const commandNote = vscode.l10n.t(
    'Ignored files stay as they are. So do files outside the workspace that commands changed.',
  )
  const notes = ranCommands ? [commandNote, ...gaps] : gaps
  return [
    ...scopes,
    heading(vscode.l10n.t('Files that change')),
    ...files.map(fileItem),
    heading(vscode.l10n.t('Not restored')),
    ...notes.map(noteItem),
  ]
}

/** An item is cut at its end, so what follows the first sentence gets a line of its own. */
function noteItem(note: string): Item {
  const [first = '', ...rest] = plainLine(note, 400).split(/(?<=[.:]) /)
  return { label: `$(info) ${first}`, ...(rest.length > 0 && { detail: rest.join(' ') }) }
}

function fileItem(file: RewindFile): Item {
  const [icon, what] = {
    restore: ['diff-modified', countsLabel(file)],
    recreate: ['diff-added', vscode.l10n.t('comes back')],
    delete: ['diff-removed', vscode.l10n.t('is deleted')],
  }[file.action]
  const doubt = file.shared
    ? vscode.l10n.t('may be the work of another session')
    : vscode.l10n.t('the same lines were changed since')
  const description = [what, file.conflict && doubt].filter(Boolean).join(' · ')
  return { file, description, label: `$(${file.conflict ? 'warning' : icon}) ${plainLine(shownPath(file.path), 300)}` }
}

async function askAboutConflict(detail: string, shared = false): Promise<ConflictChoice | undefined> {
  const [question, keep] = shared
    ? [vscode.l10n.t('Some of the changes may be your work, or that of another session.'), vscode.l10n.t('Leave those')]
    : [vscode.l10n.t('Some of the lines to restore were changed since.'), vscode.l10n.t('Keep my lines')]
  const chosen = await dialog(question, detail, keep, vscode.l10n.t('Restore them too'))
  if (chosen === undefined) return undefined
  return chosen === keep ? 'keep' : 'overwrite'
}

async function offerUndo(ctx: Context, sessionId: string, rewindSeq: number): Promise<void> {
  if (await inform(vscode.l10n.t('The files are rewound.'), vscode.l10n.t('Undo rewind')))
    await undoRewind(ctx, sessionId, rewindSeq)
}
