/**
 * Which session each page went to last. VS Code saves a page's own state only now and then, so after a crash, or a reload in a browser,
 * it may hand back an earlier one: a New Session view in place of the session that was started there.
 */
import type { Context } from '@deepseek-ai/cordis'
import { isName, isRecord, isUint } from '../../base/json.ts'
import type { Domain } from '../../storage/domains/service.ts'
import type { Visit } from '../../view/protocol.ts'

const PAGES_KEPT = 200

interface LastVisit {
  readonly count: number
  readonly sessionId: string | null
}
interface State {
  readonly global: null
  readonly tables: { readonly pages: Readonly<Record<string, LastVisit>> }
}

export class Visits {
  private readonly ctx: Context
  private readonly domain: Domain<State>

  constructor(ctx: Context) {
    this.ctx = ctx
    this.domain = ctx.storageDomain.open<State>({
      name: 'editor_pages',
      version: 1,
      cache: true,
      initial: { global: null, tables: { pages: {} } },
    })
  }

  note({ page, count }: Visit, sessionId: string | undefined): void {
    this.domain
      .update(state => {
        const others = Object.entries(state.tables.pages)
          .filter(([id]) => id !== page)
          .slice(1 - PAGES_KEPT)
        return {
          ...state,
          tables: { pages: { ...Object.fromEntries(others), [page]: { count, sessionId: sessionId ?? null } } },
        }
      })
      .catch(this.warn)
  }

  /** What a page saved, unless it is known to have gone on since. Its draft was then another session's. */
  async latest(
    saved: unknown,
  ): Promise<{ readonly visit?: Visit; readonly sessionId?: unknown; readonly draft?: unknown }> {
    const { visit, ...rest } = isRecord(saved) ? saved : {}
    if (!isRecord(visit) || !isName(visit.page) || !isUint(visit.count)) return rest
    const { page, count } = visit
    const noted = (await this.domain.read().catch(this.warn))?.tables.pages[page]
    if (noted && noted.count > count && noted.sessionId !== rest.sessionId)
      return { visit: { page, count: noted.count }, sessionId: noted.sessionId }
    return { ...rest, visit: { page, count: Math.max(count, noted?.count ?? 0) } }
  }

  private readonly warn = (error: unknown): undefined => {
    this.ctx.logger.warn(error)
    return undefined
  }
}
