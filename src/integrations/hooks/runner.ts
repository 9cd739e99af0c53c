/** Keeps each agent's hooks, runs those of an event side by side, logs them, and joins their answers. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import { phrase, translatable } from '../../base/phrase.ts'
import { userHome } from '../../boot/service.ts'
import type {} from '../../policy/permissions/service.ts'
import type {} from '../../policy/plan/service.ts'
import { messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { newId, noticeMessage, type UserMessage } from '../../session/messages.ts'
import type { Session } from '../../session/session.ts'
import type {} from '../../policy/redaction/service.ts'
import { head } from '../../base/text.ts'
import { untilAborted, within } from '../../base/waiting.ts'
import { type ConfigFile } from '../config-paths.ts'
import { answerOf, type Answer } from './answer.ts'
import { runCommand } from './command.ts'
import { readHookFile, readHookFiles, type Hook, type HookFile, type Point } from './config.ts'
import type {} from './events.ts'
import { meetsRule } from './match.ts'
import { Transcripts } from './transcripts.ts'

const STDERR_CHARS = 500
const BACKGROUND_GRACE_MS = 1500
const STRICTEST_FIRST = ['stop', 'block', 'ask'] as const

export interface HookEvent {
  readonly agent: Agent
  readonly point: Point
  /** What matchers are tried on. Without it, they all match. */
  readonly names?: readonly string[]
  readonly fields: Readonly<Record<string, unknown>> & { readonly tool_input?: Record<string, unknown> }
  /** Without it, nothing can stop the hooks but their timeout. */
  readonly signal?: AbortSignal
  /** Nothing waits for these hooks, so they decide nothing. */
  readonly background?: boolean
}

export interface Verdict {
  readonly decision: (typeof STRICTEST_FIRST)[number] | undefined
  readonly reason: string
  readonly contexts: readonly UserMessage[]
  readonly updatedInput?: Record<string, unknown> | undefined
}

export function hookMessage(point: Point, text: string): UserMessage {
  return noticeMessage(
    'hooks',
    phrase('{0} hook: {1}', point, text.slice(0, 120).split('\n', 1).join('').toWellFormed()),
    `<hook event="${point}">\n${text}\n</hook>`,
  )
}

export class Runner {
  private readonly ctx: Context
  private readonly transcripts: Transcripts
  private readonly files = new WeakMap<Agent, readonly HookFile[]>()
  private readonly told = new Set<string>()
  private readonly background = new Set<Promise<unknown>>()
  private readonly life = new AbortController()

  constructor(ctx: Context) {
    this.ctx = ctx
    this.transcripts = new Transcripts(ctx)
    ctx.effect(() => async () => {
      await within(BACKGROUND_GRACE_MS, this.drain())
      this.life.abort()
    })
  }

  /** These are the agent's hooks until its next turn. */
  async load(agent: Agent, found: readonly ConfigFile[], signal: AbortSignal): Promise<void> {
    const files: HookFile[] = []
    for (const file of readHookFiles(found)) {
      for (const problem of file.problems) this.tellOnce(agent, problem)
      if (await this.isAccepted(file, signal)) files.push(file)
    }
    this.files.set(agent, files)
  }

  has(agent: Agent, point: Point): boolean {
    return this.files.get(agent)?.some(file => file.hooks.some(hook => hook.point === point)) ?? false
  }

  tell(agent: Agent, text: string): void {
    this.ctx.logger.warn('%s', text)
    this.ctx.emit('hooks/notice', { agent, text })
  }

  /** The log keeps the reason, so that a front end can show it beside the message. */
  blockPrompt({ session }: Agent, { id }: UserMessage, reason: string): void {
    session.append('reins/prompt-blocked', { messageId: id, reason })
    this.ctx.logger.warn('A hook blocked your message. %s', reason)
  }

  async run(event: HookEvent): Promise<Verdict> {
    const answers = await Promise.all((await this.hooksFor(event)).map(hook => this.runOne(hook, event)))
    const decision = STRICTEST_FIRST.find(kind => answers.some(answer => answer.decision === kind))
    const reasons = answers.filter(answer => answer.decision === decision).flatMap(({ reason }) => reason ?? [])
    return {
      decision,
      reason: reasons.join('\n') || translatable('It gave no reason.'),
      contexts: answers.flatMap(({ context }) => (context ? hookMessage(event.point, context) : [])),
      updatedInput: answers.findLast(answer => answer.updatedInput)?.updatedInput,
    }
  }

  /** Runs the hooks in the background. */
  start(event: HookEvent): void {
    this.keep(this.run({ ...event, background: true }))
  }

