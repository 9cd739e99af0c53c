/** Readies a row for the page: the work that is only worth doing for rows that are shown. */
import type { ChangeMeta } from '../../capabilities/fs/service.ts'
import { isRecord, type Json } from '../../base/json.ts'
import { clipped } from '../../base/text.ts'
import { diffOfHunks, hunksOf, type FileDiff } from '../diff.ts'
import { OUTPUT_CHARS, type Item } from './items.ts'

export function present(item: Item): Item {
  if (item.kind === 'context') return { ...item, text: clipped(item.text, OUTPUT_CHARS) }
  if (item.kind !== 'tool') return item
  const diffs = diffsOf(item)
  const shown = { ...item, args: clip(item.args), meta: diffs.length ? null : clip(item.meta ?? null), diffs }
  if (item.text.length <= OUTPUT_CHARS) return shown
  // The end of a command's output says how it went.
  return {
    ...shown,
    clipped: true,
    text:
      isRecord(item.args) && 'command' in item.args ? item.text.slice(-OUTPUT_CHARS) : item.text.slice(0, OUTPUT_CHARS),
  }
}

function clip(value: Json): Json {
  if (typeof value === 'string') return clipped(value, OUTPUT_CHARS)
  if (Array.isArray(value)) return (value as readonly Json[]).map(clip)
  return isRecord(value) ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, clip(inner)])) : value
}

/** Whatever tool changed files says so in its result's `meta`. A log from elsewhere may have less there. */
function diffsOf({ meta }: Item<'tool'>): FileDiff[] {
  if (!isRecord(meta) || !Array.isArray(meta.diffs)) return []
  const { diffs, files, truncated } = meta as Partial<ChangeMeta> & Pick<ChangeMeta, 'diffs'>
  const sound = diffs.filter(
    diff => isRecord(diff) && typeof diff.path === 'string' && typeof diff.newText === 'string',
  )
  const counted = Array.isArray(files) ? (files as ChangeMeta['files']) : []
  return [...new Set([...counted, ...sound].map(({ path }) => path))].map(path => {
    const hunks = sound
      .filter(diff => diff.path === path)
      .flatMap(({ oldText, newText, newStart }) => hunksOf(String(oldText ?? ''), newText, newStart || 1))
    const diff = diffOfHunks(path, hunks)
    const { added, removed } = counted.find(file => file.path === path) ?? diff
    return { ...diff, added, removed, clipped: diff.clipped || truncated === true }
  })
}
