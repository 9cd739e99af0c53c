/** Marks the prompts whose images the latest request went without. */
import type {} from '../../llm/service.ts'
import type { Rule } from './item-list.ts'

export const leftOutRule: Rule = list => {
  let marked = new Map<string, string>()
  return event => {
    if (event.type !== 'reins/left-out') return
    const reasons = new Map(event.data.images.map(({ message, reason }) => [message, reason]))
    for (const id of new Set([...marked.keys(), ...reasons.keys()])) {
      const imageLeftOut = reasons.get(id) ?? null
      if (imageLeftOut !== marked.get(id)) list.update('prompt', `prompt:${id}`, { imageLeftOut })
    }
    marked = reasons
  }
}
