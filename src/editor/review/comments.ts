/** Comments on the lines of files under review. They wait, also through a reload, until the user sends them all. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type { PendingFile } from '../../review/service.ts'
import { BASELINE_SCHEME } from './baseline-files.ts'
import { UNSENT_COMMENTS } from './early.ts'
import { lineNow, sendComments, sessionFor, type LineComment } from './send-comments.ts'

export class Comments implements vscode.Disposable {
  private readonly ctx: Context
  private readonly controller = vscode.comments.createCommentController('reins', 'Reins')
  private readonly status = vscode.window.createStatusBarItem('reins.comments', vscode.StatusBarAlignment.Left)
  private readonly unsent = new Map<vscode.CommentThread, LineComment>()
  private commentable = new Set<string>()
  private isSending = false

  constructor(ctx: Context) {
    this.ctx = ctx
    this.controller.options = {
      prompt: vscode.l10n.t('Add to this comment'),
      placeHolder: vscode.l10n.t('What should the agent change here?'),
    }
    this.status.name = vscode.l10n.t('Reins comments')
    this.status.command = 'reins.sendComments'
    this.status.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground')
  }

  async restore(): Promise<void> {
    for (const comment of this.ctx.editor.extension.workspaceState.get<LineComment[]>(UNSENT_COMMENTS, [])) {
      const uri = vscode.Uri.parse(comment.uri)
      const file = await this.ctx.fs.readText(uri.fsPath).catch(() => undefined)
      const line = uri.scheme === 'file' ? lineNow(comment, file?.text ?? '') : comment.line
      const last = line + comment.code.replace(/\n$/, '').split('\n').length - 1
      this.show(this.controller.createCommentThread(uri, new vscode.Range(line, 0, last, 0), []), comment)
    }
    this.save()
  }

  update(paths: readonly string[], files: readonly PendingFile[]): void {
    const before = this.commentable
    this.commentable = new Set(files.filter(({ hunks }) => hunks.length).map(({ path }) => path))
    if (paths.every(path => before.has(path) === this.commentable.has(path))) return
    // Only a new provider makes VS Code ask again.
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) => {
        const isOurs = ['file', BASELINE_SCHEME].includes(uri.scheme) && !uri.query && this.commentable.has(uri.fsPath)
        return isOurs ? [new vscode.Range(0, 0, lineCount - 1, 0)] : []
      },
    }
  }

  async add({ thread, text }: vscode.CommentReply): Promise<void> {
    if (!text.trim()) return
    const earlier = this.unsent.get(thread)
    const comment = earlier ? { ...earlier, text: `${earlier.text}\n${text}` } : await this.commentOn(thread, text)
    this.show(thread, comment)
    this.save()
  }

  remove(thread: vscode.CommentThread): void {
    this.unsent.delete(thread)
    thread.dispose()
    this.save()
  }

  /** A comment stays until its session has taken it. */
  async send(): Promise<void> {
    if (this.isSending) return
    this.isSending = true
    try {
      for (const entries of Map.groupBy(this.unsent, ([, { sessionId }]) => sessionId).values()) {
        const comments = entries.map(([, comment]) => comment)
        await sendComments(this.ctx, comments)
        for (const [thread] of entries) this.remove(thread)
      }
    } finally {
      this.isSending = false
    }
  }

  dispose(): void {
    this.controller.dispose()
    this.status.dispose()
  }

  private async commentOn({ uri, range }: vscode.CommentThread, text: string): Promise<LineComment> {
    const document = await vscode.workspace.openTextDocument(uri)
    const { start, end } = range ?? new vscode.Range(0, 0, 0, 0)
    const { review } = this.ctx
    const [file] = review.pending({ path: uri.fsPath })
    const hunk = file?.hunks.find(each => each.start <= end.line && start.line <= each.start + each.added.length)
    const author = sessionFor(this.ctx, (hunk ?? file)?.authors ?? [])
    const sessionId = author ?? this.ctx.get('panels')?.current
    if (sessionId === undefined) throw new Error(vscode.l10n.t('Open the session that should get this comment.'))
    const code = document.getText(new vscode.Range(start.line, 0, end.line + 1, 0))
    return { sessionId, uri: uri.toString(), line: start.line, code, text }
  }

  private show(thread: vscode.CommentThread, comment: LineComment): void {
    this.unsent.set(thread, comment)
    thread.label = vscode.l10n.t('Not sent yet')
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded
    thread.comments = [{ body: comment.text, mode: vscode.CommentMode.Preview, author: { name: vscode.l10n.t('You') } }]
  }

  private save(): void {
    const count = this.unsent.size
    void this.ctx.editor.extension.workspaceState.update(UNSENT_COMMENTS, count ? [...this.unsent.values()] : undefined)
    void vscode.commands.executeCommand('setContext', 'reins.hasComments', count > 0)
    const label = count === 1 ? vscode.l10n.t('Send 1 comment') : vscode.l10n.t('Send {0} comments', count)
    this.status.text = `$(send) ${label}`
    if (count) this.status.show()
    else this.status.hide()
  }
}
