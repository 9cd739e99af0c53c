/** The list of items, which remembers what changed since it was last asked. */
import type { SessionEvent } from '../../session/events.ts'
import type { Session } from '../../session/session.ts'
import { OUTPUT_CHARS, withAppended, type Item, type ItemKind, type ItemKinds } from './items.ts'

/** Makes the step that turns one session's events into items. It sees every event but chunks, once and in order. */
export type Rule = (list: ItemList, session: Session) => (event: SessionEvent) => void

export class ItemList {
  readonly items: Item[] = []
  private readonly keys = new Map<string, number>()
  /** By index: the text that was appended, or undefined if the whole item changed. */
  private dirty = new Map<number, string | undefined>()

  /** Adds an item at the end, or replaces the one at `at`. `key` is how later events find it. */
  put(item: Item, key?: string, at: number = this.items.length): number {
    this.items[at] = item
    this.dirty.set(at, undefined)
    if (key) this.keys.set(key, at)
    return at
  }

  indexOf(key: string): number | undefined {
    return this.keys.get(key)
  }

  get<K extends ItemKind>(kind: K, key: string): Item<K> | undefined {
    const item = this.items[this.keys.get(key) ?? -1]
    return item?.kind === kind ? (item as Item<K>) : undefined
  }

  /** Does nothing if there is no such item. */
  update<K extends ItemKind>(kind: K, key: string, fields: Partial<ItemKinds[K]> & { seq?: number }): void {
    const item = this.get(kind, key)
    if (item) this.put({ ...item, ...fields } as Item, undefined, this.keys.get(key))
  }

  drop(at: number): void {
    this.put({ kind: 'gone', seq: this.items[at]?.seq ?? 0 }, undefined, at)
  }

  append(at: number, text: string): void {
    const item = this.items[at]
    if (!item) return
    this.items[at] = withAppended(item, text)
    const sofar = this.dirty.has(at) ? this.dirty.get(at) : ''
    if (sofar !== undefined)
      this.dirty.set(at, item.kind === 'tool' && sofar.length + text.length > OUTPUT_CHARS ? undefined : sofar + text)
  }

  takeDirty(): ReadonlyMap<number, string | undefined> {
    const { dirty } = this
    this.dirty = new Map()
    return dirty
  }
}
