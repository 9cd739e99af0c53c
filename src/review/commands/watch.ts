/** Finds what a command changed, from snapshots of the workspace before and after it. */
import { homedir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution } from '../../agent/tools/service.ts'
import { contains } from '../../capabilities/fs/service.ts'
import type {} from '../../capabilities/shell/service.ts'
import type {} from '../../orchestration/jobs/service.ts'
import { codeOf, messageOf, ReinsError } from '../../base/errors.ts'
import { within } from '../../base/waiting.ts'
import { linkTo, mapFew, type Contents } from '../contents.ts'
import type { Change, Content } from '../service.ts'
import { noteWrites, openJournal } from './journal.ts'
import { MAX_FILES, Snapshots, type Difference, type Snapshot, type StoredFile } from './snapshots.ts'
import { statOf } from './survey.ts'

const PATIENCE_MS = 30_000
const MAX_CHANGED_FILES = 5000
const NAMES_SHOWN = 5
/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 20
/** Left out even where no ignore file says so. */
const NEVER_COVERED = /(?:^|\/)(?:\.git|node_modules|__pycache__|\.venv)(?:\/|$)|(?:^|\/)\.reins-[^/]*\.tmp$/

export interface Observed {
  readonly changes: Change[]
  readonly gaps: string[]
}
interface Watched {
  readonly folder: string
  readonly snapshots: Snapshots
  readonly before: Snapshot
}

export class CommandWatcher {
  private readonly ctx: Context
  private readonly contents: Contents
  private readonly folders = new Map<string, Promise<Snapshots>>()
  private readonly stopping = new AbortController()

  constructor(ctx: Context, contents: Contents) {
    this.ctx = ctx
    this.contents = contents
  }

  /** Runs the command whatever happens to the snapshots: what they could not cover comes back as `gaps`. */
  async around(exec: ToolExecution, sessionId: string, run: () => Promise<void>): Promise<Observed> {
    const { home } = this.ctx.app
    const observed: Observed = { changes: [], gaps: [] }
    const orGap = <T>(folder: string, work: Promise<T>): Promise<T | undefined> =>
      work.catch((error: unknown) => {
        observed.gaps.push(`What commands changed in ${folder} was not recorded. ${messageOf(error)}`)
        return undefined
      })
    const startedAt = Date.now() - CLOCK_SLACK_MS
    const folders = this.foldersOf(exec)
    const journal = await openJournal(home, { sessionId, folders })
    try {
      const watched = (await Promise.all(folders.map(folder => orGap(folder, this.begin(folder, exec.signal))))).filter(
        item => item !== undefined,
      )
      await run()
      const afters = await Promise.all(watched.map(({ folder, snapshots }) => orGap(folder, snapshots.take())))
      // In this order, another command is either still a rival or has noted its writes.
      const [shared, foreign] = [await journal.hasRival(), await journal.noted()]
      for (const [at, item] of watched.entries()) {
        const after = afters[at]
        if (after) await orGap(item.folder, this.collect(item, after, { startedAt, foreign, shared }, observed))
      }
      if (observed.changes.length)
        await noteWrites(
          home,
          observed.changes.map(({ path }) => path),
        )
    } finally {
      await journal.close()
    }
    if (
      this.ctx
        .get('jobs')
        ?.list(exec.agent)
        .some(({ callId }) => callId === exec.callId) ||
      exec.name === 'terminal_open'
    ) {
      observed.gaps.push(
        'What a background command or a terminal changed after its call had returned was not recorded.',
      )
    }
    return observed
  }

  /** Starts the first snapshot, which copies every file, so that no command has to wait for all of it. */
  warmUp(exec: ToolExecution): void {
    for (const folder of this.foldersOf(exec))
      if (!this.folders.has(folder)) this.begin(folder, this.stopping.signal).catch(() => undefined)
  }

  async close(): Promise<void> {
    this.stopping.abort()
    await Promise.allSettled([...this.folders.values()].map(async opening => (await opening).close()))
  }

  /** A session outside the open folders, such as one in a worktree, answers for its own folder alone. */
  private foldersOf({ agent }: ToolExecution): string[] {
    const { cwd } = agent.session.header
    const roots = [...new Set(this.ctx.app.roots())]
    if (cwd !== undefined && !roots.includes(cwd))
      return [cwd, ...(roots.some(root => contains(root, cwd)) ? roots : [])].filter(outermost)
    return roots.filter(outermost)
  }

  private async begin(folder: string, signal: AbortSignal): Promise<Watched> {
    const opening = this.folders.get(folder) ?? this.open(folder)
    this.folders.set(folder, opening)
    const snapshots = await opening
    const taking = snapshots.take()
    // Remembered, so that no later command pays to find this out again.
    taking.catch((error: unknown) => {
      if (codeOf(error) === 'SNAPSHOT_TOO_LARGE')
        this.folders
          .set(
            folder,
            taking.then(() => snapshots),
          )
          .get(folder)
          ?.catch(() => undefined)
    })
    const before = await within(PATIENCE_MS, taking, signal)
    if (!before) throw new ReinsError('SNAPSHOT_NOT_READY', 'Its first snapshot was still being taken.')
    return { folder, snapshots, before }
  }

