/** `sessionPersistence.changes`: which logs an index has to read again. */
import { uptime } from 'node:os'
import { attempt } from '../../base/errors.ts'
import type { LogChanges } from '../service.ts'
import type { Catalogue } from './catalogue.ts'

/** Another program leaves no mark when it changes a log in place, so every log is looked at this often. */
const TRUST_MS = 60 * 60_000
/** Finding more logs than this one by one takes longer than listing all. */
const FEW = 100
/** A log that changed this lately may be half copied. */
const SETTLE_MS = 2000

interface Cursor {
  readonly listedAt: number
  readonly roots: readonly string[]
  /** The state of each root's survey. */
  readonly states: readonly unknown[]
  /** Logs that may change with no further sign: being written, or half copied. */
  readonly unsettled: readonly string[]
}

export async function changesSince(catalogue: Catalogue, cursor: string | undefined): Promise<LogChanges> {
  const now = Date.now()
  const roots = await catalogue.roots()
  const known = trusted(cursor, roots, now)
  const surveys = await Promise.all(
    roots.map(async (root, at) => (await catalogue.store(root)).survey?.(known?.states[at])),
  )
  const suspects = new Set([...(known?.unsettled ?? []), ...surveys.flatMap(survey => survey?.ids ?? [])])
  // After the marks and before the logs: a writer whose mark was seen has either finished by now, or is still to be waited for.
  const claims = suspects.size ? roots.map(root => catalogue.locksOf(root).claimed()) : []
  const complete = !known || suspects.size > FEW || surveys.some(survey => !survey?.sufficient)
  const stats = complete
    ? await catalogue.stats()
    : new Map(await Promise.all([...suspects].map(async id => [id, (await catalogue.find(id))?.stat()] as const)))
  const unsettled = [...suspects].filter(id => {
    const stat = stats.get(id)
    return !stat || Math.abs(now - stat.updatedAt) < SETTLE_MS || claims.some(isClaimed => isClaimed(id))
  })
  const next: Cursor = {
    listedAt: complete ? now : known.listedAt,
    roots,
    states: surveys.map(survey => survey?.state),
    unsettled,
  }
  return {
    complete,
    revisions: new Map([...stats].map(([id, stat]) => [id, stat?.revision])),
    cursor: JSON.stringify(next),
  }
}

/** Marks are not synced, so a power cut may have lost some from before the machine started. */
function trusted(cursor: string | undefined, roots: readonly string[], now: number): Cursor | undefined {
  const known = attempt(() => JSON.parse(cursor ?? '') as Cursor)
  const age = now - (known?.listedAt ?? 0)
  return age >= 0 && age < Math.min(TRUST_MS, uptime() * 1000) && known?.roots.join('\0') === roots.join('\0')
    ? known
    : undefined
}
