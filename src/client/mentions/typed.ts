/**
 * Mentions that are only text: `@src/a.ts`, `@src/`, `@diff` and `@problems`. The text may have been pasted, or put together by a
 * program, so they reach only files of the workspace that hold no secrets. Any other stays a word, which the model can act on with a tool.
 */
import { contains } from '../../capabilities/fs/service.ts'
import { attachmentLabel } from '../../context/mentions/service.ts'
import type { Block } from '../../session/messages.ts'
import type { Chip } from '../../view/requests.ts'
import { nameIn, secretTest, type MentionContext } from './chips.ts'
import { blockOf } from './resolve.ts'

/** Chinese and Japanese put no space before `@`, while an address has a Latin letter there. */
const MENTION = /(?<![\w.@-])@([^\s@]+)/g
const PUNCTUATION = /[.,;:!?)\]'"，。；：！？]{1,4}$/
const MAX_LOOKED_UP = 100

/** The attachments that `text` names and `content` does not have yet. */
export async function attachTyped(context: MentionContext, text: string, content: readonly Block[]): Promise<Block[]> {
  const labels = new Set(content.map(attachmentLabel))
  const words = new Set(Array.from(text.matchAll(MENTION), ([, word = '']) => word.replace(PUNCTUATION, '')))
  const blocks: Block[] = []
  for (const word of [...words].slice(0, MAX_LOOKED_UP)) {
    if (!word || labels.has(word)) continue
    try {
      const chip = await chipOfWord(context, word)
      if (!chip || labels.has(chip.label)) continue
      labels.add(chip.label)
      const block = await blockOf(context, chip)
      if (block && ![...content, ...blocks].some(other => isSameImage(other, block))) blocks.push(block)
    } catch (error) {
      context.ctx.logger.info(error)
    }
  }
  return blocks
}

function isSameImage(a: Block, b: Block): boolean {
  return a.type === 'image' && b.type === 'image' && a.attachment.attachmentId === b.attachment.attachmentId
}

export async function chipOfWord(context: MentionContext, word: string): Promise<Chip | undefined> {
  const { ctx, host, cwd } = context
  if (word === 'diff') return { kind: word, label: word }
  if (word === 'problems' && host.editor) return { kind: word, label: word }
  if (cwd === undefined) return undefined
  const path = ctx.fs.resolve(word, cwd)
  const kind = (await ctx.fs.stat(path))?.kind
  // Without its slash, a folder's name is too like a decorator or a tag, such as `@test`.
  const isFolder = kind === 'directory' && word.endsWith('/')
  if (kind !== 'file' && !isFolder) return undefined

  const [real, realCwd, isSecret] = await Promise.all([
    ctx.fs.realPath(path),
    ctx.fs.realPath(cwd),
    secretTest(context),
  ])
  if (!contains(realCwd, real) || isSecret(path) || isSecret(real)) return undefined
  const label = nameIn(cwd, path)
  return isFolder ? { kind: 'folder', label: `${label}/`, path } : { kind: 'file', label, path }
}
