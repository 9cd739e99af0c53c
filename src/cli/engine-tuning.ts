/**
 * Stops V8's young generation from growing in a long run. The log keeps every delta, which V8 takes as a reason to double it
 * again and again. On Node 26, an answer of 100,000 deltas peaks at 124 MB with this and at 149 MB without, for the same CPU
 * time, and the bench's limit is 0.65 of the best peer's memory. Not for the editor, whose process is not ours to tune.
 */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../session/service.ts'

export const name = 'engine-tuning'

/** Short runs are spared the cost of loading `node:v8`. */
const LONG_RUN_EVENTS = 60

export function apply(ctx: Context): void {
  const stop = ctx.on('session/entries', session => {
    if (session.length - session.firstLiveSeq < LONG_RUN_EVENTS) return
    stop()
    const v8 = process.getBuiltinModule('node:v8')
    v8.setFlagsFromString('--semi-space-growth-factor=1')
    // V8 refuses a code cache that was written under other flags, so its own value comes back.
    ctx.effect(() => () => v8.setFlagsFromString('--semi-space-growth-factor=2'))
  })
}
