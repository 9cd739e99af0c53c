/** Turns what a server wants done into edits for the shared path, so that policy and review see them like any other. */
import { ToolError } from '../../agent/tools/service.ts'
import { defined } from '../../base/json.ts'
import { spliceWithEndings, toLf } from '../fs/endings.ts'
import { applySplices } from '../fs/splices.ts'
import { notFound } from '../fs/intent.ts'
import type { FileEdit, FileSystem, TextFile } from '../fs/service.ts'
import { LINE_BREAK } from './request.ts'
import type { Position, TextEdit, WorkspaceChange } from './service.ts'

interface Draft {
  readonly path: string
  readonly original: TextFile | undefined
  text: string | undefined
  movedFrom?: string
  movedTo?: Draft
}

/** `oldName` is the name that a rename should find at each place. */
export async function editsOf(
  fs: FileSystem,
  { operations, files }: WorkspaceChange,
  oldName?: string,
): Promise<FileEdit[]> {
  const drafts = new Map<string, Draft>()
  const draftOf = async (path: string): Promise<Draft> => {
    const original = drafts.has(path) ? undefined : await fs.readText(path)
    const draft = drafts.get(path) ?? { path, original, text: original?.text }
    drafts.set(path, draft)
    return draft
  }

  for (const { from, to } of operations) {
    const source = from === undefined ? undefined : await draftOf(from)
    const target = to === undefined ? undefined : await draftOf(to)
    if (source && target) {
      if (source.text === undefined) throw notFound(source.path)
      if (target.original || target.text !== undefined)
        throw new ToolError('FS_EXISTS', `Nothing was changed: ${source.path} would be moved over ${target.path}.`)
      target.movedFrom = source.movedFrom ?? source.path
      source.movedTo = target
    }
    // Creating a file that is there leaves its text alone.
    if (target) target.text ??= source?.text ?? ''
    if (source) source.text = undefined
  }
  for (const { path, edits, base } of files) {
    let draft = await draftOf(path)
    while (draft.text === undefined && draft.movedTo) draft = draft.movedTo
    if (draft.text === undefined && !draft.original) throw notFound(path)
    if (draft.text === undefined) continue
    if (base !== undefined && toLf(base) !== toLf(draft.text)) throw outOfDate(path)
    draft.text = applyEdits(path, draft.text, edits, oldName)
  }

  // Deletions come last, so that a failure on the way loses no text.
  return [...drafts.values()]
    .sort((a, b) => Number(a.text === undefined) - Number(b.text === undefined))
    .map(({ path, original, text, movedFrom }) =>
      defined({
        path,
        movedFrom,
        plan: (before: TextFile | undefined) => {
          if (before?.version !== original?.version) throw outOfDate(path)
          return text
        },
      }),
    )
}

function applyEdits(path: string, text: string, edits: readonly TextEdit[], oldName: string | undefined): string {
  const breaks = [...text.matchAll(LINE_BREAK)]
  const offsetOf = ({ line, character }: Position): number => {
    const above = breaks[line - 1]
    if (line && !above) return text.length
    const start = above ? above.index + above[0].length : 0
    return Math.min(start + character, breaks[line]?.index ?? text.length)
  }
  const splices = edits
    .map(edit => {
      const [start, end] = [offsetOf(edit.start), offsetOf(edit.end)]
      const old = text.slice(start, end)
      // A server reads closed files by itself, and may have an older text or another encoding.
      const coversName =
        oldName && edit.start.line === edit.end.line && edit.end.character - edit.start.character === oldName.length
      if (coversName && old.toLowerCase() !== oldName.toLowerCase()) throw outOfDate(path)
      return spliceWithEndings(text, { start, end, text: edit.text })
    })
    .sort((a, b) => a.start - b.start || a.end - b.end)
  if (splices.some(({ start }, at) => start < (splices[at - 1]?.end ?? 0)))
    throw new ToolError('LSP_FAILED', `Nothing was changed: the server's edits to ${path} overlap.`)
  return applySplices(text, splices)
}

function outOfDate(path: string): ToolError {
  return new ToolError(
    'LSP_OUT_OF_DATE',
    `The language server's text of ${path} is not the present one. Try once more, then use edit.`,
  )
}
