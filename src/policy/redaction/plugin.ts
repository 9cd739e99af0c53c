/** The provider of `ctx.redaction`, and the points at which it applies. Its rules load with the first outside text. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import type { ToolExecution, ToolResult } from '../../agent/tools/service.ts'
import { lazy } from '../../base/lazy.ts'
import { attachmentLabel } from '../../context/mentions/service.ts'
import type {} from '../../integrations/telemetry/service.ts'
import { textOf, toBlocks, type UserMessage } from '../../session/messages.ts'
import type { Redactor } from './redactor.ts'
import { placeholdersIn, type Redaction } from './service.ts'

export const name = 'redaction'
export const inject = ['app', 'fs']

const NOTE =
  '\n[Secrets are shown as [redacted:…]. To keep one in an edit of the file that holds it, copy its placeholder. It works nowhere else.]'
/** The events that carry text from outside, besides messages. The model's own words and the record of file changes stay exact. */
const REDACTED_EVENTS = new Set([
  'tool/result',
  'tool/code-dispatch',
  'reins/tool-output',
  'hook/result',
  'reins/prompt-blocked',
  'command/done',
  'approval/asked',
  'llm/retry',
  'reins/limits',
  'turn/end',
])

export function apply(ctx: Context): void {
  let redactor: Redactor | undefined
  const sources = lazy(async () => {
    const loaded = new (await import('./sources.ts')).Sources(ctx)
    redactor = loaded.redactor
    return loaded
  })

  const redaction: Redaction = {
    async prepare(agent) {
      const loaded = await sources.get()
      await loaded.readNearby(agent.session.header.cwd)
      return loaded.redactor
    },
    addSettings: async settings => (await sources.get()).addSettings(settings),
    redact: text => redactor?.redact(text) ?? text,
    keepSecrets: edit => ({
      ...edit,
      plan: (...files) => (redactor ? redactor.plan(edit, files) : edit.plan(...files)),
    }),
  }
  ctx.provide('redaction', redaction)

  ctx.on('credentials/changed', () => void sources.loaded?.then(loaded => loaded.readKeys()))

  ctx.on('session-telemetry/record', (_record, next) => {
    const record = next()
    return record?.channel === 'ops' && redactor ? redactor.redactJson(record) : record
  })

  ctx.on('agent/setup', ({ agent }) => {
    agent.session.filter = (type, data) => (redactor ? redactEvent(redactor, type, data) : data)
  })

  ctx.on(
    'agent/pre-step',
    async ({ agent }, next) => {
      const decision = await next()
      // A run in the terminal that sends only its task and Reins' own words starts without the rules.
      const isNeeded = (message: UserMessage): boolean => ctx.app.profile !== 'headless' || hasOutsideText(message)
      if (decision.kind === 'enter' && decision.messages.some(isNeeded)) await redaction.prepare(agent)
      return decision
    },
    { prepend: true },
  )

  // A page of a file may hold only part of a secret, or lack the line that shows it to be one.
  const wholeFiles = new WeakMap<Agent, string[]>()
  ctx.on('fs/observed', (agent, _path, _version, text) => {
    if (text) wholeFiles.set(agent, [...(wholeFiles.get(agent) ?? []), text])
  })

  ctx.on(
    'tools/pre-execute',
    async (exec, next) => {
      await (await sources.get()).readAll(exec.agent.session.header.cwd, false)
      const reason = misplacedPlaceholder(exec)
      return reason ? { kind: 'deny', reason } : next()
    },
    { prepend: true },
  )

  // Before hooks, scripts and spill files get the result, and before it is cut.
  ctx.on(
    'tools/execute',
    async (exec, next) => {
      const result = await next()
      const loaded = await sources.get()
      if (exec.access.some(({ kind }) => kind !== 'read')) await loaded.readAll(exec.agent.session.header.cwd, true)
      const shown = textOf(result.content)
      for (const text of wholeFiles.get(exec.agent) ?? []) if (!showsWhole(shown, text)) loaded.redactor.learn(text)
      wholeFiles.delete(exec.agent)
      return redactResult(loaded.redactor, exec, result)
    },
    { prepend: true },
  )
}

function showsWhole(page: string, file: string): boolean {
  return page.startsWith('1\t') && page.length > file.length && !/\[\d+ (?:lines in all|characters)/.test(page)
}

function hasOutsideText({ source, content }: UserMessage): boolean {
  if (source.kind === 'user') return content.some(block => attachmentLabel(block) !== undefined)
  return !('form' in source) || (source.form !== 'snapshot' && source.form !== 'catalog')
}

function misplacedPlaceholder({ access, arguments: args }: ToolExecution): string | undefined {
  if (access.every(({ kind }) => kind === 'read' || kind === 'write')) return undefined
  const [placeholder] = placeholdersIn(JSON.stringify(args))
  if (!placeholder) return undefined
  return `${placeholder} only stands for a secret, and would be used as it is, so nothing ran. To change the file that holds the secret, use edit or write, which keep the real value. A program can read the value from that file or variable itself.`
}

function redactResult(redactor: Redactor, exec: ToolExecution, result: ToolResult): ToolResult {
  const content = redactor.redactJson(result.content)
  const meta = redactor.redactJson(result.meta)
  // A script gets the text alone, since it may write that back.
  const note = !exec.parent && placeholdersIn(textOf(content)).length ? toBlocks(NOTE) : []
  return { ...result, content: [...content, ...note], ...(meta !== undefined && { meta }) }
}

function redactEvent(redactor: Redactor, type: string, data: unknown): unknown {
  if (type === 'user/message') return redactMessage(redactor, data as UserMessage)
  if (type !== 'agent/inbox/spliced') return REDACTED_EVENTS.has(type) ? redactor.redactJson(data) : data
  const splice = data as { inserted: readonly UserMessage[] }
  return { ...splice, inserted: splice.inserted.map(message => redactMessage(redactor, message)) }
}

/** What the user types is theirs to send. What they attach, they may not have read. */
function redactMessage(redactor: Redactor, message: UserMessage): UserMessage {
  if (message.source.kind !== 'user') return redactor.redactJson(message)
  const content = message.content.map(block =>
    attachmentLabel(block) === undefined ? block : redactor.redactJson(block),
  )
  return { ...message, content }
}
