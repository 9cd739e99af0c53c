/** The one path by which tools change files: policy, locks, planning, then the waterfalls around the writes. */
import type { Agent } from '../../agent/service.ts'
import { ToolError, type ToolExecution } from '../../agent/tools/service.ts'
import { codeOf, messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { phrase, spell } from '../../base/phrase.ts'
import type { KeyedQueue } from '../../base/queue.ts'
import { describeChanges } from './change-meta.ts'
import { checkIntent, intentOf } from './intent.ts'
import { shownPath } from './paths.ts'
import type { ChangeReport, FileChange, FileEdit, FileSystem, TextFile, WriteIntent } from './service.ts'

/** How often a change is planned again because the user typed between the plan and the write. */
const RETRIES = 5

interface Made {
  readonly edit: FileEdit
  readonly change: FileChange
  /** As it now is. */
  readonly file: TextFile | undefined
  /** Of a file that was deleted. */
  readonly mode?: number | undefined
}

export async function changeFiles(
  fs: FileSystem,
  locks: KeyedQueue,
  exec: ToolExecution,
  edits: readonly FileEdit[],
): Promise<ChangeReport> {
  const { agent } = exec
  const { cwd } = agent.session.header
  const declared = new Set(
    exec.access.flatMap(access => (access.kind === 'write' ? fs.locate(access.path, agent.session) : [])),
  )
  const undeclared = edits.filter(({ path }) => !declared.has(path))
  if (undeclared.length)
    await exec.authorize(undeclared.map(edit => ({ kind: 'write', path: edit.path, preview: () => preview(fs, edit) })))

  const notes: string[] = []
  const made: Made[] = []
  const paths = edits.map(({ path }) => path)
  const keys = await Promise.all(paths.map(path => fs.realPath(path)))
  const changes = (): FileChange[] =>
    made.filter(isChange).map(({ change, file }) => ({ ...change, after: file?.text }))
  const seen: Record<string, string> = {}
  const run = async (): Promise<FileChange[]> => {
    made.push(...(await makeAll(fs, exec, edits)))
    for (const { edit, change, file } of made) {
      const { path, before } = change
      if (file?.unsaved) {
        const note = phrase(
          '{0} has unsaved changes in the editor, so the edit went there. Commands see the older copy on disk until the user saves.',
          shownPath(path, cwd),
        )
        notes.push(spell(note))
        exec.addNote(note)
      }
      if (file && !knowsResult(agent, edit, before)) continue
      agent.events.emit('fs/observed', agent, path, file?.version, file?.text)
      if (file) seen[path] = file.version
    }
    return changes()
  }
  await agent.events.waterfall('fs/changes', exec, paths, notes, () => locks.runWithAll(keys, run))
  return { notes, meta: { ...describeChanges(changes(), cwd), seen } }
}

export async function preview(fs: FileSystem, edit: FileEdit): Promise<{ before: string; after: string }> {
  const { before, after } = await plan(fs, edit)
  return { before: before?.text ?? '', after: after ?? '' }
}

const isChange = ({ change, file }: Made): boolean => file?.text !== change.before?.text

function knowsResult(agent: Agent, { path, informed }: FileEdit, before: TextFile | undefined): boolean {
  if (typeof informed === 'function' ? informed(before) : informed) return true
  const known = intentOf(agent, path)
  return known.kind === 'replace' && known.version === before?.version
}

/** All are planned before any is made, so that a refusal leaves every file alone. If a write fails, the earlier ones are undone. */
async function makeAll(fs: FileSystem, exec: ToolExecution, edits: readonly FileEdit[]): Promise<Made[]> {
  const plans = []
  for (const edit of edits) plans.push({ edit, change: await plan(fs, edit) })
  exec.signal.throwIfAborted()
  const made: Made[] = []
  try {
    for (const { edit, change } of plans) made.push(await make(fs, exec, edit, change))
    return made
  } catch (error) {
    if (!made.some(isChange)) throw error
    const left: string[] = []
    for (const each of made.filter(isChange).reverse())
      await undo(fs, exec, each).catch(() => left.push(shownPath(each.change.path, exec.agent.session.header.cwd)))
    const state = left.length ? `These changes could not be undone: ${left.join(', ')}.` : 'No file was changed.'
    throw new ToolError(codeOf(error) ?? 'FS_WRITE_FAILED', `${messageOf(error)} ${state}`)
  }
}

async function undo(fs: FileSystem, exec: ToolExecution, { change, file, mode }: Made): Promise<void> {
  const { path, before } = change
  const inverse = { path, before: file, after: before?.text }
  await exec.agent.events.waterfall('fs/change', exec, inverse, async () => {
    if (file || !before?.bytes) return write(fs, inverse)
    checkIntent(path, await fs.readText(path), { kind: 'create' })
    await fs.writeBytes(path, before.bytes, mode)
    return before
  })
}

async function plan(fs: FileSystem, edit: FileEdit): Promise<FileChange> {
  const { path, movedFrom } = edit
  const before = await fs.readText(path)
  const source = movedFrom === undefined ? undefined : await fs.readText(movedFrom)
  const planned = edit.plan(before, source)
  const after = before?.bom ? planned?.replace(/^\uFEFF/, '') : planned
  if (after === undefined && before?.unsaved)
    throw new ToolError(
      'FS_UNSAVED',
      `${path} has unsaved changes, so it cannot be moved or deleted. Ask the user to save it.`,
    )
  if (after !== undefined && after !== before?.text) await fs.encode(path, after, source ?? before)
  return { path, before, after, ...defined({ movedFrom }) }
}

async function make(
  fs: FileSystem,
  exec: ToolExecution,
  edit: FileEdit,
  change: FileChange,
  retries: number = RETRIES,
): Promise<Made> {
  if (change.after === change.before?.text) return { edit, change, file: change.before }
  try {
    const mode = change.after === undefined ? (await fs.stat(change.path))?.mode : undefined
    const file = await exec.agent.events.waterfall('fs/change', exec, change, () => write(fs, change))
    return { edit, change, file, mode }
  } catch (error) {
    if (codeOf(error) !== 'FS_STALE_VERSION' || !retries) throw error
    return make(fs, exec, edit, await plan(fs, edit), retries - 1)
  }
}

async function write(fs: FileSystem, { path, before, after, movedFrom }: FileChange): Promise<TextFile | undefined> {
  const intent: WriteIntent = before ? { kind: 'replace', version: before.version } : { kind: 'create' }
  if (after !== undefined && movedFrom === undefined) return fs.writeText(path, after, intent)
  checkIntent(path, await fs.readText(path), intent)
  if (after === undefined || movedFrom === undefined) {
    await fs.remove(path)
    return undefined
  }
  const bytes = await fs.encode(path, after, await fs.readText(movedFrom))
  await fs.writeBytes(path, bytes, (await fs.stat(movedFrom))?.mode)
  return fs.readText(path)
}
