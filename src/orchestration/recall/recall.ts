/** Searches and reads the sessions of one workspace, in words for a model. */
import type { Context } from '@deepseek-ai/cordis'
import { ToolError, type ToolExecution } from '../../agent/tools/service.ts'
import type { SearchPage } from '../../history/query/service.ts'
import { folderKey } from '../../history/workspace/service.ts'
import { messageOfEvent, type SurfaceEvent } from '../../session/events.ts'
import type { SessionHeader } from '../../session/header.ts'
import { defined } from '../../base/json.ts'
import type { Block } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import { clipped } from '../../base/text.ts'
import { mainFolderOf } from '../worktrees/service.ts'

const RECENT = 20
const NEIGHBOUR_CHARS = 2000

export class Recall {
  private readonly query: Context['sessionQuery']
  private readonly exec: ToolExecution
  private readonly folders: Set<string>

  constructor(ctx: Context, exec: ToolExecution) {
    this.query = ctx.sessionQuery
    this.exec = exec
    this.folders = new Set(workspaceFolders(exec.agent.session.header.cwd, ctx.app.roots()).map(folderKey))
  }

  async searchSessions(query: string | undefined, cursor: string | undefined): Promise<string> {
    const headers = (await this.query.listSessions())
      .map(({ header }) => header)
      .filter(header => this.isOurs(header) && header.origin !== 'subagent')
    const label = async (id: string): Promise<string> => {
      const date = new Date(headers.find(header => header.id === id)?.createdAt ?? 0).toISOString().slice(0, 10)
      return `${id} ${date} ${id === this.exec.agent.id ? '(this session)' : ((await this.query.readTitle(id)) ?? '')}`
    }
    if (!query) return (await Promise.all(headers.slice(0, RECENT).map(({ id }) => label(id)))).join('\n')
    const page = await this.query.searchSessions(
      defined({ query, cursor, sessionIds: headers.map(({ id }) => id), signal: this.exec.signal }),
    )
    const lines = page.items.map(async hit => `${await label(hit.sessionId)}\n  seq ${hit.seq}: ${hit.snippet}`)
    return listed(page, await Promise.all(lines))
  }

  async searchEvents(id: string | undefined, query: string, cursor: string | undefined): Promise<string> {
    const session = await this.open(id)
    const page = await this.query.searchEvents(
      defined({ query, cursor, sessionId: session.id, signal: this.exec.signal }),
    )
    const lines = page.items.map(({ seq, type, snippet }) => `seq ${seq} ${type}: ${snippet}`)
    return listed(page, lines)
  }

  /** Reads the messages as they were first logged, so neither pruning nor compaction hides anything. */
  async read(id: string | undefined, seq: number, before: number, after: number): Promise<string> {
    const session = await this.open(id)
    const events = [
      ...session.ofType('user/message'),
      ...session.ofType('assistant/message'),
      ...session.ofType('tool/result'),
    ]
      .filter(event => event.surfaceOp === 'append')
      .sort((a, b) => a.seq - b.seq)
    const found = events.findIndex(event => event.seq >= seq)
    const at = found < 0 ? events.length - 1 : found
    const shown = events.slice(Math.max(0, at - before), at + after + 1)
    if (!shown.length) return 'It has no messages.'
    return shown.map(event => describe(event, event === events[at] ? Infinity : NEIGHBOUR_CHARS)).join('\n\n')
  }

  private async open(id: string | undefined): Promise<Session> {
    if (id === undefined || id === this.exec.agent.id) return this.exec.agent.session
    const session = await this.query.readSession(id).catch(() => undefined)
    if (!session || !this.isOurs(session.header))
      throw new ToolError('SESSION_NOT_FOUND', `This workspace has no session ${id}. Use session_search.`)
    return session
  }

  private isOurs({ id, cwd }: SessionHeader): boolean {
    return id === this.exec.agent.id || (cwd !== undefined && this.folders.has(folderKey(mainFolderOf(cwd))))
  }
}

function workspaceFolders(cwd: string | undefined, roots: readonly string[]): string[] {
  if (cwd === undefined) return []
  const folder = mainFolderOf(cwd)
  return roots.includes(folder) ? roots.map(mainFolderOf) : [folder]
}

function listed({ nextCursor }: SearchPage, lines: string[]): string {
  if (nextCursor) lines.push(`[More with cursor=${JSON.stringify(nextCursor)}]`)
  return lines.join('\n') || 'No matches.'
}

function describe(event: SurfaceEvent, maxChars: number): string {
  const flatten = (block: Block): string[] => {
    if (block.type === 'tool-result') return block.content.flatMap(flatten)
    if (block.type === 'tool-call') return [`${block.name} ${block.arguments}`]
    return block.type === 'text' ? [block.text] : []
  }
  const message = messageOfEvent(event)
  const text = message?.content.flatMap(flatten).join('\n') ?? ''
  return `[seq ${event.seq}, from ${message?.source.kind ?? 'model'}]\n${clipped(text, maxChars, '… [read this seq for the rest]')}`
}
