/** The mounted rows of one composition. */
import type { Context, Fiber, Plugin } from '@deepseek-ai/cordis'
import { messageOf } from '../base/errors.ts'
import { within } from '../base/waiting.ts'
import type { FindPlugin, FoundPlugin } from './catalogue.ts'
import { evaluate } from './expressions.ts'
import { rowError, type ComposedRow } from './rows.ts'
import { ConfigError, type App } from './service.ts'

const START_TIMEOUT_MS = 30_000

/** An enabled row, with what it has from the groups around it. */
interface ActiveRow extends ComposedRow {
  readonly inject: readonly string[]
  /** For each isolated service, the name of the copy that the row sees. */
  readonly realms: Readonly<Record<string, string>>
}
export interface LoadedRow extends ActiveRow, FoundPlugin {}

/** Runs each row's module, and mounts nothing. */
export function loadRows(rows: readonly ComposedRow[], find: FindPlugin): Promise<LoadedRow[]> {
  return Promise.all(activeRows(rows).map(async active => ({ ...active, ...(await find(active)) })))
}

function activeRows(rows: readonly ComposedRow[]): ActiveRow[] {
  const groups = new Map<string | undefined, Pick<ActiveRow, 'inject' | 'realms'>>([
    [undefined, { inject: [], realms: {} }],
  ])
  return rows.flatMap(composed => {
    const { id, disabled, group, inject = [], isolate = {} } = composed.row
    const around = groups.get(composed.parent)
    if (disabled || !around) return []
    const own = Object.entries(isolate).map(([key, label]): [string, string] => [
      key,
      label === true ? `${key} of ${id}` : `${key} as ${label}`,
    ])
    const active = {
      ...composed,
      inject: [...around.inject, ...inject],
      realms: { ...around.realms, ...Object.fromEntries(own) },
    }
    if (group) groups.set(id, active)
    return group ? [] : active
  })
}

export class Tree {
  readonly fibers = new Map<LoadedRow, Fiber>()
  private readonly realms = new Map<string, symbol>()
  private readonly ctx: Context
  private readonly app: App

  constructor(ctx: Context, app: App) {
    this.ctx = ctx
    this.app = app
  }

  /** Resolves once every row of the tree runs. Throws for the first that does not; `composition` helps to say why. */
  async mount(rows: readonly LoadedRow[], composition: readonly ComposedRow[] = []): Promise<void> {
    for (const loaded of rows) this.fibers.set(loaded, this.start(loaded))
    await this.settle()
    // A row that failed comes first: those that lack its service are only the consequence.
    for (const [loaded, fiber] of this.fibers) {
      if (!fiber.store)
        await fiber.await().catch((error: unknown) => {
          throw rowError(loaded, `failed to start: ${messageOf(error)}`)
        })
    }
    const waiting = [...this.fibers]
      .filter(([, fiber]) => !fiber.store)
      .map(([loaded, fiber]) => ({ loaded, missing: missingServices(fiber) }))
    if (waiting.length) throw lackOfService(waiting, composition)
  }

  async unmount(rows: readonly LoadedRow[]): Promise<void> {
    for (const loaded of rows.toReversed()) {
      const fiber = this.fibers.get(loaded)
      this.fibers.delete(loaded)
      if (fiber) await withinTimeout(fiber.dispose())
    }
    await this.settle()
  }

  private start({ row, plugin, inject, realms }: LoadedRow): Fiber {
    let { ctx } = this
    for (const [key, realm] of Object.entries(realms)) {
      if (!this.realms.has(realm)) this.realms.set(realm, Symbol(realm))
      ctx = ctx.isolate(key, this.realms.get(realm))
    }
    return ctx.plugin(inject.length ? needing(plugin, inject) : plugin, evaluate(row.config, this.app))
  }

  private async settle(): Promise<void> {
    const isBusy = ([, fiber]: [LoadedRow, Fiber]): boolean => fiber.inertia !== undefined
    for (;;) {
      const busy = [...this.fibers].filter(isBusy)
      if (!busy.length) return
      if (await withinTimeout(Promise.all(busy.flatMap(([, fiber]) => fiber.inertia ?? [])))) continue
      const stuck = busy.find(isBusy)
      if (stuck) throw rowError(stuck[0], `did not finish starting within ${START_TIMEOUT_MS / 1000} s.`)
    }
  }
}

/** Which row would have provided a service is unknown until it runs. The likely cause is the service that most rows lack, and a row that the user disabled. */
function lackOfService(
  waiting: readonly { loaded: LoadedRow; missing: readonly string[] }[],
  composition: readonly ComposedRow[],
): ConfigError {
  const lacking = (key: string): LoadedRow[] =>
    waiting.filter(({ missing }) => missing.includes(key)).map(({ loaded }) => loaded)
  const [key = '', ...others] = [...new Set(waiting.flatMap(({ missing }) => missing))].sort(
    (a, b) => lacking(b).length - lacking(a).length,
  )
  const disabled = composition.filter(({ row, sources }) => row.disabled && sources.at(-1)?.location)
  const { message, location } = rowError(
    lacking(key)[0] as LoadedRow,
    [
      `needs ${key}, which no running row provides.`,
      ...(others.length ? [`Also missing: ${others.join(', ')}.`] : []),
      ...disabled.map(({ row, sources }) => `The row "${row.id}" is disabled at ${sources.at(-1)?.label}.`),
    ].join(' '),
  )
  return new ConfigError(message, location ?? disabled.at(-1)?.sources.at(-1)?.location)
}

export function missingServices(fiber: Fiber): string[] {
  return Object.keys(fiber.inject).filter(key => fiber.ctx.get(key) === undefined)
}

/** False if the work is still not done when the time is up. */
export async function withinTimeout(work: Promise<unknown>): Promise<boolean> {
  const done = work.then(() => true)
  return (await within(START_TIMEOUT_MS, done)) ?? false
}

/** The plugin with more services to wait for. A class cannot be copied, so it goes behind a proxy. */
function needing(plugin: Plugin, more: readonly string[]): Plugin {
  const own = plugin.inject ?? []
  const inject = Array.isArray(own)
    ? [...own, ...more]
    : { ...Object.fromEntries(more.map(key => [key, null])), ...own }
  return typeof plugin === 'function'
    ? new Proxy(plugin, { get: (target, key): unknown => (key === 'inject' ? inject : Reflect.get(target, key)) })
    : { ...plugin, inject }
}
