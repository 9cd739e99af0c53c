/** What a user can do to one session. Every front end sends through this, and draws what the log then says. */
import type { Context } from '@deepseek-ai/cordis'
import type { CommandOutcome, SlashCommand } from '../agent/commands/service.ts'
import { runToEnd, type HeadlessFlags, type RunOutcome } from '../agent/events.ts'
import type { Agent } from '../agent/service.ts'
import { ReinsError } from '../base/errors.ts'
import { defined, seal } from '../base/json.ts'
import { phrase } from '../base/phrase.ts'
import { splitAttachments } from '../context/mentions/service.ts'
import type {} from '../orchestration/jobs/service.ts'
import type {} from '../orchestration/subagents/service.ts'
import type {} from '../policy/plan/service.ts'
import type {} from '../policy/redaction/service.ts'
import { readLog } from '../review/logs.ts'
import type { ConflictChoice, Rewind } from '../review/service.ts'
import { textOf, userMessage, type Block, type UserMessage } from '../session/messages.ts'
import { promptsUpTo, withText } from '../view/earlier-prompts.ts'
import { PLAIN_HOST, type Host } from './host.ts'
import { continueNotice, leftWorkUndone, waitingForLastTurn, waitingIn } from './queue.ts'

export interface SendOptions {
  /** Join the running turn at its next step, instead of waiting for the next turn. */
  readonly steer?: boolean | undefined
  /** The text in which `@` mentions count, if that is not all of it. Piped input is data, and names nothing. */
  readonly typed?: string
  /** Stops a slash command. */
  readonly signal?: AbortSignal
}

export interface Sent {
  /** That of the queued prompt. A slash command need not make one. */
  readonly messageId?: string | undefined
  readonly command?: CommandOutcome
}

/** A new session that holds the conversation before a turn, and the prompts of that turn that it therefore lacks. */
export interface Fork {
  readonly id: string
  readonly prompts: Block[][]
}

export interface RewindOptions {
  readonly files: boolean
  readonly conversation: boolean
  /** Without it, a conflict is refused. */
  readonly onConflict?: ConflictChoice | undefined
}

export interface Rewound {
  /** What `ctx.rewind.undo` takes. Undefined if no file changed. */
  readonly rewindSeq: number | undefined
  readonly fork: Fork | undefined
}

/** To tell them from the prompt of a slow command, during which the user goes on typing. */
const typedMessages = new WeakSet<UserMessage>()

function typedMessage(content: readonly Block[]): UserMessage {
  const message = userMessage(content)
  typedMessages.add(message)
  return message
}

export class Conversation {
  /** Undefined until the first thing that is sent creates the session. */
  id: string | undefined
  /** Plan mode, as chosen before there is a session. */
  startsInPlan = false
  /** Hears that the session was created, before anything is sent to it. */
  onCreated: ((id: string) => Promise<void>) | undefined
  private readonly ctx: Context
  private readonly host: Host
  private creating: Promise<Agent> | undefined

  constructor(ctx: Context, id?: string, host: Host = PLAIN_HOST) {
    // The root, because a conversation outlives any row that is reloaded.
    this.ctx = ctx.root
    this.host = host
    this.id = id
  }

  /** Undefined unless the session is live in this process. */
  get agent(): Agent | undefined {
    return this.id === undefined ? undefined : this.ctx.agents.get(this.id)
  }

  /** The live session's messages that run only when the user says so. */
  get paused(): UserMessage[] {
    const { agent } = this
    return agent ? waitingIn(agent.session).filter(message => agent.inbox.isPaused(message)) : []
  }

  /** The live agent. A stored session is resumed, and if there is none, one is created in `cwd`. */
  async open(cwd: string | undefined = this.ctx.app.roots()[0]): Promise<Agent> {
    if (this.id !== undefined) return (await this.ctx.agents.open(this.id)).agent
    this.creating ??= this.create(cwd).finally(() => {
      this.creating = undefined
    })
    return this.creating
  }

  /** Lets plugins apply the command line's flags, and prepare a session that has no editor. */
  applyFlags(flags: HeadlessFlags): Promise<void> {
    return this.write(agent => this.ctx.serial('headless/flags', agent, flags))
  }

  commands(): Promise<SlashCommand[]> {
    return this.ctx.commands.list(this.agent)
  }

  async isCommand(text: string): Promise<boolean> {
    const name = /^\/(\S+)/.exec(text.trim())?.[1]
    if (name === undefined) return false
    return (await this.commands()).some(command => command.name === name)
  }

