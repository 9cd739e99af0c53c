/** Copying sessions in from a dsh home, a folder of logs or one file. The source is only ever read. */
import { stat, utimes } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { expandHome, userHome } from '../../boot/service.ts'
import type {} from '../../llm/selection/service.ts'
import type {} from '../../llm/service.ts'
import { codeOf, ignoreMissing, messageOf, ReinsError } from '../../base/errors.ts'
import { messageOfEvent, isSurfaceEvent } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import type { Block } from '../../session/messages.ts'
import { isChunkRun, type LogEntry } from '../../session/entries.ts'
import type { Session } from '../../session/session.ts'
import { imagesIn } from '../../storage/blobs/service.ts'
import type { Damage } from '../../storage/service.ts'
import type { ImportResult } from './service.ts'

declare module '../../session/events.ts' {
  interface SessionEventMap {
    /** Keeps the place of an event that an import left behind. */
    'reins/not-imported': { type: string }
  }
}

/** What a log says about permissions was decided elsewhere. So were Reins' own events, which name files to restore. */
const LEFT_BEHIND = /^(?:permission\/preset|sandbox\/mode|approval\/policy|reins\/.*)$/

interface Source {
  readonly path: string
  readonly id: string
  readonly updatedAt: number
  readonly damage?: Damage | undefined
}

export async function importSessions(ctx: Context, given?: string): Promise<ImportResult[]> {
  const location = resolve(
    expandHome([given, ctx.app.env.DSH_HOME].find(path => path?.trim()) ?? join('~', '.dsh'), userHome(ctx.app)),
  )
  const present = await ctx.sessionPersistence.listRevisions()
  const results: ImportResult[] = []
  for (const source of await sourcesIn(ctx, location)) {
    const outcome =
      present.has(source.id) && !source.damage ? { status: 'present' as const } : await importOne(ctx, source, location)
    results.push({ id: source.id, source: source.path, ...outcome })
  }
  return results
}

async function sourcesIn({ sessionPersistence: persistence }: Context, location: string): Promise<Source[]> {
  const stats = await stat(location).catch(ignoreMissing)
  if (!stats)
    throw new ReinsError(
      'IMPORT_SOURCE_MISSING',
      `${location} does not exist. Name a dsh home, a folder of logs or a log file.`,
    )
  if (stats.isFile()) {
    const { meta, damage, session } = await persistence.inspectFile(location, { finished: true })
    return [
      {
        path: location,
        id: meta.id,
        updatedAt: stats.mtimeMs,
        damage: session.length && meta.cwd ? undefined : damage,
      },
    ]
  }
  const root = (await stat(join(location, 'sessions')).catch(ignoreMissing)) ? join(location, 'sessions') : location
  return (await persistence.listSnapshots({ root })).map(({ header, path, updatedAt, damage }) => ({
    path,
    id: header.id,
    updatedAt,
    damage,
  }))
}

/** One log that fails hides no other, but a disk that takes nothing ends the import. */
async function importOne(
  ctx: Context,
  source: Source,
  location: string,
): Promise<Pick<ImportResult, 'status' | 'note'>> {
  if (source.damage) return { status: 'skipped', note: source.damage.message }
  const { sessionPersistence: persistence } = ctx
  try {
    const { meta, session, damage, tornBytes } = await persistence.inspectFile(source.path, { finished: true })
    if (damage && (damage.kind === 'unsupported' || !session.length)) return { status: 'skipped', note: damage.message }
    if (!session.length) return { status: 'skipped', note: 'The log has no events.' }
    // A log lies in <home>/sessions/<project>/<id>, whichever of these the user named.
    const missing = await copyImages(ctx, session, [location, resolve(source.path, '../../../..')])
    await persistence.create(meta)
    await persistence.append(meta.id, [...session.entries.map(withoutPermissions), ...modelChange(ctx, session)])
    // An old session must not become the one that `--continue` picks.
    const path = persistence.locate(meta)?.path
    if (path) await utimes(path, new Date(), new Date(source.updatedAt))
    const problem = damage?.message ?? (tornBytes ? 'The log ends in an unfinished write.' : undefined)
    const notes = [
      problem && `${problem} What comes before was imported.`,
      missing && `${missing} of its images could not be found.`,
    ]
    return defined({ status: 'imported', note: notes.filter(Boolean).join(' ') || undefined })
  } catch (error) {
    if (codeOf(error) === 'SESSION_WRITE_FAILED') throw error
    return codeOf(error) === 'SESSION_ALREADY_EXISTS'
      ? { status: 'present' }
      : { status: 'skipped', note: messageOf(error) }
  }
}

function withoutPermissions(entry: LogEntry): LogEntry {
  if (isChunkRun(entry) || !LEFT_BEHIND.test(entry.type)) return entry
  return { type: 'reins/not-imported', seq: entry.seq, time: entry.time, data: { type: entry.type }, ignorable: true }
}

/** A session whose provider only dsh had goes on with the default model. */
function modelChange(ctx: Context, session: Session): LogEntry[] {
  const used = session.last('request/header')?.data.header.config.provider
  const data = ctx.get('agentDefaultModel')?.currentSelection()
  const providers = ctx.get('llm')?.listProviders() ?? []
  if (!used || !data || providers.some(({ id }) => id === used)) return []
  return [{ type: 'reins/model', seq: session.length, time: Date.now(), data: { ...data }, ignorable: true }]
}

/** Resolves to how many are neither in one of the `homes` nor here already. */
async function copyImages(ctx: Context, session: Session, homes: readonly string[]): Promise<number> {
  const blocks = session.entries.flatMap(entry =>
    !isChunkRun(entry) && isSurfaceEvent(entry) ? (messageOfEvent(entry)?.content ?? []) : [],
  )
  let missing = 0
  for (const id of new Set(blocks.flatMap(imageIds))) {
    let bytes: Buffer | undefined
    for (const home of [...homes, ctx.app.home]) bytes ??= await imagesIn(ctx, home).get(id)
    if (bytes) await imagesIn(ctx, ctx.app.home).put(bytes)
    else missing++
  }
  return missing
}

function imageIds(block: Block): string[] {
  if (block.type === 'image') return [block.attachment.attachmentId]
  return block.type === 'tool-result' ? block.content.flatMap(imageIds) : []
}
