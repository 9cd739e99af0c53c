/** One conversation at a time, kept on a display: a page of its transcript and its state, then only changes. Viewing never writes. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../agent/service.ts'
import type {} from '../agent/tools/service.ts'
import { messageOf } from '../base/errors.ts'
import { translatable } from '../base/phrase.ts'
import { within } from '../base/waiting.ts'
import type {} from '../history/transfer/service.ts'
import type {} from '../llm/selection/service.ts'
import { isChunkRun, type LogEntry } from '../session/entries.ts'
import type { Session } from '../session/session.ts'
import type { InspectedSession } from '../storage/service.ts'
import { draftOf, queuedPrompt } from '../view/earlier-prompts.ts'
import { PAGE_ITEMS, type Cue, type HostMessage, type Result } from '../view/protocol.ts'
import type { Draft } from '../view/requests.ts'
import type { Page } from '../view/transcript/items.ts'
import { Transcript } from '../view/transcript/transcript.ts'
import { Conversation } from './conversation.ts'
import { EMPTY_DRAFT, type Drafts } from './drafts.ts'
import type { Host } from './host.ts'
import { blocksOf } from './mentions/resolve.ts'
import type { OpenAsks } from './open-asks.ts'
import { StateFeed, type Stored } from './state/feed.ts'
import { SOURCES } from './state/sources.ts'

/** Changes are posted at once after a quiet spell, and otherwise this often. */
const FLUSH_MS = 30
/** How long a message waits for the command before it, which may run for minutes. */
const COMMAND_WAIT_MS = 1000
const EMPTY_PAGE: Page = { from: 0, total: 0, items: [] }

/** What the views of one front end share. */
export interface Client {
  readonly ctx: Context
  readonly host: Host
  readonly asks: OpenAsks
  readonly drafts: Drafts
}

export type Update =
  Omit<Extract<HostMessage, { type: 'reset' }>, 'visit'> | Extract<HostMessage, { type: 'changes' | 'state' | 'cue' }>

/** What a front end draws a view on. */
export interface Display {
  /** When it changes, call the view's `refresh`. */
  readonly visible: boolean
  post(update: Update): void
  /** The view has gone to another session, or to none. */
  switched(sessionId: string | undefined): void
  /** The session or its title may have changed. */
  nameAfter(session: Session | undefined): void
  /** Lets the user choose a model, for `/model` with no name. */
  pickModel?(): void
}

export class View implements Client {
  readonly ctx: Context
  readonly host: Host
  readonly asks: OpenAsks
  readonly drafts: Drafts
  readonly display: Display
  conversation: Conversation
  transcript: Transcript | undefined
  stored: Stored = {}
  private readonly state: StateFeed
  private readonly listeners: (() => unknown)[]
  private connected = false
  private loading: Promise<void> = Promise.resolve()
  private sending: Promise<unknown> = Promise.resolve()
  private nextDraft: Draft | undefined
  private readonly cues: Cue[] = []
  private timer: NodeJS.Timeout | undefined
  private behind = false
  private stopWatching: (() => void) | undefined

  /** It starts as the New Session view, and posts nothing before `connect`. */
  constructor({ ctx, host, asks, drafts }: Client, display: Display) {
    this.ctx = ctx
    this.host = host
    this.asks = asks
    this.drafts = drafts
    this.display = display
    this.conversation = this.converse(undefined)
    this.state = new StateFeed(this, SOURCES)
    this.listeners = [
      ctx.on('session/created', session => {
        if (session.id === this.sessionId) this.attach(session)
      }),
      ctx.on('session/entries', (session, entries) => {
        if (session.id === this.sessionId) this.appended(entries)
      }),
      ctx.on('tools/progress', ({ agent, callId }, text) => {
        if (agent.id !== this.sessionId) return
        this.transcript?.progress(callId, text)
        this.schedule()
      }),
    ]
  }

  /** Undefined in the New Session view. */
  get sessionId(): string | undefined {
    return this.conversation.id
  }

