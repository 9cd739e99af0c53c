/** Property tests repeat from one seed. Set REINS_SEED to try another. */
import * as fc from 'fast-check'

fc.configureGlobal({ seed: Number(process.env.REINS_SEED ?? 20270102) })
