/** Turns a draft into the blocks of a message, reading what its chips name. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import type {} from '../../../capabilities/fs/service.ts'
import type {} from '../../../capabilities/shell/service.ts'
import { MAX_IMAGES_PER_MESSAGE } from '../../../context/attachments/service.ts'
import { attachmentBlock } from '../../../context/mentions/service.ts'
import { placesOf } from '../../../policy/places.ts'
import { messageOf } from '../../../base/errors.ts'
import { textOf, type Block } from '../../../session/messages.ts'
import { within } from '../../../base/waiting.ts'
import type { Chip, Draft } from '../../../view/requests.ts'
import type { View } from '../view.ts'
import { readDiff } from './diff.ts'
import { nameIn } from './name.ts'
import { currentSelection } from './selection.ts'

const ATTACHMENT_CHARS = 50_000
/** An attachment that comes back in a draft has been cut already, and has the note. */
const NOTE_CHARS = 100
const OUTLINE_PATIENCE_MS = 2000

export async function blocksOf(view: View, { text, chips }: Draft): Promise<Block[]> {
  if (chips.filter(({ kind }) => kind === 'image').length > MAX_IMAGES_PER_MESSAGE)
    throw new Error(vscode.l10n.t('A message can hold {0} images at most.', MAX_IMAGES_PER_MESSAGE))
  const selected = await currentSelection(view)
  const attached = await Promise.all(
    chips
      .flatMap(chip => (chip.kind === 'selection' ? (selected?.chip() ?? []) : chip))
      .map(async (chip): Promise<Block> => {
        if (chip.kind === 'image') return { type: 'image', attachment: chip.image }
        const whole = chip.kind === 'symbol' ? await withBody(chip) : chip
        return attachmentBlock(labelOf(whole, view.cwd), clip(await read(view, whole), chip.kind === 'session'))
      }),
  )
  return [...(text.trim() ? [{ type: 'text', text } as const] : []), ...attached]
}

function labelOf(chip: Chip, cwd: string | undefined): string {
  if (!('path' in chip)) return chip.label
  const name = nameIn(cwd, vscode.Uri.file(chip.path))
  return chip.kind === 'symbol' ? `${name}:${chip.line}-${chip.endLine}` : chip.kind === 'folder' ? `${name}/` : name
}

/** Many language servers place a workspace symbol at its name alone. The file's outline has the whole declaration. */
async function withBody(chip: Extract<Chip, { kind: 'symbol' }>): Promise<typeof chip> {
  if (chip.endLine > chip.line) return chip
  const asked = vscode.commands.executeCommand<vscode.DocumentSymbol[] | undefined>(
    'vscode.executeDocumentSymbolProvider',
    vscode.Uri.file(chip.path),
  )
  const all = (symbols: vscode.DocumentSymbol[]): vscode.DocumentSymbol[] =>
    symbols.flatMap(symbol => [symbol, ...all(symbol.children)])
  const outline = await within(OUTLINE_PATIENCE_MS, Promise.resolve(asked)).catch(() => undefined)
  const range = all(outline ?? []).find(({ selectionRange }) => selectionRange.start.line + 1 === chip.line)?.range
  return range ? { ...chip, line: range.start.line + 1, endLine: range.end.line + 1 } : chip
}

function clip(whole: string, keepEnd: boolean): string {
  if (whole.length <= ATTACHMENT_CHARS + NOTE_CHARS) return whole
  const note = `[${whole.length - ATTACHMENT_CHARS} more characters were left out here.]`
  return (
    keepEnd ? `${note}\n${whole.slice(-ATTACHMENT_CHARS)}` : `${whole.slice(0, ATTACHMENT_CHARS)}\n${note}`
  ).toWellFormed()
}

async function read(view: View, chip: Exclude<Chip, { kind: 'image' }>): Promise<string> {
  const { ctx } = view
  switch (chip.kind) {
    case 'text':
      return chip.text
    case 'file':
      return readFile(ctx, chip)
    case 'symbol':
      return (await readFile(ctx, chip))
        .split('\n')
        .slice(chip.line - 1, chip.endLine)
        .join('\n')
    case 'folder':
      return (await ctx.fs.listDir(chip.path))
        .map(({ name, kind }) => (kind === 'directory' ? `${name}/` : name))
        .sort()
        .join('\n')
    case 'session':
      return readSession(ctx, chip.sessionId)
    case 'diff':
      return attachDiff(view)
    case 'problems':
      return readProblems(view)
    case 'selection':
      return ''
  }
}

async function readFile(ctx: Context, { path, label }: { path: string; label: string }): Promise<string> {
  const file = await ctx.fs.readText(path)
  if (!file) throw new Error(vscode.l10n.t('{0} no longer exists. Remove it from the message.', label))
  return file.text
}

/** A problem's message often quotes the text that it is about. */
async function readProblems({ ctx, cwd, session }: View): Promise<string> {
  const places = await placesOf(session, ctx.app, ctx.fs)
  return (
    describeProblems(
      cwd,
      vscode.languages.getDiagnostics().filter(([uri]) => !places.isSecret(uri.fsPath)),
    ) || 'There are no errors or warnings.'
  )
}

export function describeProblems(
  cwd: string | undefined,
  all: readonly (readonly [vscode.Uri, readonly vscode.Diagnostic[]])[],
  upTo = vscode.DiagnosticSeverity.Warning,
): string {
  return all
    .flatMap(([uri, problems]) =>
      problems
        .filter(({ severity }) => severity <= upTo)
        .map(
          ({ range: { start }, severity, source, message }) =>
            `${nameIn(cwd, uri)}:${start.line + 1}:${start.character + 1} ${vscode.DiagnosticSeverity[severity].toLowerCase()}${source ? ` (${source})` : ''}: ${message}`,
        ),
    )
    .join('\n')
}

async function readSession(ctx: Context, id: string): Promise<string> {
  const { session } = await ctx.sessionPersistence.inspect(id)
  return session
    .deriveMessages()
    .flatMap(({ role, source, content }) => {
      const spoken =
        source.kind === 'user' || source.kind === 'model' || (source.kind === 'plugin' && source.compactionId)
      return spoken && textOf(content) ? `${role}: ${textOf(content)}` : []
    })
    .join('\n\n')
}

async function attachDiff({ ctx, cwd, session }: View): Promise<string> {
  // A repository's own configuration can make Git run a program.
  if (!ctx.app.trusted()) throw new Error(vscode.l10n.t('Trust this workspace to attach its Git diff.'))
  const subprocess = ctx.get('subprocess')
  const git = await subprocess?.which('git')
  if (!subprocess || !git || !cwd) throw new Error(vscode.l10n.t('Attaching the diff needs Git and an open folder.'))
  const places = await placesOf(session, ctx.app, ctx.fs)
  return readDiff(subprocess, git, cwd, path => places.isSecret(path)).catch((error: unknown) => {
    throw new Error(vscode.l10n.t('Git gave no diff: {0}', messageOf(error)))
  })
}