  get session(): Session | undefined {
    return this.transcript?.session
  }

  get agent(): Agent | undefined {
    return this.conversation.agent
  }

  get cwd(): string | undefined {
    return this.session ? this.session.header.cwd : this.ctx.app.roots()[0]
  }

  /** With `draft: 'typed'`, the display keeps what is in its box. */
  show(sessionId: string | undefined, draft: Draft | 'typed' = this.drafts.get(sessionId)): Promise<void> {
    this.leave()
    this.conversation = this.converse(sessionId)
    this.nextDraft = draft === 'typed' ? undefined : draft
    this.display.switched(sessionId)
    this.loading = this.load(this.conversation)
    return this.loading
  }

  /** The display is ready to draw, for the first time or again. */
  async connect(): Promise<void> {
    await this.loading
    this.connected = true
    this.reset()
    for (const cue of this.cues.splice(0)) this.cue(cue)
  }

  /** The display was shown or hidden. */
  refresh(): void {
    if (this.connected) this.state.watch()
  }

  /** The user is back, and another program may have changed something meanwhile. */
  focused(): void {
    this.state.invalidate('outside')
    this.schedule()
  }

  /** Drafts are queued in the order of the calls, however long their attachments take to read. */
  send(draft: Draft, steer = false): Promise<Result<'send'>> {
    const { conversation, sending } = this
    const sent = sending.then(() => this.deliver(conversation, draft, steer))
    const settled = sent.catch(() => undefined)
    const mayBeCommand = draft.text.trimStart().startsWith('/')
    this.sending = mayBeCommand ? sending.then(() => within(COMMAND_WAIT_MS, settled)) : settled
    return sent
  }

  async releaseQueue(): Promise<void> {
    await this.conversation.releaseQueue()
    this.state.invalidate('log')
    this.schedule()
  }

  /** Goes on in the fork. */
  async resend(seq: number, text: string): Promise<void> {
    await this.show(await this.conversation.resend(seq, text))
    this.drafts.remember(text)
  }

  /** For a damaged session. */
  async continueInCopy(): Promise<void> {
    if (this.sessionId === undefined) return
    const copy = await this.ctx.get('sessionTransfer')?.continueInCopy(this.sessionId)
    await this.show(copy?.id, 'typed')
  }

  /** The draft of a message that never entered the history. */
  unsent(messageId: string): Draft {
    return draftOf(this.session ? [queuedPrompt(this.session, messageId)] : [], this.host.word(translatable('Image')))
  }

  async setPlan(active: boolean): Promise<void> {
    await this.conversation.setPlan(active)
    this.state.invalidate('log')
    this.schedule()
  }

  cue(cue: Cue): void {
    if (this.connected) this.post({ type: 'cue', cue })
    else this.cues.push(cue)
  }

  /** `query` is the text that a search found there. */
  async reveal(seq: number, query?: string): Promise<void> {
    await this.loading
    this.flush()
    if (this.transcript) this.cue({ kind: 'reveal', at: this.transcript.indexOfSeq(seq), query })
  }

  page(from: number, count: number): Page {
    this.flush()
    return this.transcript?.page(from, count) ?? EMPTY_PAGE
  }

  post(update: Update): void {
    if (this.connected) this.display.post(update)
  }

  /** Posts what has changed, soon. */
  schedule(): void {
    this.behind = true
    this.timer ??= setTimeout(this.tick)
  }

  dispose(): void {
    this.connected = false
    this.leave()
    this.conversation = new Conversation(this.ctx)
    clearTimeout(this.timer)
    this.state.dispose()
    for (const stop of this.listeners) stop()
  }

