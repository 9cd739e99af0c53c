/** An approval as plain English, for the front ends that have no card for it. */
import { spell } from '../base/phrase.ts'
import type { PendingApproval } from '../policy/approval/service.ts'
import { wordApproval } from '../view/approval.ts'

export interface ApprovalText {
  readonly title: string
  /** What would run, exactly. The changes of an edit are in the request's `prompt.diffs`. */
  readonly subject: readonly string[]
  readonly reasons: readonly string[]
  /** What a lasting answer would allow. Empty if the only scope is `once`. */
  readonly rule: string
}

export function approvalText(request: PendingApproval): ApprovalText {
  const { justification, command } = request.prompt
  const { title, asks, rules, detail } = wordApproval(request)
  const subject: string[] = []
  if (command?.workdir) subject.push(`In ${command.workdir}:`)
  if (command) subject.push(command.text)
  if (detail) subject.push(detail)
  const reasons = asks.map(ask => spell(ask))
  if (justification) reasons.unshift(`The agent says: ${justification.replace(/\s+/g, ' ')}`)
  return { title: spell(title), subject, reasons, rule: rules.map(rule => spell(rule)).join(', ') }
}
