/** A session as a file to keep or share: its log, or a transcript in Markdown. */
import { isSurfaceEvent, type SessionEvent } from '../../session/events.ts'
import type { Block } from '../../session/messages.ts'
import { describeEnd } from '../../view/narration.ts'
import { isChunkRun } from '../../session/entries.ts'
import { fenceFor } from '../../base/text.ts'
import { entryLine, headerLine, type InspectedSession } from '../../storage/service.ts'
import type { ExportFormat } from './service.ts'

export function exportSession(view: InspectedSession, format: ExportFormat): string {
  return format === 'jsonl' ? headerLine(view.meta) + view.session.entries.map(entryLine).join('') : markdown(view)
}

/** It shows what was appended, so compaction hides nothing. */
function markdown({ meta, session, damage }: InspectedSession): string {
  const started = new Date(meta.createdAt).toJSON() as string | null
  const facts = [`Session ${code(meta.id)}`, started && `started ${started}`, meta.cwd && `in ${code(meta.cwd)}`]
    .filter(Boolean)
    .join(', ')
  const parts = [`# ${literal(session.last('session/title')?.data.title ?? 'Session')}`, facts]
  const toolNames = new Map(session.ofType('tool/call').map(({ data }) => [data.callId, data.name]))
  let speaker = ''
  for (const event of session.entries) {
    if (isChunkRun(event) || (isSurfaceEvent(event) && event.surfaceOp !== 'append')) continue
    const paragraphs = paragraphsOf(event, toolNames)
    if (!paragraphs.length) continue
    const isPrompt = event.type === 'user/message' && event.data.source.kind === 'user'
    if (isPrompt || (event.type === 'assistant/message' && speaker !== 'Reins')) {
      speaker = isPrompt ? 'You' : 'Reins'
      parts.push(`## ${speaker}`)
    }
    parts.push(...paragraphs)
  }
  if (damage) parts.push(note(damage.message))
  return `${parts.join('\n\n')}\n`
}

function paragraphsOf(event: SessionEvent, toolNames: ReadonlyMap<string, string>): string[] {
  switch (event.type) {
    case 'user/message': {
      const { source, content } = event.data
      if (source.kind === 'user')
        return content.flatMap(block => (block.type === 'text' ? quote(block.text) : paragraphsOfBlock(block)))
      return 'summary' in source && typeof source.summary === 'string' ? [note(source.summary)] : []
    }
    case 'assistant/message': {
      const paragraphs = event.data.message.content.flatMap(paragraphsOfBlock)
      return event.data.interrupted ? [...paragraphs, note('The reply was cut off here.')] : paragraphs
    }
    case 'tool/result': {
      const [{ toolCallId, content, isError }] = event.data.message.content
      const text = content.map(block => (block.type === 'text' ? block.text : `[${block.type}]`)).join('\n')
      return [`${isError ? 'Error from' : 'Result of'} ${code(toolNames.get(toolCallId) ?? 'the call')}:`, fence(text)]
    }
    case 'command/run':
      return [`Command ${code(`/${event.data.name} ${event.data.args ?? ''}`.trim())}`]
    case 'compaction/summary':
      return [note('Earlier messages were summarised for the model here.')]
    case 'turn/end':
      return [describeEnd(event.data.reason) ?? []].flat().map(note)
    default:
      return []
  }
}

function paragraphsOfBlock(block: Block): string[] {
  switch (block.type) {
    case 'text':
      return block.text.trim() ? [closeFence(block.text.trimEnd())] : []
    case 'reasoning':
      return block.text.trim() ? [quote(`**Reasoning**\n\n${block.text}`)] : []
    case 'tool-call':
      return [`Call of ${code(block.name)}:`, fence(block.arguments, 'json')]
    case 'image':
      return [note(`Image: ${block.attachment.name ?? block.attachment.attachmentId}`)]
    default:
      return []
  }
}

function fence(text: string, language = 'text'): string {
  const mark = fenceFor(text)
  return `${mark}${language}\n${text.replace(/\n$/, '')}\n${mark}`
}

function code(text: string): string {
  const mark = fenceFor(text, 1)
  const line = text.replace(/\s+/g, ' ')
  return mark.length > 1 ? `${mark} ${line} ${mark}` : `\`${line}\``
}

function quote(text: string): string {
  return text
    .trimEnd()
    .split(/\r\n?|\n/)
    .map(line => `> ${line}`.trimEnd())
    .join('\n')
}

function literal(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/[\\`*_[\]<>#&|~]/g, '\\$&')
}

function note(text: string): string {
  return `*${literal(text)}*`
}

/** A reply that was cut off inside a code block must not swallow the rest of the transcript. */
function closeFence(text: string): string {
  let open = ''
  for (const [, mark = '', rest = ''] of text.matchAll(/^(`{3,}|~{3,})([^`\n]*)$/gm)) {
    if (!open) open = mark
    else if (mark.startsWith(open) && !rest.trim()) open = ''
  }
  return open ? `${text}\n${open}` : text
}
