/** Gives the agent the user's comments as one prompt, each with the code that it is about. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { splitLines } from '../../base/line-diff.ts'
import { toLf } from '../../capabilities/fs/endings.ts'
import { shownPath } from '../../capabilities/fs/paths.ts'
import { Conversation } from '../../client/conversation.ts'
import { attachmentBlock } from '../../context/mentions/service.ts'
import type { Author } from '../../review/events.ts'
import { VSCODE_HOST } from '../host.ts'
import type {} from '../panel/service.ts'

export interface LineComment {
  readonly sessionId: string
  /** Of the file, or of its baseline for a comment on removed lines. */
  readonly uri: string
  /** Where `code` began when the comment was made, counted from 0. */
  readonly line: number
  readonly code: string
  readonly text: string
}

/** The session that made the change. Of several, such as a session and its fork, the one that the user has open. */
export function sessionFor(ctx: Context, authors: readonly Author[]): string | undefined {
  const current = ctx.get('panels')?.current
  return authors.some(({ sessionId }) => sessionId === current) ? current : authors.at(-1)?.sessionId
}

/** All are for one session. */
export async function sendComments(ctx: Context, comments: readonly LineComment[]): Promise<void> {
  const [first] = comments
  if (!first) return
  const conversation = new Conversation(ctx, first.sessionId, VSCODE_HOST)
  const { cwd } = (await conversation.open()).session.header
  const placed = await Promise.all(
    comments.map(async comment => ({ ...comment, place: await placeOf(ctx, comment, cwd) })),
  )
  const list = placed.map(({ place, text }, at) => `${at + 1}. ${place}: ${text}`)
  const text = [vscode.l10n.t('Please address these comments on your changes.'), '', ...list].join('\n')
  const attachments = placed.map(({ place, code }) => attachmentBlock(place, code.replace(/\r?\n$/, '')))
  await conversation.send([{ type: 'text', text }, ...attachments])
  void vscode.commands.executeCommand('reins.openSession', first.sessionId)
}

async function placeOf(ctx: Context, comment: LineComment, cwd: string | undefined): Promise<string> {
  const { scheme, fsPath } = vscode.Uri.parse(comment.uri)
  const file = scheme === 'file' ? await ctx.fs.readText(fsPath).catch(() => undefined) : undefined
  const first = lineNow(comment, file?.text ?? '') + 1
  const last = first + splitLines(comment.code).length - 1
  const place = `${shownPath(fsPath, cwd)}:${last > first ? `${first}-${last}` : first}`
  return scheme === 'file' ? place : vscode.l10n.t('{0} (before the change)', place)
}

/** The nearest line at which the code still stands, or else the one at which it stood. */
export function lineNow({ line, code }: LineComment, text: string): number {
  const linesOf = (whole: string): string[] => toLf(whole).replace(/\n$/, '').split('\n')
  const wanted = linesOf(code)
  const lines = linesOf(text)
  const starts = [...lines.keys()].filter(start => wanted.every((each, at) => lines[start + at] === each))
  return starts.sort((a, b) => Math.abs(a - line) - Math.abs(b - line))[0] ?? line
}
