/** Finds the card of a call in a log. */
import type { ToolDefinition } from '../agent/tools/service.ts'
import { Card, DiffBody } from '../base/card.ts'
import { isRecord } from '../base/json.ts'

export type FindTool = (name: string) => Pick<ToolDefinition, 'presentCall'> | undefined

/** The logged card. A call that has none, since it still runs or its log is older, gets its tool's, or else a plain one. */
export function cardOf(findTool: FindTool, name: string, args: unknown, meta?: unknown): Card {
  const logged = isRecord(meta) ? meta : {}
  const card = Card.safeParse(logged.card).data ?? declared(findTool(name), args) ?? plain(name, args)
  if (card.body || !logged.diffs) return card
  // This is where dsh puts a change to files, and looks for one.
  return { ...card, body: DiffBody.safeParse({ ...logged, type: 'diff' }).data }
}

/** The arguments may be unfinished or invalid, which `presentCall` need not expect. */
function declared(tool: ReturnType<FindTool>, args: unknown): Card | undefined {
  try {
    return Card.safeParse(tool?.presentCall?.(args)).data
  } catch {
    return undefined
  }
}

function plain(name: string, args: unknown): Card {
  const values = isRecord(args) ? Object.values(args) : [args]
  return { title: name, detail: values.find(value => typeof value === 'string') }
}
