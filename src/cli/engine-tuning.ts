/** Tunes V8 for a task of many steps or a long reply. Not for the editor, whose process is not ours to tune. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../session/service.ts'

export const name = 'engine-tuning'

/** Short runs are spared the cost of loading `node:v8`. */
const LONG_RUN_EVENTS = 60

/** Each with V8's own value and ours. */
const FLAGS = [
  // The log keeps every delta, which V8 takes as a reason to double its young generation again and again, to some 30 MB that gain nothing.
  ['semi-space-growth-factor', 2, 1],
  // Optimising code that runs a few times in each step costs more than it ever saves.
  ['invocation-count-for-turbofan', 3000, 60_000],
  ['wasm-tiering-budget', 13_000_000, 200_000_000],
] as const

export function apply(ctx: Context): void {
  // The names and values are those of Node 22.
  const flags = process.versions.v8.startsWith('12.4.') ? FLAGS : FLAGS.slice(0, 1)
  const stop = ctx.on('session/entries', session => {
    if (session.length - session.firstLiveSeq < LONG_RUN_EVENTS) return
    stop()
    const v8 = (process as Partial<typeof process>).getBuiltinModule?.('node:v8')
    for (const [flag, , ours] of flags) v8?.setFlagsFromString(`--${flag}=${ours}`)
    // V8 refuses a code cache that was written under other flags.
    ctx.effect(() => () => {
      for (const [flag, own] of flags) v8?.setFlagsFromString(`--${flag}=${own}`)
    })
  })
}