  private async open(folder: string): Promise<Snapshots> {
    const {
      app: { home, env },
      fs,
    } = this.ctx
    if (contains(folder, env.HOME ?? homedir()))
      throw new ReinsError('SNAPSHOT_TOO_LARGE', 'It holds your whole home folder.')
    const git = await this.ctx.get('subprocess')?.which('git')
    if (!git) throw new ReinsError('SNAPSHOT_NO_GIT', 'That needs Git to be installed.')
    const { signal } = this.stopping
    const own = contains(folder, home) ? `${relative(folder, home).replaceAll('\\', '/')}/` : undefined
    const list = (): Promise<string[]> => fs.listFiles(folder, { signal, limit: MAX_FILES * 2 })
    return new Snapshots({
      folder,
      home,
      git,
      signal,
      list,
      covers: name => !NEVER_COVERED.test(name) && !(own && name.startsWith(own)),
    })
  }

  private async collect(
    { folder, snapshots, before }: Watched,
    after: Snapshot,
    run: { startedAt: number; foreign: Set<string>; shared: boolean },
    into: Observed,
  ): Promise<void> {
    const all = await snapshots.compare(before, after)
    if (all.length > MAX_CHANGED_FILES)
      throw new ReinsError(
        'TOO_MANY_CHANGES',
        `One of them changed more than ${MAX_CHANGED_FILES.toLocaleString('en-US')} files.`,
      )
    const gap = (names: string[], why: string): void => {
      const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : ''
      if (names.length) into.gaps.push(`${why}: ${names.slice(0, NAMES_SHOWN).join(', ')}${more}.`)
    }
    const skipped = new Set([...before.skipped.keys(), ...after.skipped.keys()])
    const isForeign = (path: string): boolean =>
      run.foreign.has(path) || (path.length > folder.length && isForeign(dirname(path)))
    gap(
      [...skipped].filter(name => before.skipped.get(name) !== after.skipped.get(name)),
      'Too large or unreadable, so not recorded',
    )
    gap(
      all.map(({ name }) => name).filter(name => isForeign(join(folder, name))),
      'Saved by you or another session while a command ran, so not counted as its change',
    )
    const swaps = all
      .filter(({ before: old, after: now }) => isLink(old) || isLink(now))
      .map(({ name }) => `${name}/`)
      .filter(link => all.some(({ name }) => name.startsWith(link)))
    gap(swaps, 'A folder and a link changed places, which was not recorded')

    const own = all.filter(
      ({ name }) =>
        !skipped.has(name) && !isForeign(join(folder, name)) && !swaps.some(link => `${name}/`.startsWith(link)),
    )
    const deleted = own.filter(({ name, after: now }) => !now && !isFile(join(folder, name)))
    const gone = new Set<string | undefined>(deleted.map(({ name }) => name))
    // A file can also enter or leave a snapshot because an ignore rule changed, or by a move out of an ignored folder. It is not new then.
    const written = own.filter(
      ({ name, movedFrom, before: old, after: now }) =>
        now && (old ?? (gone.has(movedFrom) || bornAt(join(folder, name)) >= run.startedAt)),
    )
    const real: Difference[] = [...deleted, ...written]
    const files = await snapshots.read([
      ...new Set(real.flatMap(({ before: old, after: now }) => [old?.id ?? [], now?.id ?? []].flat())),
    ])
    into.changes.push(
      ...(await mapFew(real, async ({ name, movedFrom, before: old, after: now }) => {
        const path = join(folder, name)
        const load = async (file: StoredFile | null): Promise<Content | null> => {
          if (!file) return null
          const bytes = files.get(file.id) as Buffer
          return isLink(file) ? linkTo(bytes) : this.contents.fromBytes(path, bytes, file.mode)
        }
        return {
          path,
          shared: run.shared || undefined,
          movedFrom: movedFrom && gone.has(movedFrom) ? join(folder, movedFrom) : undefined,
          before: await load(old),
          after: await load(now),
        }
      })),
    )
  }
}

function outermost(folder: string, _at: number, all: readonly string[]): boolean {
  return !all.some(other => other !== folder && contains(other, folder))
}

const isLink = (file: StoredFile | null): boolean => file !== null && file.mode === undefined
const isFile = (path: string): boolean => statOf(path)?.isDirectory() === false

function bornAt(path: string): number {
  const stats = statOf(path)
  return stats ? stats.birthtimeMs || stats.ctimeMs : Infinity
}
