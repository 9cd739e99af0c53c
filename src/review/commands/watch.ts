/** Finds what a command changed in the folders of the workspace. */
import { realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution } from '../../agent/tools/service.ts'
import { attempt, messageOf, ReinsError } from '../../base/errors.ts'
import { within } from '../../base/waiting.ts'
import { contains } from '../../capabilities/fs/service.ts'
import type {} from '../../capabilities/shell/service.ts'
import type {} from '../../capabilities/tracker/service.ts'
import type {} from '../../orchestration/jobs/service.ts'
import type { Contents } from '../contents.ts'
import { cachePaths } from '../paths.ts'
import { changesOf, type CommandChanges, type RecordedFolder } from './changes.ts'
import { Journal, noteWrites } from './journal.ts'
import { CLOCK_SLACK_MS, Snapshot, type Recording } from './snapshot.ts'

const MAX_WAIT_MS = 30_000
const BACKGROUND_GAP = 'What a background command or a terminal changed after its call had returned was not recorded.'

export class CommandWatcher {
  private readonly ctx: Context
  private readonly contents: Contents
  private readonly snapshots = new Map<string, Promise<Snapshot>>()
  private readonly stopping = new AbortController()

  constructor(ctx: Context, contents: Contents) {
    this.ctx = ctx
    this.contents = contents
  }

  /** Runs the command whatever happens to the snapshots: what they could not cover comes back as `gaps`. */
  async around(exec: ToolExecution, sessionId: string, run: () => Promise<void>): Promise<CommandChanges> {
    const { home } = this.ctx.app
    const result: CommandChanges = { changes: [], gaps: [] }
    async function orGap<T>(folder: string, work: Promise<T>): Promise<T[]> {
      try {
        return [await work]
      } catch (error) {
        result.gaps.push(`What commands changed in ${folder} was not recorded. ${messageOf(error)}`)
        return []
      }
    }
    const folders = this.foldersOf(exec)
    const command = exec.access.map(access => (access.kind === 'command' ? access.command : '')).join('\n')
    const journal = new Journal(home, { sessionId, folders })
    const beginning = folders.map(folder => orGap(folder, this.begin(folder, command, exec.signal)))
    const begun = (await Promise.all(beginning)).flat()
    try {
      const start = performance.now()
      await run()
      const commandMs = performance.now() - start
      const finished: RecordedFolder[] = []
      for (const each of begun) {
        const finishing = each.snapshot.finish(each.recording, commandMs).then(() => each)
        finished.push(...(await orGap(each.folder, finishing)))
      }
      const others = journal.otherWriters()
      for (const each of finished) {
        for (const { changes, gaps } of await orGap(each.folder, changesOf(each, others, this.contents))) {
          result.changes.push(...changes)
          result.gaps.push(...gaps)
        }
      }
      const written = result.changes.map(({ path }) => path)
      noteWrites(home, written)
    } finally {
      journal.close()
      await Promise.all(begun.map(({ snapshot, recording }) => snapshot.release(recording)))
    }
    const jobs = this.ctx.get('jobs')?.list(exec.agent) ?? []
    if (exec.name === 'terminal_open' || jobs.some(({ callId }) => callId === exec.callId))
      result.gaps.push(BACKGROUND_GAP)
    return result
  }

  /** Takes the first snapshot, so that no command has to wait for it. */
  warmUp(exec: ToolExecution): void {
    for (const folder of this.foldersOf(exec).filter(each => !this.snapshots.has(each))) {
      this.begin(folder, '', this.stopping.signal)
        .then(({ snapshot, recording }) => snapshot.release(recording))
        .catch(() => undefined)
    }
  }

  async close(): Promise<void> {
    this.stopping.abort()
    const snapshots = [...this.snapshots.values()]
    this.snapshots.clear()
    await Promise.allSettled(snapshots.map(async opening => (await opening).close()))
  }

  /** A session outside the open folders, such as one in a worktree, answers for its own folder alone. */
  private foldersOf({ agent }: ToolExecution): string[] {
    const { cwd } = agent.session.header
    const roots = this.ctx.app.roots()
    const isOutside = cwd !== undefined && !roots.some(root => contains(root, cwd))
    const folders = isOutside ? [cwd] : [...new Set(roots)]
    return folders.filter(folder => !folders.some(other => other !== folder && contains(other, folder)))
  }

  private async begin(folder: string, command: string, signal: AbortSignal): Promise<RecordedFolder> {
    const recording: Recording = {
      startedAt: Date.now() - CLOCK_SLACK_MS,
      differences: new Map(),
      missed: [],
      newRulesIn: [],
    }
    // Chained, so that only one of two commands replaces a stale snapshot.
    const opening = this.openAfter(this.snapshots.get(folder), folder)
    this.snapshots.set(folder, opening)
    const snapshot = await opening
    const ready = snapshot.begin(command, recording).then(() => true)
    try {
      const isReady = await within(MAX_WAIT_MS, ready, signal)
      if (!isReady) throw new ReinsError('SNAPSHOT_NOT_READY', 'Its first snapshot was still being taken.')
    } catch (error) {
      void snapshot.release(recording)
      throw error
    }
    return { folder, snapshot, recording }
  }

  private async openAfter(previous: Promise<Snapshot> | undefined, folder: string): Promise<Snapshot> {
    const known = await previous?.catch(() => undefined)
    if (known && !known.isStale()) return known
    await known?.close()

    const { home, env } = this.ctx.app
    const userHome = env.HOME ?? homedir()
    const tracker = this.ctx.get('tracker')
    if (!tracker) throw new ReinsError('SNAPSHOT_NO_TRACKER', 'That needs the tracker row, and files on this machine.')
    if (contains(folder, userHome)) throw new ReinsError('SNAPSHOT_TOO_LARGE', 'It holds your whole home folder.')
    const { signal } = this.stopping
    const { stores } = cachePaths(home)
    const program = await this.ctx.get('subprocess')?.which('git')
    return new Snapshot({
      root: realpathSync(folder),
      home: attempt(() => realpathSync(home)) ?? home,
      feed: await tracker.follow(folder),
      git: program === undefined ? undefined : { program, env, userHome, stores, signal },
      stores,
      signal,
    })
  }
}
