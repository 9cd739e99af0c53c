/** The headless front end: one task in one stored session, with the answer on stdout. */
import { isatty } from 'node:tty'
import type { Context } from '@deepseek-ai/cordis'
import { describeCommands } from '../../agent/commands/service.ts'
import * as askUserTool from '../../agent/questions/tool.ts'
import type { Agent, AgentHandle } from '../../agent/service.ts'
import { spell } from '../../base/phrase.ts'
import { clipped } from '../../base/text.ts'
import { STOP_SIGNALS } from '../../boot/service.ts'
import { routeAsks } from '../../client/asks.ts'
import { Conversation } from '../../client/conversation.ts'
import { addUsage, describeUsage, usageOf } from '../../context/usage/service.ts'
import type {} from '../../orchestration/jobs/service.ts'
import type {} from '../../orchestration/worktrees/service.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'
import { textOf, toBlocks, toolCallsOf } from '../../session/messages.ts'
import { describeEnd } from '../../view/narration.ts'
import { expandEntry } from '../../session/entries.ts'
import type { Session } from '../../session/session.ts'
import { print, printable, printJson } from '../print.ts'
import { showProgress } from './progress.ts'
import { readTask, type HeadlessTask } from './task.ts'

export const name = 'headless'
export const inject = ['app', 'cmdlineArgs', 'agents', 'sessions', 'userQuestions', 'commands']

const PAUSED_CHARS = 80

export function apply(ctx: Context): void {
  ctx.provide('frontEnd', { description: 'a terminal, for one task', oneShot: true, run: () => run(ctx) })
  if (!isatty(0) || !isatty(2)) return
  ctx.plugin(askUserTool)
  routeAsks(ctx, {
    approve: async request => (await import('./terminal.ts')).askApproval(request),
    answer: async request => (await import('./terminal.ts')).askQuestions(request),
  })
  ctx.on('trust/request', async declaration => (await import('./terminal.ts')).askTrust(declaration))
}

async function run(ctx: Context): Promise<number> {
  const task = await readTask(ctx.cmdlineArgs)
  const { agent } = await openAgent(ctx, task)
  const { session } = agent
  const conversation = new Conversation(ctx, agent.id)
  const usedBefore = usageOf(session).total
  if (task.json) printEvents(ctx, agent)
  else showProgress(ctx, agent)
  const signal = stopSignal()
  // A reader that leaves early, such as `head` or a closed terminal, must not cost the session its last events.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined)

  // Held to the end, because a title may still come after the answer.
  ctx.on('app/shutdown', await ctx.sessions.hold(session))
  await conversation.applyFlags(task)
  signal.throwIfAborted()
  // As a command it would leave a stored session behind.
  if (task.text === '/help') {
    print(spell(describeCommands(await conversation.commands())))
    return 0
  }
  // The first request needs it, and it takes 2 ms to load, in which the disk syncs the prompt.
  setImmediate(() => process.getBuiltinModule('node:http'))
  const { command, start, reason, error } = await conversation.run(toBlocks(task.text), { typed: task.typed, signal })

  // The answer is printed even if it cannot be saved.
  const answer = answerSince(session, start)
  await ctx.sessions
    .flush(session)
    .finally(() => {
      if (task.json) return
      if (command?.kind === 'success' && command.text) process.stdout.write(`${command.text}\n`)
      if (answer) process.stdout.write(`${isatty(1) ? printable(answer) : answer}\n`)
    })
    .catch(async (failure: unknown) => (await import('../unsaved.ts')).waitToSave(ctx.sessions, failure))
  reportRunningJobs(ctx, agent)
  reportPaused(conversation)
  if (command?.kind === 'error') throw new ReinsError('COMMAND_FAILED', command.text ?? 'The command failed.')
  if (command && !reason && !error) return 0

  const used = addUsage(usageOf(session).total, usedBefore, -1)
  if (used.requests && !task.json) process.stderr.write(`${spell(describeUsage(used))}\n`)
  const problem = reason ? describeEnd(reason) : messageOf(error ?? 'The turn did not run.')
  if (!problem) return 0
  process.stderr.write(
    `reins: ${printable(problem)}\nThe session is saved. Continue it with: reins --resume ${session.id} "go on"\n`,
  )
  return 1
}

/** The answer may well say that a server is running. */
function reportRunningJobs(ctx: Context, agent: Agent): void {
  for (const { id, label, state } of ctx.get('jobs')?.list(agent) ?? []) {
    if (state === 'running') process.stderr.write(`Job ${id} is stopped, since this run ends: ${printable(label)}\n`)
  }
}

function reportPaused(conversation: Conversation): void {
  for (const message of conversation.paused) {
    const text = printable(clipped(textOf(message.content), PAUSED_CHARS))
    process.stderr.write(`A queued message stays paused until you run it in the panel: ${text}\n`)
  }
}

function stopSignal(): AbortSignal {
  const stopped = new AbortController()
  for (const signal of STOP_SIGNALS)
    process.once(signal, () => {
      stopped.abort(new ReinsError('ABORTED', 'Stopped before the task began.'))
    })
  return stopped.signal
}

/** What the model said on its way to a call is progress. It stands for the answer only if the turn then completed. */
function answerSince(session: Session, start: number): string | undefined {
  const completed = session.last('turn/end')?.data.reason.kind === 'completed'
  return session
    .ofType('assistant/message')
    .filter(({ seq, data }) => seq >= start && (completed || !toolCallsOf(data.message.content).length))
    .map(({ data }) => textOf(data.message.content))
    .findLast(text => text.trim())
}

async function openAgent(ctx: Context, { latest, resume, worktree }: HeadlessTask): Promise<AgentHandle> {
  const [cwd = '.'] = ctx.app.roots()
  if (worktree) return ctx.agents.create({ meta: { cwd: await enterWorktree(ctx, cwd) } })
  if (resume) return ctx.agents.resume({ sessionId: resume })
  if (!latest) return ctx.agents.create({ meta: { cwd } })
  const newest = await ctx.get('sessionPersistence')?.latest(cwd)
  if (!newest)
    throw new ReinsError(
      'SESSION_NOT_FOUND',
      'This folder has no session to continue. Leave out --continue to start one.',
    )
  return ctx.agents.resume({ sessionId: newest.header.id })
}

async function enterWorktree(ctx: Context, cwd: string): Promise<string> {
  const worktree = await ctx.get('worktrees')?.create(cwd)
  if (!worktree) throw new ReinsError('USAGE', '--worktree needs the worktrees row, which is disabled.')
  process.stderr.write(
    `Working in ${worktree.path}. Bring the result here with: reins worktrees apply ${worktree.name}\n`,
  )
  if (worktree.setupProblem) ctx.logger.warn('%s', worktree.setupProblem)
  return worktree.cwd
}

function printEvents(ctx: Context, { session }: Agent): void {
  printJson([{ type: 'session', ...session.header }, ...session.entriesFrom(session.firstLiveSeq).flatMap(expandEntry)])
  ctx.on('session/entries', (source, entries) => {
    if (source === session) printJson(entries.flatMap(expandEntry))
  })
}
