/** What `write`, `edit` and `apply_patch` do to files, and what they tell the model. */
import type { Agent } from '../../agent/service.ts'
import { ToolError, type ToolExecution } from '../../agent/tools/service.ts'
import { changedLines } from './change-meta.ts'
import { keepEndings, spliceWithEndings, toLf } from './endings.ts'
import type { EditArgs, PatchArgs, WriteArgs } from './inputs.ts'
import { checkIntent, intentOf, notFound, staleVersion } from './intent.ts'
import { replaceIn, type Replaced, type Replacement } from './match.ts'
import type { Outcome } from './outcome.ts'
import { parsePatch, type FilePatch } from './patch-format.ts'
import { applyChunks } from './patch-match.ts'
import type { FileEdit, FileSystem, TextFile, WriteIntent } from './service.ts'
import { applySplices } from './splices.ts'

export type ChangeArgs = WriteArgs | EditArgs | PatchArgs

/** The edits of one call. `report` is for the model, and is complete once they are planned. */
interface Plan {
  readonly edits: readonly FileEdit[]
  readonly report: string[]
}

type Resolve = (path: string) => string

const SHOWN_CHANGE_CHARS = 4000

export async function run(fs: FileSystem, args: ChangeArgs, exec: ToolExecution): Promise<Outcome> {
  const { edits, report } = planOf(args, exec.agent, resolver(fs, exec.agent))
  const { notes, meta } = await fs.change(exec, edits)
  return { text: [...report, ...notes].filter(Boolean).join('\n'), meta }
}

export function previewOf(
  fs: FileSystem,
  args: ChangeArgs,
  agent: Agent,
  given: string,
): ReturnType<FileSystem['preview']> {
  const resolve = resolver(fs, agent)
  const edit = planOf(args, agent, resolve).edits.find(({ path }) => path === resolve(given))
  if (!edit) throw notFound(given)
  return fs.preview(edit)
}

function resolver(fs: FileSystem, { session }: Agent): Resolve {
  return path => fs.locate(path, session)
}

function planOf(args: ChangeArgs, agent: Agent, resolve: Resolve): Plan {
  if ('input' in args) return planPatch(parsePatch(args), agent, resolve)
  const path = resolve(args.file_path)
  if ('content' in args) return planWrite(args, path, agent)
  return args.insert_line === undefined ? planEdit(args, path, agent) : planInsert(args, path, agent)
}

/** A line number holds only for the file as the model last read it. */
function planInsert({ file_path, insert_line = 0, new_string = '' }: EditArgs, path: string, agent: Agent): Plan {
  const plan = (before: TextFile | undefined): string => {
    if (!before) throw notFound(file_path)
    checkIntent(file_path, before, intentOf(agent, path))
    const lines = before.text.match(/[^\n]*\n|[^\n]+/g) ?? []
    if (insert_line > lines.length) throw new ToolError('FS_PAST_END', `The file ends at line ${lines.length}.`)
    const above = lines.slice(0, insert_line).join('')
    const added = toLf(new_string).replace(/\n$/, '')
    const text = above && !above.endsWith('\n') ? `\n${added}` : `${added}\n`
    return applySplices(before.text, [spliceWithEndings(before.text, { start: above.length, end: above.length, text })])
  }
  return { edits: [{ path, informed: true, plan }], report: [`Inserted after line ${insert_line} of ${file_path}.`] }
}

function planWrite({ file_path, content }: WriteArgs, path: string, agent: Agent): Plan {
  const report: string[] = []
  const plan = (before: TextFile | undefined): string => {
    checkIntent(file_path, before, intentOf(agent, path))
    report[0] = `${before ? 'Replaced' : 'Created'} ${file_path}.`
    return withEndingsOf(before, content)
  }
  return { edits: [{ path, informed: true, plan }], report }
}

/** Text that the model wrote with CRLF is meant so. */
function withEndingsOf(before: TextFile | undefined, content: string): string {
  return before && !content.includes('\r\n') ? keepEndings(before.text, content) : content
}

/** An exact, unique match shows that the model knows the place. Any other needs the file as the model last read it. */
function planEdit(args: EditArgs, path: string, agent: Agent): Plan {
  const { file_path } = args
  const replacements = replacementsOf(args)
  const report: string[] = []
  const plan = (before: TextFile | undefined): string => {
    if (!before && replacements[0]?.oldText)
      throw new ToolError('FS_NOT_FOUND', `${file_path} does not exist. Use write to create it.`)
    const intent = intentOf(agent, path, 'fs/edit-intent')
    const news = before ? newsOf(intent, before) : ''
    try {
      const { text, count, loose } = replaceEach(before?.text ?? '', replacements)
      if (loose || count > replacements.length) checkHasRead(file_path, before, intent)
      const fitted = loose ? (changedLines(before?.text ?? '', text, SHOWN_CHANGE_CHARS) ?? '') : undefined
      report[0] = `${before ? 'Edited' : 'Created'} ${file_path}${count > 1 ? ` in ${count} places` : ''}.`
      report[1] = loose
        ? `old_string matched only with whitespace ignored, so the new text was indented to fit.\n${fitted}`
        : ''
      report[2] = news
      return text
    } catch (error) {
      throw news && error instanceof ToolError ? new ToolError(error.code, `${error.message}\n${news}`) : error
    }
  }
  const informed = (before: TextFile | undefined): boolean =>
    !before || missedLines(intentOf(agent, path), before) !== undefined
  return { edits: [{ path, informed, plan }], report }
}

