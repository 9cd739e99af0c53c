/** What `write` and `edit` do to a file, and what they tell the model. */
import type { Agent } from '../../agent/service.ts'
import { ToolError, type ToolExecution } from '../../agent/tools/service.ts'
import { changedLines } from './change-meta.ts'
import { preview } from './change.ts'
import { keepEndings } from './endings.ts'
import { checkIntent, staleVersion, unconditional } from './intent.ts'
import { replaceIn } from './match.ts'
import type { Outcome } from './outcome.ts'
import type { FileEdit, FileSystem, TextFile, WriteIntent } from './service.ts'

export interface WriteArgs {
  readonly file_path: string
  readonly content: string
}
export interface EditArgs {
  readonly file_path: string
  readonly old_string: string
  readonly new_string: string
  readonly replace_all?: boolean | undefined
}

const SHOWN_CHANGE_CHARS = 4000

export async function run(fs: FileSystem, args: WriteArgs | EditArgs, exec: ToolExecution): Promise<Outcome> {
  let report = ''
  const { notes, meta } = await fs.change(exec, [
    editOf(fs, args, exec.agent, text => {
      report = text
    }),
  ])
  return { text: [report, ...notes].join('\n'), meta }
}

export function previewOf(
  fs: FileSystem,
  args: WriteArgs | EditArgs,
  agent: Agent,
): Promise<{ before: string; after: string }> {
  return preview(
    fs,
    editOf(fs, args, agent, () => undefined),
  )
}

function editOf(fs: FileSystem, args: WriteArgs | EditArgs, agent: Agent, report: (text: string) => void): FileEdit {
  const path = fs.resolve(args.file_path, agent.session.header.cwd)
  const plan = (before: TextFile | undefined): string => {
    const { after, lines } =
      'content' in args
        ? planWrite(args, before, agent.events.waterfall('fs/write-intent', agent, path, unconditional))
        : planEdit(args, before, () => agent.events.waterfall('fs/edit-intent', agent, path, unconditional))
    report(lines.filter(Boolean).join('\n'))
    return after
  }
  return { path, informed: true, plan }
}

interface Plan {
  readonly after: string
  readonly lines: readonly (string | false | undefined)[]
}

function planWrite({ file_path, content }: WriteArgs, before: TextFile | undefined, intent: WriteIntent): Plan {
  checkIntent(file_path, before, intent)
  // Text that the model wrote with CRLF is meant so.
  const after = before && !content.includes('\r\n') ? keepEndings(before.text, content) : content
  return { after, lines: [`${before ? 'Replaced' : 'Created'} ${file_path}.`] }
}

/**
 * A file that has changed since it was read, by typing or by a formatter, can still be edited when old_string is there once and exactly,
 * and the model can be shown all that it missed.
 */
function planEdit(
  { file_path, old_string, new_string, replace_all = false }: EditArgs,
  before: TextFile | undefined,
  intentOf: () => WriteIntent,
): Plan {
  if (!before) throw new ToolError('FS_NOT_FOUND', `${file_path} does not exist. Use write to create it.`)
  const intent = intentOf()
  const missed =
    intent.kind === 'replace' && intent.seen !== undefined && intent.version !== before.version
      ? changedLines(intent.seen, before.text, SHOWN_CHANGE_CHARS)
      : undefined
  if (missed === undefined) checkIntent(file_path, before, intent)
  const news = missed && `The file had changed since you read it, before this edit:\n${missed}`
  try {
    const {
      text: after,
      count,
      loose,
    } = replaceIn(before.text, { oldText: old_string, newText: new_string, all: replace_all })
    if (missed && (loose || count > 1)) throw staleVersion(file_path)
    const fitted =
      loose &&
      `old_string matched only with whitespace ignored, so the new text was indented to fit.\n${changedLines(before.text, after, SHOWN_CHANGE_CHARS) ?? ''}`
    return { after, lines: [`Edited ${file_path}${count > 1 ? ` in ${count} places` : ''}.`, fitted, news] }
  } catch (error) {
    throw news && error instanceof ToolError ? new ToolError(error.code, `${error.message}\n${news}`) : error
  }
}