  /** Queues a prompt, with what its `@` mentions name, or runs the slash command that it is. Waits for no turn. */
  async send(content: readonly Block[], { steer, typed, signal }: SendOptions = {}): Promise<Sent> {
    const words: readonly Block[] = splitAttachments(content).own.filter(({ type }) => type === 'text')
    const text = textOf(words)
    if (!text.trim() && words.length === content.length) throw new ReinsError('USAGE', 'The prompt is empty.')
    await this.checkSpelling(typed ?? text)
    const agent = await this.open()
    const given = [...content, ...(await this.mentionedIn(typed ?? text, content, agent))]
    const attached = given.filter(block => !words.includes(block))
    const onlyTyped = !attached.length && (typed ?? text) === text
    const whole = onlyTyped ? given : await this.redacted(agent, given, typed)
    const ran = await this.runCommand(agent, text, attached, signal)
    if (ran) return ran
    return this.write(() => {
      if (signal?.aborted) return {}
      const message = typedMessage(whole)
      if (steer && agent.status === 'running') agent.steer(message)
      else agent.followup(message)
      return { messageId: message.id }
    })
  }

  private async checkSpelling(text: string): Promise<void> {
    if (!text.trimStart().startsWith('/') || (await this.isCommand(text))) return
    const { refuseMistyped } = await import('./slash.ts')
    refuseMistyped(text, await this.commands())
  }

  /** Redacts piped input, and has the log ready to redact attachments. */
  private async redacted(agent: Agent, content: Block[], typed: string | undefined): Promise<Block[]> {
    const redactor = await this.ctx.get('redaction')?.prepare(agent)
    if (!redactor || typed === undefined) return content
    return content.map(block => {
      if (block.type !== 'text' || !block.text.startsWith(typed)) return block
      return { ...block, text: typed + redactor.redactJson(block.text.slice(typed.length)) }
    })
  }

  /** Sends, and waits until nothing is left that will wake the agent. The signal stops the work and drops the queue. */
  async run(content: readonly Block[], options: SendOptions & { signal: AbortSignal }): Promise<Sent & RunOutcome> {
    let sent: Sent = {}
    const outcome = await runToEnd(this.ctx, await this.open(), {
      signal: options.signal,
      cause: { kind: 'user' },
      begin: async () => {
        sent = await this.send(content, options)
      },
    })
    return { ...sent, ...outcome }
  }

  /** Keeps the message's id, attachments and place. Gives the id. */
  editQueued(id: string, text: string): Promise<string> {
    return this.write(agent => {
      const message = this.queued(agent, id)
      const edited = seal({ ...message, content: withText(message.content, text) })
      typedMessages.add(edited)
      agent.inbox.replace(id, edited)
      return id
    })
  }

  /** False if the message is no longer waiting. */
  removeQueued(id: string): Promise<boolean> {
    return this.write(agent => agent.inbox.remove(id))
  }

  /** Turns a queued message into steering. Gives its new id. */
  steerQueued(id: string): Promise<string> {
    return this.requeue(id, 'steer')
  }

  /** Runs one paused message as a turn of its own, and leaves the others paused. Gives its new id. */
  runQueued(id: string): Promise<string> {
    return this.requeue(id, 'followup')
  }

  /** Lets all paused messages run, in their order. */
  releaseQueue(): Promise<void> {
    return this.write(agent => agent.wake())
  }

  /** Stops the turn, its subagents and any slash command, if they run in this process, and pauses the queue. It does not wait for them. */
  async stop({ keepQueue = true } = {}): Promise<void> {
    const { agent } = this
    if (!agent) return
    const cancel = (): void => {
      agent.cancel({ kind: 'user' }, { keepInbox: keepQueue })
    }
    // Only dropping the queue is a write.
    if (keepQueue) cancel()
    else await this.ctx.sessions.write(agent.session, cancel)
  }

  /** Goes on with what a stop, a failure or a crash left undone, and then with the messages that waited for it. With nothing undone, runs the queue. */
  retry(): Promise<void> {
    return this.write(agent => {
      if (agent.status === 'running') return
      const { session } = agent
      const isFinished = session.last('turn/end')?.data.reason.kind === 'completed'
      const behindIt = waitingForLastTurn(session)
      if (leftWorkUndone(session) || !waitingIn(session).length) agent.followup(continueNotice())
      agent.wake(isFinished ? undefined : behindIt)
    })
  }

  async setPlan(active: boolean): Promise<void> {
    if (this.id === undefined) this.startsInPlan = active
    else await this.ctx.get('planMode')?.set(await this.open(), active)
  }

