/** Logs every change that a session makes to files, by a tool or by a command, with the contents before and after as blobs. */
import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution, ToolResult } from '../agent/tools/service.ts'
import type { FileChange, TextFile } from '../capabilities/fs/service.ts'
import { messageOf } from '../base/errors.ts'
import { defined } from '../base/json.ts'
import { lazy, type Lazy } from '../base/lazy.ts'
import { mergeIntoBuffers, timesOfUnsaved } from './commands/buffers.ts'
import { noteWrites } from './commands/journal.ts'
import type { CommandWatcher } from './commands/watch.ts'
import { contentOf, Contents, sameContent } from './contents.ts'
import type { Author } from './events.ts'
import { authorOf, writeLog } from './logs.ts'
import type { Change } from './service.ts'

export class Recorder {
  private readonly ctx: Context
  private readonly contents: Contents
  private readonly watcher: Lazy<CommandWatcher>

  constructor(ctx: Context) {
    this.ctx = ctx
    this.contents = new Contents(ctx)
    this.watcher = lazy(async () => new (await import('./commands/watch.ts')).CommandWatcher(ctx, this.contents))
  }

  async aroundEdit(
    exec: ToolExecution,
    { path, movedFrom, ...planned }: FileChange,
    write: () => Promise<TextFile | undefined>,
  ): Promise<TextFile | undefined> {
    const { ctx } = this
    const author = await authorOf(ctx, exec.agent.session, exec.callId)
    const before = planned.before ? contentOf(planned.before, await this.contents.modeOf(path)) : null
    // Stored first: an edit that could not be taken back is not made.
    await this.contents.store(before)
    const disk = planned.before?.unsaved ? await this.contents.readDisk(path) : undefined
    const other = disk === undefined ? undefined : { before: disk, after: disk }
    noteWrites(ctx.app.home, [path])
    let file: TextFile | undefined
    const changes = await ctx.waterfall('review/changing', { kind: 'tool', author }, async () => {
      file = await write()
      // Again, for a command that started during the write.
      try {
        noteWrites(ctx.app.home, [path])
      } catch (error) {
        ctx.logger.warn(error)
      }
      const after = file ? contentOf(file) : null
      if (sameContent(before, after)) return []
      if (!other || file?.unsaved) return [{ path, before, after, other, movedFrom }]
      // The user saved just before the write.
      return [{ path, before: await this.contents.fromText(path, planned.before?.text ?? '', after), after }]
    })
    await this.log(author, changes)
    // A command is likely to follow. Only an editor lives long enough for that to be worth preparing.
    if (ctx.app.profile === 'vscode') void this.warmUp(exec)
    return file
  }

  async aroundCommand(exec: ToolExecution, run: () => Promise<ToolResult>): Promise<ToolResult> {
    const { ctx } = this
    const author = await authorOf(ctx, exec.agent.session, exec.callId)
    const watcher = await this.watcher.get()
    let result: ToolResult | undefined
    let gaps: string[] = []
    const changes = await ctx.waterfall('review/changing', { kind: 'command', author }, async () => {
      const times = await timesOfUnsaved(ctx.fs)
      const observed = await watcher.around(exec, author.sessionId, async () => {
        result = await run()
      })
      gaps = observed.gaps
      return mergeIntoBuffers(ctx, observed.changes, times)
    })
    await this.log(author, changes, gaps)
    return result as unknown as ToolResult
  }

  async warmUp(exec: ToolExecution): Promise<void> {
    const watcher = await this.watcher.get()
    watcher.warmUp(exec)
  }

  async close(): Promise<void> {
    await (await this.watcher.loaded)?.close()
  }

  /** The files have changed by now, so a failure here must not read as the call's. */
  private async log({ sessionId, ...call }: Author, changes: readonly Change[], gaps?: string[]): Promise<void> {
    if (!changes.length && !gaps) return
    try {
      const data = defined({ ...call, changes: await this.contents.logged(changes), gaps })
      await writeLog(this.ctx, sessionId, session => session.append('reins/files-changed', data))
    } catch (error) {
      this.ctx.logger.error('A change to files was not recorded, so rewind will leave it: %s', messageOf(error))
    }
  }
}