function replacementsOf({ old_string = '', new_string = '', edits = [], ...args }: EditArgs): Replacement[] {
  const { replace_all = false, expected_replacements: expected } = args
  const listed = edits.map(edit => ({
    oldText: edit.old_string,
    newText: edit.new_string,
    all: edit.replace_all ?? replace_all,
    expected,
  }))
  if (listed.length && !old_string && !new_string) return listed
  return [{ oldText: old_string, newText: new_string, all: replace_all, expected }, ...listed]
}

/** Each works on the result of the one before. */
function replaceEach(text: string, replacements: readonly Replacement[]): Replaced {
  let total: Replaced = { text, count: 0, loose: false }
  for (const [at, replacement] of replacements.entries()) {
    try {
      const next = replaceIn(total.text, replacement)
      total = { text: next.text, count: total.count + next.count, loose: total.loose || next.loose }
    } catch (error) {
      if (replacements.length === 1 || !(error instanceof ToolError)) throw error
      throw new ToolError(
        error.code,
        `Edit ${at + 1} of ${replacements.length} failed, so none was made: ${error.message}`,
      )
    }
  }
  return total
}

function checkHasRead(name: string, file: TextFile | undefined, intent: WriteIntent): void {
  if (file && intent.kind === 'create')
    throw new ToolError('FS_NOT_OBSERVED', `Read ${name} first: old_string is not in it exactly and once.`)
  checkIntent(name, file, intent)
}

/** What has changed since the model read the file, by typing or by a formatter, if that can be shown. */
function missedLines(intent: WriteIntent, file: TextFile): string | undefined {
  if (intent.kind !== 'replace' || intent.seen === undefined || intent.version === file.version) return undefined
  return changedLines(intent.seen, file.text, SHOWN_CHANGE_CHARS)
}

function newsOf(intent: WriteIntent, file: TextFile): string {
  if (intent.kind !== 'replace' || intent.version === file.version) return ''
  const missed = missedLines(intent, file)
  if (missed === undefined) return 'The file had changed since you read it. Read it again to see how.'
  return missed && `The file had changed since you read it, before this edit:\n${missed}`
}

/** The sections that lead to one file's final text. With `movedFrom`, they start from that file's. */
interface Draft {
  readonly sections: FilePatch[]
  readonly movedFrom?: string
}

function planPatch(sections: readonly FilePatch[], agent: Agent, resolve: Resolve): Plan {
  const drafts = new Map<string, Draft>()
  for (const section of sections) {
    const path = resolve(section.path)
    const draft = drafts.get(path) ?? { sections: [] }
    draft.sections.push(section)
    drafts.set(path, draft)
    const target = section.kind === 'update' && section.moveTo ? resolve(section.moveTo) : path
    if (target === path) continue
    if (drafts.has(target) || draft.movedFrom)
      throw new ToolError('FS_INVALID_PATCH', `Nothing was changed. Move ${section.path} in a patch of its own.`)
    drafts.set(target, { sections: draft.sections, movedFrom: path })
    drafts.set(path, { sections: [{ kind: 'delete', path: section.path }] })
  }

  const report = sections.map(describeSection)
  // Moves come first, as they copy from their source, and deletions last, so that a crash on the way loses no text.
  const rank = ({ sections, movedFrom }: Draft): number =>
    (movedFrom ? 0 : 1) + Number(sections.at(-1)?.kind === 'delete')
  const edits = [...drafts]
    .sort(([, a], [, b]) => rank(a) - rank(b))
    .map(([path, draft]): FileEdit => {
      const { sections, movedFrom } = draft
      const isMoved = [...drafts.values()].some(other => other.movedFrom === path)
      const plan = (before: TextFile | undefined, source?: TextFile): string | undefined => {
        if (movedFrom && before) throw new ToolError('FS_EXISTS', `Nothing was changed: ${path} already exists.`)
        const intent: WriteIntent = isMoved ? { kind: 'any' } : intentOf(agent, movedFrom ?? path, 'fs/edit-intent')
        return patched(movedFrom ? source : before, sections, intent)
      }
      return { path, plan, informed: sections.some(({ kind }) => kind === 'add'), ...(movedFrom && { movedFrom }) }
    })
  return { edits, report }
}

function patched(file: TextFile | undefined, sections: readonly FilePatch[], intent: WriteIntent): string | undefined {
  let text = file?.text
  for (const section of sections) {
    const { path } = section
    if (section.kind === 'add') {
      if (text !== undefined) checkIntent(path, file, intent)
      text = withEndingsOf(file, section.text)
      continue
    }
    if (text === undefined) throw notFound(path)
    if (section.kind === 'update') text = applyChunks(path, text, section.chunks)
    else if (intent.kind === 'replace' && intent.version !== file?.version) throw staleVersion(path)
    else text = undefined
  }
  return text
}

function describeSection(section: FilePatch): string {
  if (section.kind === 'add') return `Created ${section.path}.`
  if (section.kind === 'delete') return `Deleted ${section.path}.`
  return section.moveTo ? `Moved ${section.path} to ${section.moveTo}.` : `Edited ${section.path}.`
}
