/** Read before write: an agent may only change a file that it has seen. What it has seen is in its log, so a resume keeps it. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { sessionFold } from '../../session/fold.ts'
import { defined, isRecord } from '../../base/json.ts'
import type { WriteIntent } from './service.ts'

export const name = 'fs-observation-policy'

/** Texts are kept only to tell a model what it missed, so the oldest are dropped. */
const KEPT_CHARS = 4 << 20

/** `seq` orders a sighting against the log, which another process may have continued. */
type Sightings = Map<string, { readonly version: string | undefined; readonly seq: number }>

const logged = sessionFold<Sightings>(
  () => new Map(),
  (sightings, event) => {
    const meta = event.type === 'tool/result' && event.surfaceOp === 'append' ? event.data.meta : undefined
    for (const [path, version] of Object.entries(isRecord(meta) && isRecord(meta.seen) ? meta.seen : {})) {
      sightings.set(path, { version: typeof version === 'string' ? version : undefined, seq: event.seq })
    }
    return sightings
  },
)

export function apply(ctx: Context): void {
  const live = new WeakMap<Agent, Sightings>()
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
  const lastSeen = (agent: Agent, path: string): WriteIntent | undefined => {
    const [here, inLog] = [live.get(agent)?.get(path), logged(agent.session).get(path)]
    const version = (here && here.seq > (inLog?.seq ?? -1) ? here : inLog)?.version
    return version === undefined ? undefined : defined({ kind: 'replace' as const, version, seen: texts.get(version) })
  }

  ctx.on('fs/observed', (agent, path, version, text) => {
    live.set(agent, (live.get(agent) ?? (new Map() as Sightings)).set(path, { version, seq: agent.session.length }))
    if (version !== undefined && text !== undefined && text.length <= KEPT_CHARS / 2) keep(version, text)
  })
  ctx.on('fs/write-intent', (agent, path) => lastSeen(agent, path) ?? { kind: 'create' })
  ctx.on('fs/edit-intent', (agent, path) => {
    const intent = lastSeen(agent, path)
    if (!intent) throw new ToolError('FS_NOT_OBSERVED', `Read ${path} before you edit it.`)
    return intent
  })
}
