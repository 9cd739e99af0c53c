/** Turns a draft into the blocks of a message, reading what its chips name. */
import type { Context } from '@deepseek-ai/cordis'
import { messageOf, ReinsError } from '../../base/errors.ts'
import { phrase } from '../../base/phrase.ts'
import type {} from '../../capabilities/shell/service.ts'
import { MAX_IMAGES_PER_MESSAGE } from '../../context/attachments/service.ts'
import { attachmentBlock } from '../../context/mentions/service.ts'
import { textOf, type Block } from '../../session/messages.ts'
import type { Chip, Draft } from '../../view/requests.ts'
import {
  chipOfPath,
  chipOfSelection,
  IMAGE_NAME,
  currentSelection,
  describeProblems,
  nameIn,
  secretTest,
  type MentionContext,
} from './chips.ts'
import { readDiff } from './diff.ts'

const ATTACHMENT_CHARS = 50_000
/** An attachment that comes back in a draft has been cut already, and has the note. */
const NOTE_CHARS = 100

export async function blocksOf(context: MentionContext, { text, chips }: Draft): Promise<Block[]> {
  const attached = await Promise.all(chips.map(chip => blockOf(context, chip)))
  checkImageCount(attached.filter(block => block?.type === 'image').length)
  const words: Block[] = text.trim() ? [{ type: 'text', text }] : []
  return [...words, ...attached.filter(block => block !== undefined)]
}

export function checkImageCount(count: number): void {
  if (count > MAX_IMAGES_PER_MESSAGE)
    throw new ReinsError('USAGE', phrase('A message can hold {0} images at most.', String(MAX_IMAGES_PER_MESSAGE)))
}

/** Undefined for a selection that has gone. */
export async function blockOf(context: MentionContext, chip: Chip): Promise<Block | undefined> {
  const { ctx, host, cwd } = context
  switch (chip.kind) {
    case 'image':
      return { type: 'image', attachment: chip.image }
    case 'text':
      return attach(chip.label, chip.text)
    case 'selection': {
      const selection = await currentSelection(context)
      return selection && blockOf(context, chipOfSelection(cwd, selection))
    }
    case 'file':
      return fileBlock(context, chip)
    case 'symbol': {
      // Many language servers place a workspace symbol at its name alone.
      const whole = chip.endLine > chip.line ? chip : await host.editor?.declarationAt(chip.path, chip.line)
      const { line, endLine } = whole ?? chip
      const lines = (await readFile(context, chip)).split('\n').slice(line - 1, endLine)
      return attach(`${nameIn(cwd, chip.path)}:${line}-${endLine}`, lines.join('\n'))
    }
    case 'folder':
      return attach(`${nameIn(cwd, chip.path)}/`, await listFolder(ctx, chip.path))
    case 'session':
      return attach(chip.label, await readSession(ctx, chip.sessionId), 'end')
    case 'diff':
      return attach(chip.label, await readChanges(context))
    case 'problems':
      return attach(chip.label, await readProblems(context))
  }
}

function attach(label: string, text: string, keep: 'start' | 'end' = 'start'): Block {
  if (text.length <= ATTACHMENT_CHARS + NOTE_CHARS) return attachmentBlock(label, text)
  const note = `[${text.length - ATTACHMENT_CHARS} more characters were left out here.]`
  const kept = keep === 'end' ? [note, text.slice(-ATTACHMENT_CHARS)] : [text.slice(0, ATTACHMENT_CHARS), note]
  return attachmentBlock(label, kept.join('\n').toWellFormed())
}

/** A file that is neither text nor an image goes by its name, for the model to open with a tool. */
async function fileBlock(context: MentionContext, chip: { path: string; label: string }): Promise<Block> {
  const image = IMAGE_NAME.test(chip.path) ? await chipOfPath(context.ctx, chip.path) : undefined
  if (image?.kind === 'image') return { type: 'image', attachment: image.image }
  const text = await readFile(context, chip).catch((error: unknown) => {
    if (error instanceof ReinsError && error.code === 'FS_NOT_TEXT') return `[${error.message}]`
    throw error
  })
  return attach(nameIn(context.cwd, chip.path), text)
}

async function readFile({ ctx }: MentionContext, chip: { path: string; label: string }): Promise<string> {
  const file = await ctx.fs.readText(chip.path)
  if (!file)
    throw new ReinsError('ATTACH_FAILED', phrase('{0} no longer exists. Remove it from the message.', chip.label))
  return file.text
}

async function listFolder({ fs }: Context, path: string): Promise<string> {
  const names = (await fs.listDir(path)).map(({ name, kind }) => (kind === 'directory' ? `${name}/` : name))
  return names.sort().join('\n')
}

/** A problem's message often quotes the text that it is about. */
async function readProblems(context: MentionContext): Promise<string> {
  const isSecret = await secretTest(context)
  const problems = context.host.editor?.problems().filter(({ path }) => !isSecret(path)) ?? []
  return describeProblems(context.cwd, problems) || 'There are no errors or warnings.'
}

async function readSession(ctx: Context, id: string): Promise<string> {
  const { session } = await ctx.sessionPersistence.inspect(id)
  const said = session.deriveMessages().flatMap(({ role, source, content }) => {
    const isSummary = source.kind === 'plugin' && source.compactionId !== undefined
    const isSpoken = source.kind === 'user' || source.kind === 'model' || isSummary
    return isSpoken && textOf(content) ? `${role}: ${textOf(content)}` : []
  })
  return said.join('\n\n')
}

async function readChanges(context: MentionContext): Promise<string> {
  const { ctx, cwd } = context
  // A repository's own configuration can make Git run a program.
  if (!ctx.app.trusted()) throw new ReinsError('ATTACH_FAILED', phrase('Trust this workspace to attach its Git diff.'))
  const subprocess = ctx.get('subprocess')
  const git = await subprocess?.which('git')
  if (!subprocess || !git || !cwd)
    throw new ReinsError('ATTACH_FAILED', phrase('Attaching the diff needs Git and an open folder.'))
  return readDiff(subprocess, git, cwd, await secretTest(context)).catch((error: unknown) => {
    throw new ReinsError('ATTACH_FAILED', phrase('Git gave no diff: {0}', messageOf(error)))
  })
}
