/** Read before write: an agent may only replace a file that it has seen. What it has seen is in its log, so a resume keeps it. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import { sessionFold } from '../../session/fold.ts'
import { defined, isRecord } from '../../base/json.ts'
import type { WriteIntent } from './service.ts'

export const name = 'fs-observation-policy'

/** Texts are kept only to tell a model what it missed, so the oldest are dropped. */
const KEPT_CHARS = 4 << 20

/** By path. `seq` orders an observation against the log, which another process may have continued. */
type Observations = Map<string, { readonly version: string | undefined; readonly seq: number }>

const logged = sessionFold<Observations>(
  () => new Map(),
  (observations, event) => {
    const meta = event.type === 'tool/result' && event.surfaceOp === 'append' ? event.data.meta : undefined
    const seen = isRecord(meta) && isRecord(meta.seen) ? meta.seen : {}
    for (const [path, version] of Object.entries(seen))
      observations.set(path, { version: typeof version === 'string' ? version : undefined, seq: event.seq })
    return observations
  },
)

export function apply(ctx: Context): void {
  const live = new WeakMap<Agent, Observations>()
  const texts = new Map<string, string>()
  let keptChars = 0
  const keep = (version: string, text: string): void => {
    if (!texts.delete(version)) keptChars += text.length
    texts.set(version, text)
    for (const [oldest, { length }] of texts) {
      if (keptChars <= KEPT_CHARS) break
      texts.delete(oldest)
      keptChars -= length
    }
  }
  const lastSeen = (agent: Agent, path: string): WriteIntent => {
    const here = live.get(agent)?.get(path)
    const inLog = logged(agent.session).get(path)
    const version = (here && here.seq > (inLog?.seq ?? -1) ? here : inLog)?.version
    if (version === undefined) return { kind: 'create' }
    return defined({ kind: 'replace' as const, version, seen: texts.get(version) })
  }

  ctx.on('fs/observed', (agent, path, version, text) => {
    const observations = live.get(agent) ?? (new Map() as Observations)
    live.set(agent, observations.set(path, { version, seq: agent.session.length }))
    if (version !== undefined && text !== undefined && text.length <= KEPT_CHARS / 2) keep(version, text)
  })
  ctx.on('fs/write-intent', lastSeen)
  ctx.on('fs/edit-intent', lastSeen)
}
