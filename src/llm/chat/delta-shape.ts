/** The events of a long reply differ only in one string. Once that is seen, the string is cut out instead of parsing each event. */
import { parseJson } from '../../base/json.ts'

/** Longer slices would keep the whole network read alive, so those are copied by the parser. */
const PLAIN_AND_SHORT = /^[^"\\\p{Cc}]{0,12}$/u
/** Some servers pad or number each event, and then no shape ever fits. */
const MAX_MISSES = 8

export class DeltaShape {
  type: 'text' | 'reasoning' = 'text'
  private before = ''
  private after = ''
  private misses = 0

  /** Undefined if the event has another shape. */
  textOf(data: string): string | undefined {
    const { before, after } = this
    const end = data.length - after.length
    if (!before || end < before.length || data.slice(0, before.length) !== before || data.slice(end) !== after)
      return undefined
    const inner = data.slice(before.length, end)
    this.misses = 0
    return PLAIN_AND_SHORT.test(inner) ? inner : (parseJson(`"${inner}"`) as string | undefined)
  }

  /** `data` must say nothing but `delta`. */
  learn(data: string, delta: Record<string, unknown>): void {
    if (this.misses > MAX_MISSES) return
    const [key, other] = Object.keys(delta).filter(name => name !== 'role' && delta[name])
    if (other || (key !== 'content' && key !== 'reasoning_content') || typeof delta[key] !== 'string') return
    this.misses++
    const label = `"${key}":`
    const value = JSON.stringify(delta[key])
    const at = data.indexOf(label)
    const start = data.indexOf('"', at + label.length)
    if (at < 0 || at !== data.lastIndexOf(label) || !data.startsWith(value, start)) return
    this.type = key === 'content' ? 'text' : 'reasoning'
    this.before = data.slice(0, start + 1)
    this.after = data.slice(start + value.length - 1)
  }
}
