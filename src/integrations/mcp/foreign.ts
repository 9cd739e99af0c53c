/** Makes the names, schemas and results of another program's tools fit for a model. */
import { hash } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import type { ContentBlock } from '@modelcontextprotocol/client'
import { MAX_IMAGES_PER_MESSAGE } from '../../context/attachments/service.ts'
import { attempt, messageOf } from '../../base/errors.ts'
import type { JsonObject } from '../../base/json.ts'
import type { Block } from '../../session/messages.ts'

const NAME_CHARS = 64
const HASH_CHARS = 12

/** A name that had to be altered ends in a hash, so that it stays apart from the others. */
export function toolName(...parts: readonly string[]): string {
  const wanted = parts.join('__')
  const name = wanted.replace(/[^\w-]/g, '_')
  if (name === wanted && name.length <= NAME_CHARS) return name
  return `${name.slice(0, NAME_CHARS - HASH_CHARS - 1)}_${hash('sha256', wanted).slice(0, HASH_CHARS)}`
}

/** A pattern in another language's syntax would fail every call, so it is left for the tool itself to check. */
export function toolParameters(schema: object | undefined): JsonObject {
  const kept = (key: string, value: unknown): unknown =>
    typeof value === 'string' && (key === '$schema' || (key === 'pattern' && !attempt(() => new RegExp(value, 'u'))))
      ? undefined
      : value
  return JSON.parse(JSON.stringify({ type: 'object', properties: {}, ...schema }, kept)) as JsonObject
}

/** The text as one block, then the images, which are stored. What a model cannot take is named. */
export async function blocksOf(ctx: Context, content: readonly ContentBlock[]): Promise<Block[]> {
  const images: Block[] = []
  const binary = async (data: string, type = 'binary data'): Promise<string> => {
    const bytes = Buffer.from(data, 'base64')
    if (/^text\/|[/+](?:json|xml)\b/.test(type)) return bytes.toString()
    const attachments = ctx.get('attachments')
    const leftOut = `Left out: ${type}, ${bytes.length} bytes.`
    if (!attachments || !type.startsWith('image/') || images.length >= MAX_IMAGES_PER_MESSAGE) return `[${leftOut}]`
    try {
      images.push({ type: 'image', attachment: await attachments.saveImage(bytes) })
      return `[Image ${images.length}]`
    } catch (error) {
      return `[${leftOut} ${messageOf(error)}]`
    }
  }
  const texts: string[] = []
  for (const part of content) {
    if (part.type === 'text') texts.push(part.text)
    else if (part.type === 'resource_link') texts.push(`Resource ${part.uri}: ${part.description ?? part.name}`)
    else if (part.type === 'resource')
      texts.push(
        `Resource ${part.resource.uri}:`,
        'text' in part.resource ? part.resource.text : await binary(part.resource.blob, part.resource.mimeType),
      )
    else texts.push(await binary(part.data, part.mimeType))
  }
  return [{ type: 'text', text: texts.join('\n').toWellFormed() || '(no output)' }, ...images]
}