  async interruptSubagent(id: string): Promise<void> {
    const { agent } = this
    if (agent) this.ctx.get('subagents')?.interrupt(agent, id)
  }

  async stopJob(id: string): Promise<void> {
    const { agent } = this
    const jobs = agent && this.ctx.get('jobs')?.list(agent)
    await jobs?.find(job => job.id === id)?.kill()
  }

  /** Forks before the turn of the prompt at `seq`. This session, its running turn and the files are left as they are. */
  async forkBefore(seq: number): Promise<Fork> {
    const source = this.id === undefined ? undefined : await readLog(this.ctx, this.id)
    if (source?.eventAt(seq)?.type !== 'user/message')
      throw new ReinsError('USAGE', phrase('That prompt has not reached the model yet.'))
    return this.fork(source.id, seq)
  }

  /** Sends the prompt at `seq` again in other words, in a fork. Gives the fork's id. */
  async resend(seq: number, text: string): Promise<string> {
    const { id, prompts } = await this.forkBefore(seq)
    const edited = withText(prompts.pop() ?? [], text)
    await new Conversation(this.ctx, id).write(agent => {
      for (const prompt of prompts) agent.inject(userMessage(prompt))
      agent.followup(userMessage(edited))
    })
    return id
  }

  /** Goes back to the start of the turn that holds `seq`. A running turn is stopped first. */
  async rewind(seq: number, { files, conversation, onConflict }: RewindOptions): Promise<Rewound> {
    const { id, agent } = this
    if (id === undefined) throw new ReinsError('USAGE', phrase('That prompt has not reached the model yet.'))
    if (agent?.status === 'running') {
      await this.stop()
      await agent.whenIdle()
    }
    const rewindSeq = files ? await this.rewinder().restoreFiles(id, seq, onConflict) : undefined
    return { rewindSeq, fork: conversation ? await this.fork(id, seq) : undefined }
  }

  private async create(cwd: string | undefined): Promise<Agent> {
    const { agent } = await this.ctx.agents.create({ meta: defined({ cwd }) })
    if (this.startsInPlan) await this.ctx.get('planMode')?.set(agent, true)
    this.id = agent.id
    await this.onCreated?.(agent.id)
    return agent
  }

  private async write<T>(change: (agent: Agent) => T | Promise<T>): Promise<T> {
    const agent = await this.open()
    return this.ctx.sessions.write(agent.session, () => change(agent))
  }

  private async mentionedIn(text: string, content: readonly Block[], { session }: Agent): Promise<Block[]> {
    if (!text.includes('@')) return []
    const { attachTyped } = await import('./mentions/typed.ts')
    return attachTyped({ ctx: this.ctx, host: this.host, session, cwd: session.header.cwd }, text, content)
  }

  /** Undefined if the line names no command. The attachments join the prompt that the command makes, if it makes one. */
  private async runCommand(
    agent: Agent,
    line: string,
    attached: readonly Block[],
    signal: AbortSignal | undefined,
  ): Promise<Sent | undefined> {
    if (!line.trimStart().startsWith('/')) return undefined
    let messageId: string | undefined
    const stopListening = this.ctx.on('agent/inbox/inserted', ({ agent: owner, message }) => {
      if (messageId !== undefined || owner.id !== agent.id || typedMessages.has(message)) return
      if (message.source.kind !== 'user' && message.source.kind !== 'goal') return
      const joined = attached.length ? userMessage([...message.content, ...attached], message.source) : message
      messageId = joined.id
      if (attached.length) agent.inbox.replace(message.id, joined)
    })
    const command = await this.ctx.commands.execute(agent, line, signal).finally(stopListening)
    return command && { command, messageId }
  }

  private requeue(id: string, how: 'steer' | 'followup'): Promise<string> {
    return this.write(agent => {
      const message = typedMessage(this.queued(agent, id).content)
      agent.inbox.remove(id)
      agent[how](message)
      return message.id
    })
  }

  private queued({ session }: Agent, id: string): UserMessage {
    const message = waitingIn(session).find(pending => pending.id === id)
    if (!message) throw new ReinsError('MESSAGE_NOT_QUEUED', phrase('That message has already been sent.'))
    return message
  }

  private async fork(sourceId: string, seq: number): Promise<Fork> {
    const id = await this.rewinder().fork(sourceId, seq)
    return { id, prompts: promptsUpTo(await readLog(this.ctx, sourceId), seq) }
  }

  private rewinder(): Rewind {
    const rewind = this.ctx.get('rewind')
    if (!rewind) throw new ReinsError('NO_REWIND', phrase('The plugin that serves {0} is disabled.', 'rewind'))
    return rewind
  }
}