  /** The same command runs once, however many files or groups name it. */
  private async hooksFor({ agent, point, names, fields, signal = this.life.signal }: HookEvent): Promise<Hook[]> {
    const applies = (hook: Hook): boolean => {
      if (hook.point !== point || names?.some(hook.matches) === false) return false
      if (!hook.if) return true
      if (!names || !fields.tool_input) return false
      return meetsRule(hook.if, names, fields.tool_input, this.projectOf(agent, hook))
    }
    const hooks = new Map<string, Hook>()
    for (const loaded of this.files.get(agent) ?? []) {
      if (!loaded.hooks.some(applies)) continue
      // A sandboxed command may have rewritten a script since the turn began, and the hook would run it unconfined.
      const file = loaded.project === undefined ? loaded : readHookFile({ path: loaded.path, project: loaded.project })
      if (file.declaration?.content !== loaded.declaration?.content && !(await this.isAccepted(file, signal))) continue
      for (const hook of file.hooks.filter(applies)) hooks.set(JSON.stringify([hook.command, hook.args]), hook)
    }
    return [...hooks.values()]
  }

  private async isAccepted({ declaration }: HookFile, signal: AbortSignal): Promise<boolean> {
    if (!declaration) return true
    return untilAborted(this.ctx.trust.request(declaration), signal).catch((error: unknown) => {
      if (!signal.aborted) throw error
      return false
    })
  }

  private async runOne(hook: Hook, event: HookEvent): Promise<Answer> {
    const { agent, point } = event
    const { session } = agent
    const background = event.background ?? hook.async
    const signal = (background ? undefined : event.signal) ?? this.life.signal
    const redaction = this.ctx.get('redaction')
    await redaction?.prepare(agent)
    const redact = (text: string): string => redaction?.redact(text) ?? text
    const { turn } = session.position
    // The format has a place for these events only within a turn.
    const inTurn = (): boolean =>
      session.position.turnOpen && session.position.turn === turn && agent.status === 'running'
    const ids = { turn, point, handlerId: newId() }
    const startedAt = Date.now()
    const logged = inTurn()
    if (logged)
      session.append('hook/invoked', defined({ ...ids, dialect: 'claude-code', matcher: hook.matcher || undefined }))

    const project = this.projectOf(agent, hook)
    const done = runCommand(this.ctx, hook, { input: this.inputOf(event), project, signal }).then(exit => {
      const answer = answerOf(point, exit, redact)
      if (answer.message) this.tell(agent, answer.message)
      if (answer.decision === 'error' && !signal.aborted)
        this.tellOnce(
          agent,
          `A ${point} hook of ${hook.file.path} failed, and was passed over. ${answer.reason?.slice(0, STDERR_CHARS)}`,
        )
      return { exit, answer }
    })
    if (background) this.keep(done)
    const { exit, answer } = background ? { exit: undefined, answer: { decision: 'pass' } as const } : await done
    const stderr = exit?.stderr.trim() ?? ''
    const stderrSummary = head(redact(stderr), STDERR_CHARS) || undefined
    const decision = background ? 'background' : answer.decision
    const durationMs = Math.max(0, Date.now() - startedAt)
    const result = defined({ ...ids, decision, exitCode: exit?.code ?? undefined, stderrSummary, durationMs })
    if (logged && inTurn()) session.append('hook/result', result)
    return answer
  }

  private async drain(): Promise<void> {
    while (this.background.size) await Promise.all(this.background)
  }

  private keep(work: Promise<unknown>): void {
    const kept: Promise<unknown> = work
      .catch((error: unknown) => {
        this.ctx.logger.error(error)
      })
      .finally(() => this.background.delete(kept))
    this.background.add(kept)
  }

  private projectOf({ session }: Agent, hook: Hook): string {
    return hook.file.project ?? session.header.cwd ?? userHome(this.ctx.app)
  }

  private inputOf({ agent, point, fields }: HookEvent): object {
    const { ctx } = this
    const { session } = agent
    const { header } = session
    const parent = header.origin && header.parentSession ? ctx.get('sessions')?.get(header.parentSession) : undefined
    return {
      session_id: header.origin ? header.parentSession : session.id,
      transcript_path: this.transcriptOf(agent, parent ?? session),
      cwd: header.cwd ?? userHome(ctx.app),
      permission_mode: permissionModeOf(ctx, session),
      hook_event_name: point,
      ...(header.origin && {
        agent_id: session.id,
        agent_type: agentTypeOf(agent),
        agent_transcript_path: this.transcriptOf(agent, session),
      }),
      ...fields,
    }
  }

  /** A guard must still run when the disk is full. */
  private transcriptOf(agent: Agent, session: Session): string {
    try {
      return this.transcripts.update(session)
    } catch (error) {
      this.tellOnce(agent, `Hooks get no transcript. ${messageOf(error)}`)
      return ''
    }
  }

  private tellOnce(agent: Agent, text: string): void {
    if (!this.told.has(text)) this.tell(agent, text)
    this.told.add(text)
  }
}

function permissionModeOf(ctx: Context, session: Session): string {
  if (ctx.get('planMode')?.isActive(session)) return 'plan'
  return ctx.get('permissionPresets')?.get(session) === 'danger-full-access' ? 'bypassPermissions' : 'default'
}

export function agentTypeOf({ session }: Agent): string {
  const { agentPreset = 'standard' } = session.header
  if (agentPreset === 'standard') return 'general-purpose'
  return agentPreset === 'explore' ? 'Explore' : agentPreset
}
