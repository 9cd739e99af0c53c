/** Starts the product: mounts a profile's rows on an empty root, and waits until all of them run. */
import { Context, Logger } from '@deepseek-ai/cordis'
import type {} from '../agent/service.ts'
import type {} from '../session/service.ts'
import { catalogue, type FindPlugin } from './catalogue.ts'
import { abbreviateHome } from './home.ts'
import { readLayers } from './profile.ts'
import { composeRows, type Bundle, type ComposedRow, type Layer } from './rows.ts'
import type { App, Loader } from './service.ts'
import { loadRows, Tree, withinTimeout } from './tree.ts'
import './zod-messages.ts'

export type LogLevel = 'error' | 'warn' | 'info' | 'debug'

export interface BootOptions {
  readonly app: App
  readonly bundles: readonly Bundle[]
  /** Bundles whose plugins a row may name, though their own rows are not mounted. */
  readonly library?: readonly Bundle[]
  readonly patchFiles?: readonly string[]
  /** Applied last. */
  readonly layers?: readonly Layer[]
  /** Chooses among the composed rows those to start. */
  readonly select?: ((rows: readonly ComposedRow[]) => readonly ComposedRow[]) | undefined
  /** Services that the front end brings, by key. */
  readonly services?: Readonly<Record<string, unknown>>
  readonly log: (level: LogLevel, text: string) => void
}

export interface Booted {
  readonly ctx: Context
  readonly tree: Tree
  isStopping(): boolean
  /** Stops the agents, saves every session, and unloads every row. `onUnsaved` gets a failure while there is still time to save. */
  dispose(onUnsaved?: (failure: unknown) => Promise<void>): Promise<void>
}

const EVERY_LEVEL = 3

export async function compose({
  app,
  bundles,
  patchFiles = [],
  layers = [],
  log,
}: BootOptions): Promise<ComposedRow[]> {
  return composeRows([...(await readLayers(app, bundles, patchFiles)), ...layers], message => {
    log('warn', abbreviateHome(message, app.home))
  })
}

export function catalogueOf({ app, bundles, library = [] }: BootOptions): FindPlugin {
  return catalogue(app, [...bundles, ...library])
}

export async function boot(options: BootOptions): Promise<Booted> {
  const { app, services, log } = options
  const composition = await compose(options)
  const rows = await loadRows(options.select?.(composition) ?? composition, catalogueOf(options))
  const ctx = new Context()
  const tree = new Tree(ctx, app)
  // Cordis logs a row's failure without saying which row; a boot that fails reports it better.
  let held: Parameters<typeof log>[] | undefined = []
  ctx.logger.exporter({
    levels: { default: EVERY_LEVEL },
    export(message) {
      const entry: Parameters<typeof log> = [message.type, Logger.format(this, message)]
      if (held) held.push(entry)
      else log(...entry)
    },
  })
  try {
    for (const [key, value] of Object.entries({ app, loader: loaderOf(options), ...services })) ctx.provide(key, value)
    await tree.mount(rows, composition)
  } catch (error) {
    await withinTimeout(ctx.fiber.dispose())
    throw error
  }
  for (const entry of held) log(...entry)
  held = undefined
  ctx.emit('app/ready')
  let disposal: Promise<void> | undefined
  return {
    ctx,
    tree,
    isStopping: () => disposal !== undefined,
    dispose(onUnsaved) {
      disposal ??= closeSessions(ctx, () => ctx.parallel('app/shutdown'))
        .catch(onUnsaved)
        .finally(() => ctx.fiber.dispose())
      return disposal
    },
  }
}

function loaderOf(options: BootOptions): Loader {
  const read = async (file: string): Promise<ComposedRow[]> =>
    composeRows([(await import('./patch-file.ts')).readRows(file)], message => {
      options.log('warn', message)
    })
  return {
    mountRows: async (ctx, file) =>
      new Tree(ctx, options.app).mount(await loadRows(await read(file), catalogueOf(options))),
    checkRows: async file => {
      await read(file)
    },
  }
}

/** Stops the agents and saves every session. `between` runs while the sessions are still live. One failure skips nothing else. */
export async function closeSessions(ctx: Context, between?: () => Promise<void>): Promise<void> {
  const failures: unknown[] = []
  const note = (error: unknown): void => {
    failures.push(error)
  }
  await ctx.get('agents')?.disposeAll().catch(note)
  await between?.().catch(note)
  const sessions = ctx.get('sessions')
  for (const session of sessions?.list() ?? []) await sessions?.dispose(session).catch(note)
  if (failures.length) throw failures[0]
}
