/** Carries what a command did on disk into the unsaved text of the same files, where the user would otherwise not see it. */
import type { Context } from '@deepseek-ai/cordis'
import { codeOf } from '../../base/errors.ts'
import { splitLines } from '../../base/line-diff.ts'
import type { FileSystem } from '../../capabilities/fs/service.ts'
import { contentOf, involvesLink } from '../contents.ts'
import type { Change } from '../service.ts'
import { terminated } from '../text/lines.ts'
import { merge, mergeWords } from '../text/merge.ts'

/** How often a merge is made again because the user typed in the middle of it. */
const RETRIES = 5

/** When each file with unsaved text was last written. */
export async function timesOfUnsaved(fs: FileSystem): Promise<Map<string, number | undefined>> {
  const times = new Map<string, number | undefined>()
  for (const path of fs.unsavedPaths()) times.set(path, (await fs.stat(path).catch(() => undefined))?.mtimeMs)
  return times
}

/** The changes, each with what became of its buffer. `times` are from before the command. */
export async function mergeIntoBuffers(
  ctx: Context,
  changes: readonly Change[],
  times: ReadonlyMap<string, number | undefined>,
): Promise<Change[]> {
  const unsaved = new Set(ctx.fs.unsavedPaths())
  const merged: Change[] = []
  for (const change of changes) {
    const hasBuffer = unsaved.has(change.path) && !involvesLink(change)
    merged.push(hasBuffer ? await mergeIntoBuffer(ctx, change, times.get(change.path), RETRIES) : change)
  }
  return merged
}

/** Lines that the user changed in another way stay theirs, and the editor then asks at the save as it always does. */
async function mergeIntoBuffer(
  ctx: Context,
  change: Change,
  mtimeMs: number | undefined,
  retries: number,
): Promise<Change> {
  const { path, before, after } = change
  const buffer = await ctx.fs.readText(path).catch(() => undefined)
  if (!buffer?.unsaved) return change
  const typed = contentOf(buffer)
  const untouched = { ...change, other: { before: typed, after: typed } }
  if (!before?.file || !after?.file) return untouched

  let isWhole = true
  const lines = merge(splitLines(before.file.text), splitLines(buffer.text), splitLines(after.file.text), conflict => {
    const words = mergeWords(conflict)
    if (!words) isWhole = false
    return words ?? conflict.ours
  })
  try {
    const file = await ctx.fs.writeText(path, terminated(lines).join(''), { kind: 'replace', version: buffer.version })
    if (!file.unsaved) return change
    if (isWhole && mtimeMs !== undefined) await ctx.parallel('fs/merged', path, mtimeMs)
    return { ...change, other: { before: typed, after: contentOf(file) } }
  } catch (error) {
    if (codeOf(error) === 'FS_STALE_VERSION' && retries) return mergeIntoBuffer(ctx, change, mtimeMs, retries - 1)
    ctx.logger.warn(error)
    return untouched
  }
}
