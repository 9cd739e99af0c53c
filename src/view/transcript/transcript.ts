/** A session as its user reads it: every message that the model was given, what compaction has since hidden, live chunks and notices. */
import { isChunkRun } from '../../session/entries.ts'
import type { Session } from '../../session/session.ts'
import type { FindTool } from '../cards.ts'
import { callRule } from './calls.ts'
import { delegationRule } from './delegation.ts'
import type { Change, Item, Page } from './items.ts'
import { commandRule, compactionRule, limitsRule, retryRule, turnRule } from './notices.ts'
import { leftOutRule } from './left-out.ts'
import { present } from './present.ts'
import { promptRule } from './prompts.ts'
import { Reply } from './reply.ts'
import { ItemList, type Rule } from './item-list.ts'

const RULES: readonly Rule[] = [
  promptRule,
  leftOutRule,
  callRule,
  delegationRule,
  retryRule,
  limitsRule,
  compactionRule,
  commandRule,
  turnRule,
]

export class Transcript {
  readonly session: Session
  private readonly list = new ItemList()
  private readonly reply = new Reply(this.list)
  private readonly steps: ReturnType<Rule>[]
  private readonly findTool: FindTool
  private next = 0

  constructor(session: Session, findTool: FindTool = () => undefined) {
    this.findTool = findTool
    this.session = session
    this.steps = RULES.map(rule => rule(this.list, session))
    this.advance()
    this.list.takeDirty()
  }

  get items(): readonly Item[] {
    return this.list.items
  }

  /** What has changed since the last call, at a cost that follows the change. */
  takeChanges(): Change[] {
    this.advance()
    return [...this.list.takeDirty()].map(([at, append]) =>
      append === undefined ? { at, item: present(this.items[at] as Item, this.findTool) } : { at, append },
    )
  }

  /** Call `takeChanges` first, or the next changes repeat what the page holds. */
  page(from: number, count: number): Page {
    return {
      from,
      total: this.items.length,
      items: this.items.slice(from, from + count).map(item => present(item, this.findTool)),
    }
  }

  /** Output of a running call, which is not in the log. */
  progress(callId: string, text: string): void {
    this.advance()
    if (this.list.get('tool', `call:${callId}`)?.status === 'running')
      this.list.append(this.list.indexOf(`call:${callId}`) as number, text)
  }

  /** The item that shows an event, or else the nearest before it. */
  indexOfSeq(seq: number): number {
    const event = this.session.eventAt(seq)
    const called = event?.type === 'tool/result' ? (event.sourceEventSeqs?.[0] ?? seq) : seq
    const said = this.items.findIndex(item => item.seq === called && item.kind !== 'reasoning' && item.kind !== 'gone')
    if (said >= 0) return said
    const before = this.items.findLastIndex(item => item.seq <= called)
    return Math.max(0, before)
  }

  private advance(): void {
    for (const entry of this.session.entries.slice(this.next)) {
      this.next++
      if (isChunkRun(entry) || entry.type === 'assistant/chunk') {
        this.reply.hold(entry)
        continue
      }
      this.reply.follow(entry)
      for (const step of this.steps) step(entry)
    }
    this.reply.readChunks()
  }
}
