/** Reads and writes patch files. The build uses this too, to turn the shipped bundles into data. */
import { readFileSync, statSync } from 'node:fs'
import { Document, isMap, isSeq, LineCounter, parseDocument, visit, type ScalarTag } from 'yaml'
import type * as z from 'zod/mini'
import { describeIssues } from '../base/errors.ts'
import { isRecord } from '../base/json.ts'
import { EXPRESSION_TAGS } from './expressions.ts'
import { abbreviateHome } from './home.ts'
import { SCHEMAS } from './patch-schema.ts'
import { describeSources, type ComposedRow, type Layer, type Patch, type Row } from './rows.ts'
import { ConfigError, decodeText } from './service.ts'

const customTags = EXPRESSION_TAGS.map((tag): ScalarTag => ({
  tag,
  resolve: text => ({ [tag]: text }),
  identify: value => isRecord(value) && typeof value[tag] === 'string',
  stringify: ({ value }) => JSON.stringify((value as Record<string, string>)[tag]),
}))

export function readPatches(path: string): Layer {
  const { list, file, check, checkRow } = readList(path)
  for (const patch of list) {
    if (isRecord(patch) && 'insert' in patch) for (const row of check(SCHEMAS.insert, patch).insert) checkRow(row)
    else checkRow(patch, SCHEMAS.override)
  }
  return { source: path, patches: list as Patch[], file }
}

/** A plain list of rows, as an agent preset has. */
export function readRows(path: string): Layer {
  const { list, file, checkRow } = readList(path)
  for (const row of list) checkRow(row)
  return { source: path, patches: [{ insert: list as Row[] }], file }
}

interface List {
  readonly list: unknown[]
  readonly file: NonNullable<Layer['file']>
  readonly check: <Schema extends z.ZodMiniType>(schema: Schema, item: unknown) => z.output<Schema>
  readonly checkRow: (item: unknown, schema?: typeof SCHEMAS.row) => void
}

function readList(path: string): List {
  const refuse = (line: number, problem: string): never => {
    throw new ConfigError(`${path}:${line}: ${problem}`, { file: path, line })
  }
  if (statSync(path).isDirectory()) throw new ConfigError(`${path} is not a file.`)
  const lineCounter = new LineCounter()
  const text = decodeText(readFileSync(path), path)
  const document = parseDocument(text, { customTags, lineCounter, prettyErrors: false, merge: true })
  const [problem] = [...document.errors, ...document.warnings]
  if (problem) {
    const { line } = lineCounter.linePos(problem.pos[0])
    let advice = ''
    if (problem.code === 'TAG_RESOLVE_FAILED') advice = ` The tags are ${EXPRESSION_TAGS.join(' and ')}.`
    else if (/^ *\t/.test(text.split('\n')[line - 1] ?? '')) advice = ' Indent with spaces, not tabs.'
    refuse(line, `${problem.message}.${advice}`)
  }
  const list: unknown = document.toJS()
  if (!Array.isArray(list))
    return refuse(1, 'this file must be a list, with "- " before each entry. Write [] for none.')

  const lines = new WeakMap<object, number>()
  const noteLines = (node: unknown, value: unknown): void => {
    if (typeof value !== 'object' || !value || !(isSeq(node) || isMap(node))) return
    lines.set(value, lineCounter.linePos(node.range?.[0] ?? 0).line)
    for (const [key, item] of Object.entries(value)) noteLines(node.get(key, true), item)
  }
  noteLines(document.contents, list)

  const check: List['check'] = (schema, item) => {
    const { data, error } = schema.safeParse(item)
    if (!error) return data

    return refuse(
      lines.get(item as object) ?? 1,
      `${describeEntry(item)} is not valid. ${describeIssues(error.issues)}.`,
    )
  }
  const checkRow: List['checkRow'] = (item, schema = SCHEMAS.row) => {
    const { group, config } = check(schema, item)
    if (group && Array.isArray(config)) for (const member of config) checkRow(member)
  }
  return { list, file: { path, lines }, check, checkRow }
}

function describeEntry(item: unknown): string {
  if (!isRecord(item)) return `the entry ${JSON.stringify(item)}`
  return typeof item.id === 'string' ? `the row "${item.id}"` : 'this entry'
}

/** The rows as a patch file, with the layers behind each in a comment. */
export function dumpRows(rows: readonly ComposedRow[], home: string): string {
  const membersOf = (group: string | undefined): Row[] =>
    rows
      .filter(({ parent }) => parent === group)
      .map(({ row }) => (row.group ? { ...row, config: membersOf(row.id) } : row))
  const document = new Document([{ insert: membersOf(undefined) }], { customTags, aliasDuplicateObjects: false })
  visit(document, {
    Map(_key, node) {
      const composed = rows.find(({ row }) => row.id === node.get('id') && row.name === node.get('name'))
      if (composed) node.commentBefore = ` ${abbreviateHome(describeSources(composed.sources), home)}`
      return composed && !composed.row.group ? visit.SKIP : undefined
    },
  })
  return document.toString({ lineWidth: 0 })
}
