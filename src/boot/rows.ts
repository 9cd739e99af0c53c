/** Composes the rows of a profile from its layers of patches. */
import { dirname, resolve } from 'node:path'
import type { Plugin } from '@deepseek-ai/cordis'
import { isName, isRecord } from '../base/json.ts'
import { ConfigError, type FileLocation } from './service.ts'

export interface Row {
  readonly id: string
  /** A group needs none. */
  readonly name?: string
  /** For a group, its rows. */
  readonly config?: unknown
  readonly disabled?: boolean
  readonly inject?: readonly string[]
  readonly group?: boolean
  /** Services of which the row has a copy of its own (`true`), or one that it shares with the rows that give the same label. */
  readonly isolate?: Readonly<Record<string, true | string>>
}
/** An `id` beside `insert` names the group that takes the rows. */
export type Patch = { readonly insert: readonly Row[]; readonly id?: string } | Row

export interface Layer {
  readonly source: string
  readonly patches: readonly Patch[]
  /** The file that it was read from, and the line on which each of its patches and rows starts. */
  readonly file?: { readonly path: string; readonly lines: WeakMap<object, number> }
}

export interface Bundle {
  readonly layer: Layer
  /** By row name. The name `reins/a/b` is the module `src/a/b.ts`. A row that ships disabled is loaded only when enabled. */
  readonly plugins: Readonly<Record<string, () => Plugin | Promise<Plugin>>>
}

export interface Source {
  readonly label: string
  readonly location?: FileLocation
}

export interface ComposedRow {
  readonly row: Row
  /** The layers behind the row, first the one that inserted it. */
  readonly sources: readonly Source[]
  /** The id of the group that holds it. */
  readonly parent: string | undefined
}

type Warn = (message: string) => void

/** Later layers win. Each key of an override replaces the row's key whole. A group comes before its rows. */
export function composeRows(layers: readonly Layer[], warn: Warn): ComposedRow[] {
  const composition = new Composition(warn)
  for (const layer of layers) for (const patch of layer.patches) composition.apply(layer, patch)
  return [...composition.rows.values()]
}

export function describeSources(sources: readonly Source[]): string {
  return sources.map(({ label }) => label).join(' → ')
}

export function rowError({ row, sources }: Pick<ComposedRow, 'row' | 'sources'>, problem: string): ConfigError {
  return new ConfigError(
    `The row "${row.id}" (${describeSources(sources)}) ${problem}`,
    sources.findLast(({ location }) => location)?.location,
  )
}

export const isRelative = (name: string): boolean => /^\.\.?(?:[/\\]|$)/.test(name)

class Composition {
  readonly rows = new Map<string, ComposedRow>()
  private readonly warn: Warn

  constructor(warn: Warn) {
    this.warn = warn
  }

  apply(layer: Layer, patch: Patch): void {
    if (!('insert' in patch)) this.override(layer, patch)
    else if (patch.id === undefined || this.rows.get(patch.id)?.row.group)
      for (const row of patch.insert) this.insert(layer, row, patch.id)
    else this.warn(`${sourceOf(layer, patch).label}: there is no group "${patch.id}" to insert into.`)
  }

  /** A row that is inserted again under its own name is replaced, so that a dump can be loaded over the profile it came from. */
  private insert(layer: Layer, given: Row, parent: string | undefined): void {
    const row = anchored(layer, given)
    const source = sourceOf(layer, given)
    const old = this.rows.get(given.id)
    if (old && (old.row.name !== row.name || old.parent !== parent))
      this.warn(`${source.label}: a row with the id "${row.id}" already exists, so this one is skipped.`)
    else this.put(layer, { row, sources: [...(old?.sources ?? []), source], parent }, true)
  }

  private override(layer: Layer, given: Row): void {
    const patch = anchored(layer, given)
    const source = sourceOf(layer, given)
    const old = this.rows.get(given.id)
    if (!old)
      this.warn(`${source.label}: there is no row "${patch.id}" to change. To add a row, put it under "insert".`)
    else if (patch.name !== undefined && patch.name !== old.row.name)
      this.warn(
        `${source.label}: the row "${patch.id}" is ${old.row.name ?? 'a group'}, not ${patch.name}, so it is left as it is.`,
      )
    else
      this.put(
        layer,
        { ...old, row: { ...old.row, ...patch }, sources: [...old.sources, source] },
        'config' in patch || patch.group === false,
      )
  }

  private put(layer: Layer, composed: ComposedRow, hasNewConfig: boolean): void {
    const { id, group, config } = composed.row
    const existed = this.rows.has(id)
    this.rows.set(id, composed)
    if (!hasNewConfig) return
    if (existed) this.empty(id)
    if (!group) return
    const members = config ?? []
    if (!isRowList(members))
      throw rowError(composed, 'is a group, so its config must be a list of rows, each with an id and a name.')
    for (const member of members) this.insert(layer, member, id)
  }

  private empty(group: string): void {
    for (const [id, { parent }] of this.rows) {
      if (parent !== group) continue
      this.rows.delete(id)
      this.empty(id)
    }
  }
}

function isRowList(value: unknown): value is Row[] {
  return (
    Array.isArray(value) &&
    value.every(row => isRecord(row) && isName(row.id) && (isName(row.name) || row.group === true))
  )
}

/** A name that is a path counts from its patch file. */
function anchored({ file }: Layer, row: Row): Row {
  return file && row.name && isRelative(row.name) ? { ...row, name: resolve(dirname(file.path), row.name) } : row
}

function sourceOf({ source, file }: Layer, item: object): Source {
  const line = file?.lines.get(item)
  return file && line ? { label: `${source}:${line}`, location: { file: file.path, line } } : { label: source }
}
