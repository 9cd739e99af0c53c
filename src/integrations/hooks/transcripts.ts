/** Copies of conversations in the format of Claude Code's transcripts, which hooks read. Each can be made again from its log. */
import { appendFileSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { unwrapCall } from '../../agent/tools/service.ts'
import { isSurfaceEvent, type SurfaceEvent } from '../../session/events.ts'
import { textOf, type Block } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { theirCall } from './dialect.ts'

/** A hook may leave a program behind that reads the file after the session has ended. */
const KEPT_MS = 24 * 60 * 60 * 1000

interface Written {
  readonly events: number
  readonly bytes: number
  readonly lastId: string | null
}

const NOTHING: Written = { events: 0, bytes: 0, lastId: null }

export class Transcripts {
  private readonly ctx: Context
  private readonly dir: string
  private readonly written = new WeakMap<Session, Written>()

  constructor(ctx: Context) {
    this.ctx = ctx
    this.dir = join(ctx.app.home, 'hook-transcripts')
  }

  /** Brings the session's file up to date, and gives its path. It only grows, since hooks remember how far they have read. */
  update(session: Session): string {
    const path = join(this.dir, `${encodeURIComponent(session.id)}.jsonl`)
    const known = this.written.get(session)
    // Another process may have added to the file, or cleared it away.
    const from = known && known.bytes === statSync(path, { throwIfNoEntry: false })?.size ? known : NOTHING
    let { lastId } = from
    let text = ''
    for (const event of session.entriesFrom(from.events)) {
      if (!isSurfaceEvent(event) || event.surfaceOp !== 'append') continue
      const line = this.lineOf(session, event)
      if (!line) continue
      const { cwd, origin, parentSession } = session.header
      const envelope = {
        parentUuid: lastId,
        isSidechain: Boolean(origin),
        sessionId: origin ? parentSession : session.id,
        cwd,
        timestamp: new Date(event.time).toISOString(),
      }
      text += `${JSON.stringify({ ...envelope, ...line })}\n`
      lastId = line.uuid
    }
    if (from === NOTHING) {
      this.tidy()
      writeFileSync(path, text, { mode: 0o600 })
    } else {
      appendFileSync(path, text)
    }
    this.written.set(session, { events: session.length, bytes: from.bytes + Buffer.byteLength(text), lastId })
    return path
  }

  /** What plugins tell the model is left out, or a hook would take it for the user's last prompt. */
  private lineOf(
    session: Session,
    event: SurfaceEvent,
  ): { type: 'user' | 'assistant'; uuid: string; message: object } | undefined {
    const theirs = (blocks: readonly Block[]): object[] => blocks.flatMap(block => this.blockOf(session, block) ?? [])
    if (event.type === 'user/message') {
      const { id, content, source } = event.data
      return source.kind === 'user'
        ? { type: 'user', uuid: id, message: { role: 'user', content: textOf(content) } }
        : undefined
    }
    if (event.type === 'tool/result')
      return {
        type: 'user',
        uuid: event.data.message.id,
        message: { role: 'user', content: theirs(event.data.message.content) },
      }
    const { message, usage } = event.data
    const { id, content, source } = message
    return {
      type: 'assistant',
      uuid: id,
      message: {
        id,
        type: 'message',
        role: 'assistant',
        model: source.model,
        content: theirs(content),
        stop_reason: content.some(({ type }) => type === 'tool-call') ? 'tool_use' : 'end_turn',
        usage: {
          input_tokens: usage?.inputTokens ?? 0,
          output_tokens: usage?.outputTokens ?? 0,
          cache_read_input_tokens: usage?.cacheReadTokens ?? 0,
          cache_creation_input_tokens: usage?.cacheWriteTokens ?? 0,
        },
      },
    }
  }

  private blockOf(session: Session, block: Block): object | undefined {
    switch (block.type) {
      case 'text':
        return { type: 'text', text: block.text }
      case 'reasoning':
        return { type: 'thinking', thinking: block.text }
      case 'tool-result':
        return {
          type: 'tool_result',
          tool_use_id: block.toolCallId,
          content: textOf(block.content),
          is_error: block.isError ?? false,
        }
      case 'tool-call': {
        const { name, args } = unwrapCall(block.name, block.arguments)
        const { fields } = theirCall(this.ctx, session, name, args, block.id)
        return { type: 'tool_use', id: block.id, name: fields.tool_name, input: fields.tool_input }
      }
      default:
        return undefined
    }
  }

  private tidy(): void {
    mkdirSync(this.dir, { recursive: true, mode: 0o700 })
    for (const path of readdirSync(this.dir).map(name => join(this.dir, name))) {
      if (Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > KEPT_MS)
        rmSync(path, { force: true })
    }
  }
}
