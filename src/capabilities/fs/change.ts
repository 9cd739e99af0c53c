/** The one path by which tools change files: policy, locks, planning, then the waterfalls around the writes. */
import { ToolError, type ToolExecution } from '../../agent/tools/service.ts'
import { codeOf, messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { phrase, spell } from '../../base/phrase.ts'
import type { KeyedQueue } from '../../base/queue.ts'
import { describeChanges } from './change-meta.ts'
import { checkIntent, unconditional } from './intent.ts'
import { shownPath } from './paths.ts'
import type { ChangeReport, FileChange, FileEdit, FileSystem, TextFile, WriteIntent } from './service.ts'

/** How often a change is planned again because the user typed between the plan and the write. */
const RETRIES = 5

export async function changeFiles(
  fs: FileSystem,
  locks: KeyedQueue,
  exec: ToolExecution,
  edits: readonly FileEdit[],
): Promise<ChangeReport> {
  const { agent } = exec
  const { cwd } = agent.session.header
  const declared = new Set(exec.access.flatMap(access => (access.kind === 'write' ? fs.resolve(access.path, cwd) : [])))
  const undeclared = edits.filter(({ path }) => !declared.has(path))
  if (undeclared.length)
    await exec.authorize(undeclared.map(edit => ({ kind: 'write', path: edit.path, preview: () => preview(fs, edit) })))

  const notes: string[] = []
  const seen: Record<string, string> = {}
  const made: FileChange[] = []
  const makeAll = async (): Promise<readonly FileChange[]> => {
    // All are planned before any is made, so that a refusal leaves every file alone.
    const plans = []
    for (const edit of edits) plans.push({ edit, change: await plan(fs, edit) })
    exec.signal.throwIfAborted()
    for (const { edit, change: planned } of plans) {
      const { change, file } = await make(fs, exec, edit, planned).catch((error: unknown) => {
        throw made.length ? partFailure(error, made, cwd) : error
      })
      const { path, before } = change
      if (file?.text !== before?.text) made.push({ ...change, after: file?.text })
      if (file?.unsaved) {
        const note = phrase(
          '{0} has unsaved changes in the editor, so the edit went there. Commands see the older copy on disk until the user saves.',
          shownPath(path, cwd),
        )
        notes.push(spell(note))
        exec.addNote(note)
      }
      const known = agent.events.waterfall('fs/write-intent', agent, path, unconditional)
      if (file && !edit.informed && !(known.kind === 'replace' && known.version === before?.version)) continue
      agent.events.emit('fs/observed', agent, path, file?.version, file?.text)
      if (file) seen[path] = file.version
    }
    return made
  }
  const paths = edits.map(({ path }) => path)
  const keys = await Promise.all(paths.map(path => fs.realPath(path)))
  await agent.events.waterfall('fs/changes', exec, paths, notes, () => locks.runWithAll(keys, makeAll))
  return { notes, meta: { ...describeChanges(made, cwd), seen } }
}

/** What an edit would do, for whoever is asked to allow it. */
export async function preview(fs: FileSystem, edit: FileEdit): Promise<{ before: string; after: string }> {
  const before = await fs.readText(edit.path)
  return { before: before?.text ?? '', after: edit.plan(before) ?? '' }
}

async function plan(fs: FileSystem, edit: FileEdit): Promise<FileChange> {
  const { path, movedFrom } = edit
  const before = await fs.readText(path)
  const planned = edit.plan(before)
  const after = before?.bom ? planned?.replace(/^\uFEFF/, '') : planned
  if (after === undefined && before?.unsaved)
    throw new ToolError(
      'FS_UNSAVED',
      `${path} has unsaved changes, so it cannot be moved or deleted. Ask the user to save it.`,
    )
  if (after !== undefined && after !== before?.text)
    await fs.encode(path, after, movedFrom === undefined ? before : await fs.readText(movedFrom))
  return { path, before, after, ...defined({ movedFrom }) }
}

async function make(
  fs: FileSystem,
  exec: ToolExecution,
  edit: FileEdit,
  change: FileChange,
  retries: number = RETRIES,
): Promise<{ change: FileChange; file: TextFile | undefined }> {
  if (change.after === change.before?.text) return { change, file: change.before }
  try {
    return { change, file: await exec.agent.events.waterfall('fs/change', exec, change, () => write(fs, change)) }
  } catch (error) {
    if (codeOf(error) !== 'FS_STALE_VERSION' || !retries) throw error
    return make(fs, exec, edit, await plan(fs, edit), retries - 1)
  }
}

async function write(fs: FileSystem, { path, before, after, movedFrom }: FileChange): Promise<TextFile | undefined> {
  const intent: WriteIntent = before ? { kind: 'replace', version: before.version } : { kind: 'create' }
  if (after !== undefined && movedFrom === undefined) return fs.writeText(path, after, intent)
  checkIntent(path, await fs.readText(path), intent)
  if (after === undefined || movedFrom === undefined) await fs.remove(path)
  else
    await fs.writeBytes(
      path,
      await fs.encode(path, after, await fs.readText(movedFrom)),
      (await fs.stat(movedFrom))?.mode,
    )
  return after === undefined ? undefined : fs.readText(path)
}

function partFailure(error: unknown, made: readonly FileChange[], cwd: string | undefined): ToolError {
  const names = made.map(({ path }) => shownPath(path, cwd)).join(', ')
  return new ToolError(
    codeOf(error) ?? 'FS_WRITE_FAILED',
    `${messageOf(error)} These files had already been changed, and the rest were not: ${names}.`,
  )
}
