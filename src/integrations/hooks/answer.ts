/** What a hook's exit code and output mean. */
import { isName, isRecord, parseJson } from '../../base/json.ts'
import { clipped } from '../../base/text.ts'
import type { Point } from './config.ts'

const TEXT_CHARS = 10_000
/** Elsewhere, output that is not JSON is ignored. */
const TEXT_IS_CONTEXT: readonly Point[] = ['SessionStart', 'UserPromptSubmit']

/** `code` is null if it was ended or never started, and `stderr` then says why. */
export interface Exit {
  readonly code: number | null
  readonly stdout: string
  readonly stderr: string
}

export interface Answer {
  /** `allow` is only noted: what needs approval still needs it. */
  readonly decision: 'pass' | 'allow' | 'ask' | 'block' | 'stop' | 'error'
  readonly reason?: string | undefined
  /** For the model. */
  readonly context?: string | undefined
  /** For the user. */
  readonly message?: string | undefined
  readonly updatedInput?: Record<string, unknown> | undefined
}

const DECISIONS = new Map<unknown, Answer['decision']>([
  ['allow', 'allow'],
  ['approve', 'allow'],
  ['ask', 'ask'],
  ['deny', 'block'],
  ['block', 'block'],
])

/** What the hook says is redacted before it is cut. The arguments that it gives a tool stay exact. */
export function answerOf(point: Point, { code, stdout, stderr }: Exit, redact: (text: string) => string): Answer {
  const text = (value: unknown): string | undefined => {
    if (!isName(value) || !value.trim()) return undefined
    const said = redact(value.trim().toWellFormed())
    return clipped(said, TEXT_CHARS, `\n[Cut: a hook may say ${TEXT_CHARS} characters.]`)
  }
  const json = code === null ? undefined : parseJson(stdout.trim())
  if (!isRecord(json)) {
    if (code === 2) return { decision: 'block', reason: text(stderr) }
    if (code !== 0) return { decision: 'error', reason: text(stderr) ?? `It exited with ${code}.` }
    if (TEXT_IS_CONTEXT.includes(point)) return { decision: 'pass', context: text(stdout) }
    return /"(?:permissionDecision|decision)"/.test(stdout)
      ? { decision: 'error', reason: 'Its output holds a decision, but is not one JSON object.' }
      : { decision: 'pass' }
  }
  const specific = isRecord(json.hookSpecificOutput) ? json.hookSpecificOutput : {}
  const permission = isRecord(specific.decision) ? specific.decision : {}
  const reason = text(specific.permissionDecisionReason) ?? text(permission.message) ?? text(json.reason)
  const said = { context: text(specific.additionalContext), message: text(json.systemMessage) }
  if (json.continue === false || permission.interrupt === true)
    return { ...said, decision: 'stop', reason: text(json.stopReason) ?? reason }
  if (code === 2) return { ...said, decision: 'block', reason: reason ?? text(stderr) }
  const decision = DECISIONS.get(specific.permissionDecision ?? permission.behavior ?? json.decision) ?? 'pass'
  return {
    ...said,
    decision,
    reason,
    updatedInput: isRecord(specific.updatedInput) ? specific.updatedInput : undefined,
  }
}
