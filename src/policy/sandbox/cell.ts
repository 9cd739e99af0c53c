/** What the commands of a session and its subagents share while any of them runs: a keeper, its network and the caches. */
import { utimesSync } from 'node:fs'
import { join } from 'node:path/posix'
import type { Context } from '@deepseek-ai/cordis'
import pLimit from 'p-limit'
import type { PathPolicy } from '../path-policy.ts'
import { openCaches, type Caches } from './caches.ts'
import { Keeper } from './keeper.ts'
import type { Runner } from './layout.ts'
import { Network } from './network.ts'

export interface Opened {
  readonly keeper: Keeper | undefined
  readonly network: Network
  readonly caches: Caches
  readonly turn: string
}

/** After a longer pause the user may have changed a cache, so the layers forget what they know of them. */
const FRESH_MS = 10_000
const IDLE_MS = 5 * 60_000
/** So that two keepers that start together do not both mount a layer. */
const starting = pLimit(1)

export class Cell {
  /** How many commands are using it. */
  users = 0
  private readonly ctx: Context
  private readonly runner: Runner
  private usedAt = 0
  private opened: Opened | undefined
  private idle: NodeJS.Timeout | undefined

  constructor(ctx: Context, runner: Runner) {
    this.ctx = ctx
    this.runner = runner
  }

  /** Call `release` afterwards, whether or not this succeeds. A keeper that has died is replaced. */
  enter(turn: string, policy: PathPolicy, store: string): Promise<Opened> {
    this.users += 1
    clearTimeout(this.idle)
    return starting(async () => {
      if (this.opened?.keeper?.alive === false) await this.close()
      if (this.opened?.turn === turn && Date.now() - this.usedAt < FRESH_MS) return this.opened
      this.usedAt = Date.now()
      const { runner, ctx } = this
      const argv = runner.keeperArgv?.bind(runner)
      const keeper = this.opened?.keeper ?? (argv && (await Keeper.start(argv, join(store, 'keepers'))))
      const mount = await ctx.subprocess.which('mount')
      const caches = await openCaches({
        store,
        keeper,
        mount,
        home: policy.home,
        roots: policy.roots,
        env: ctx.app.env,
      })
      utimesSync(join(store, 'caches'), new Date(), new Date())
      this.opened = { keeper, caches, turn, network: this.opened?.network ?? new Network(keeper) }
      return this.opened
    })
  }

  isIn(turn: string): boolean {
    return this.opened?.turn === turn
  }

  release(): void {
    this.users -= 1
    this.usedAt = Date.now()
    if (!this.users) this.idle = setTimeout(() => void this.close(), IDLE_MS).unref()
  }

  async close(): Promise<void> {
    const { opened } = this
    clearTimeout(this.idle)
    this.opened = undefined
    await opened?.network.close()
  }
}
