/** The surface: the ordered messages that make up the model's history, and the cached messages derived from it. */
import { messageOfEvent, type SurfaceEvent } from './events.ts'
import { jsonEqual } from '../base/json.ts'
import type { Message } from './messages.ts'
import { invalidEvent } from './validate.ts'

export class Surface {
  readonly nodes: SurfaceEvent[] = []
  /** Counts replacements, so that a reader can tell whether the surface has only grown since it last looked. */
  generation = 0
  private messages: Message[] = []
  private projected = 0

  /** Checks the event against the surface and returns the step that puts it there. */
  plan(event: SurfaceEvent): () => void {
    if (event.surfaceOp === 'append')
      return () => {
        this.nodes.push(event)
      }
    const { start, end } = event.surfaceOp
    const from = this.nodes.findIndex(node => node.seq === start)
    const to = start === end ? from : this.nodes.findIndex(node => node.seq === end)
    if (from < 0 || to < from)
      throw invalidEvent(event.type, event.seq, `${start}..${end} is not a span of the surface`)
    const breach = checkReplacement(event, this.nodes.slice(from, to + 1))
    if (breach) throw invalidEvent(event.type, event.seq, breach)
    return () => {
      this.nodes.splice(from, to - from + 1, event)
      this.generation++
      this.messages = []
      this.projected = 0
    }
  }

  derive(): Message[] {
    for (; this.projected < this.nodes.length; this.projected++) {
      const message = messageOfEvent(this.nodes[this.projected] as SurfaceEvent)
      if (message) this.messages.push(message)
    }
    return this.messages.slice()
  }
}

function checkReplacement(event: SurfaceEvent, span: SurfaceEvent[]): string | undefined {
  const cited = new Set(event.sourceEventSeqs)
  if (!span.every(node => cited.has(node.seq))) return 'sourceEventSeqs must name every event that it replaces'
  if (event.type !== 'tool/result') return undefined
  const [old] = span
  if (span.length !== 1 || old?.type !== 'tool/result') return 'a tool result can only replace one tool result'
  const withoutContent = ({ data }: typeof event): unknown => ({
    ...data,
    message: { ...data.message, content: { ...data.message.content[0], content: [] } },
  })
  return jsonEqual(withoutContent(event), withoutContent(old))
    ? undefined
    : "a replacing tool result may only change the result's content"
}