  private async deliver(shown: Conversation, draft: Draft, steer: boolean): Promise<Result<'send'>> {
    let conversation = shown
    this.focused()
    if (await this.runOwnCommand(draft.text.trim())) return 'text-only'
    if (!(await conversation.isCommand(draft.text))) {
      if (await this.leaveDemo()) conversation = this.conversation
      const model = await this.ctx.agentDefaultModel.status(this.session)
      if (!model.usable) return 'held'
    }
    const content = await blocksOf(this, draft)
    if (!content.length) return 'held'
    this.drafts.remember(draft.text)
    const { messageId } = await conversation.send(content, { steer })
    return messageId === undefined && content.length > 1 ? 'text-only' : 'sent'
  }

  /** Whether the line is a command that acts on the view and not on its session. A user's command of the same name wins. */
  private async runOwnCommand(line: string): Promise<boolean> {
    if (line !== '/clear' && line !== '/model') return false
    const found = (await this.conversation.commands()).find(({ name }) => `/${name}` === line)
    if (!found?.builtIn) return false
    if (line === '/clear') await this.show(undefined)
    else if (this.display.pickModel) this.display.pickModel()
    else return false
    return true
  }

  /** The demo's replies are fixed, so once there is a real model, a prompt starts a session with that. */
  private async leaveDemo(): Promise<boolean> {
    const chosen = this.session?.last('reins/model')?.data
    if (chosen?.provider !== 'replay' || chosen.model !== 'demo') return false
    const { usable, selection } = await this.ctx.agentDefaultModel.status()
    if (!usable || selection.provider === 'replay') return false
    await this.show(undefined, 'typed')
    return true
  }

  private converse(sessionId: string | undefined): Conversation {
    const conversation = new Conversation(this.ctx, sessionId, this.host)
    conversation.onCreated = async id => {
      this.drafts.set(undefined, EMPTY_DRAFT)
      if (this.conversation === conversation) await this.show(id, 'typed')
    }
    return conversation
  }

  private leave(): void {
    this.stopWatching?.()
    this.stopWatching = undefined
    this.transcript = undefined
    this.stored = {}
  }

  private async load(conversation: Conversation): Promise<void> {
    const { id } = conversation
    if (id === undefined) return this.reset()
    const { sessions, sessionPersistence } = this.ctx
    const isShown = (): boolean => this.conversation === conversation
    const take = ({ session, ...stored }: InspectedSession): void => {
      if (!isShown()) return
      this.stored = stored
      this.attach(sessions.get(id) ?? session)
      this.state.invalidate('log')
      this.schedule()
    }
    try {
      const live = sessions.get(id)
      take(live ? { meta: live.header, session: live } : await sessionPersistence.inspect(id))
      if (isShown()) this.stopWatching = sessionPersistence.watch(id, take)
    } catch (error) {
      if (!isShown()) return
      this.stored = { failure: messageOf(error) }
      this.reset()
    }
  }

  /** A stored session that goes live is another object with the same events. */
  private attach(session: Session): void {
    if (session === this.session) return
    this.transcript = new Transcript(session, name => this.ctx.get('tools')?.get(name, this.agent))
    this.reset()
  }

  private appended(entries: readonly LogEntry[]): void {
    if (entries.some(entry => !isChunkRun(entry) && entry.type !== 'assistant/chunk')) this.state.invalidate('log')
    this.schedule()
  }

  private readonly tick = (): void => {
    this.timer = undefined
    if (!this.behind) return
    this.behind = false
    this.timer = setTimeout(this.tick, FLUSH_MS)
    this.flush()
  }

  private flush(): void {
    const changes = this.transcript?.takeChanges()
    if (changes?.length) this.post({ type: 'changes', changes })
    if (this.connected) this.state.flush()
  }

  private reset(): void {
    const { transcript } = this
    this.display.nameAfter(this.session)
    if (!this.connected) return
    transcript?.takeChanges()
    this.post({
      type: 'reset',
      sessionId: this.sessionId ?? null,
      page: transcript?.page(Math.max(0, transcript.items.length - PAGE_ITEMS), PAGE_ITEMS) ?? EMPTY_PAGE,
      draft: this.nextDraft,
      history: this.drafts.history,
    })
    this.nextDraft = undefined
    this.state.restart()
  }
}
