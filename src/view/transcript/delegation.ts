/** What goes on inside a call: the subagents that it started, and the calls that its script made. */
import type {} from '../../orchestration/subagents/service.ts'
import { isRecord } from '../../base/json.ts'
import type { InnerWork } from './items.ts'
import type { Rule } from './item-list.ts'

const GIST_CHARS = 120
const ENDS: Record<string, InnerWork['end']> = { completed: 'done', aborted: 'stopped' }

/** A call in a few words: its tool and its first argument that is text. */
export function gistOf(name: string, args: unknown): string {
  const subject = isRecord(args) ? Object.values(args).find(value => typeof value === 'string') : undefined
  return `${name} ${subject?.slice(0, GIST_CHARS) ?? ''}`.trim()
}

export const delegationRule: Rule = list => {
  const homes = new Map<string, string>()
  const change = (id: string, fields: Partial<InnerWork>): void => {
    const key = homes.get(id) ?? ''
    list.update('tool', key, {
      inner: list.get('tool', key)?.inner?.map(work => (work.id === id ? { ...work, ...fields } : work)) ?? [],
    })
  }
  const begin = (callId: string, work: InnerWork): void => {
    // A child that is given more to do stays on the card that started it.
    if (homes.has(work.id)) return change(work.id, { end: 'open' })
    const key = `call:${callId}`
    homes.set(work.id, key)
    list.update('tool', key, { inner: [...(list.get('tool', key)?.inner ?? []), work] })
  }
  return ({ type, data }) => {
    if (type === 'reins/subagent-started')
      begin(data.callId, { id: data.childId, isChild: true, label: data.label, end: 'open' })
    else if (type === 'reins/subagent-settled') change(data.childId, { end: ENDS[data.stop] ?? 'failed' })
    else if (type === 'tool-workflow/agent-start' && data.phase) change(data.childId, { phase: data.phase })
    else if (type === 'tool/code-dispatch-start')
      begin(data.rootCallId, {
        id: data.subCallId,
        isChild: false,
        label: gistOf(data.name, data.arguments),
        end: 'open',
      })
    else if (type === 'tool/code-dispatch') change(data.subCallId, { end: data.isError ? 'failed' : 'done' })
  }
}
