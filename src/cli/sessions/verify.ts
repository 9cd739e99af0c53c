/** `reins sessions verify`: reads every log to its end and says what state it is in. */
import { basename } from 'node:path'
import { codeOf, messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { spell } from '../../base/phrase.ts'
import type { InspectedSession, SessionPersistence } from '../../storage/service.ts'
import type { SubcommandOutput } from './service.ts'

interface Finding {
  readonly status: 'ok' | 'running' | 'torn' | 'corrupt' | 'unsupported'
  readonly detail?: string
}
interface Report extends Finding {
  readonly id: string
  readonly path: string
  readonly eventCount?: number
}

export async function verify(persistence: SessionPersistence): Promise<SubcommandOutput> {
  const reports: Report[] = []
  const unread: Report[] = []
  const paths = new Map<string, string>()
  const onUnread = (path: string, error: unknown, id = basename(path)): void => {
    const status = codeOf(error) === 'STORAGE_VERSION_UNSUPPORTED' ? 'unsupported' : 'corrupt'
    unread.push({ id, path, status, detail: messageOf(error) })
  }
  for (const root of await persistence.roots()) {
    const snapshots = await persistence.listSnapshots({ root, onUnread }).catch((error: unknown) => {
      onUnread(root, error)
    })
    for (const { header, path } of snapshots ?? []) if (!paths.has(header.id)) paths.set(header.id, path)
  }
  for (const [id, path] of paths) {
    const view = await persistence.inspect(id).catch((error: unknown) => {
      onUnread(path, error, id)
    })
    if (view) reports.push(defined({ id, path, eventCount: view.session.length, ...findingOf(view) }))
  }
  const bad = reports.filter(({ status }) => status === 'corrupt' || status === 'unsupported').length
  const all = [...reports, ...unread]
  const lines = all.map(
    ({ id, path, status, detail }) => `${status.padEnd(11)} ${id}${detail ? `\n  ${detail}\n  ${path}` : ''}`,
  )
  const problems: string[] = []
  if (unread.length) problems.push(`${unread.map(({ id }) => id).join(', ')} could not be read.`)
  if (bad)
    problems.push(`${bad} cannot be continued. Each opens read-only; \`reins sessions fork ID\` continues in a copy.`)
  return {
    json: all,
    text: () => [...lines, `Checked ${reports.length}; ${problems.join(' ') || 'nothing is damaged.'}`].join('\n'),
    exitCode: problems.length ? 1 : 0,
  }
}

function findingOf({ damage, writer, tornBytes }: InspectedSession): Finding {
  if (damage) return { status: damage.kind, detail: damage.message }
  if (writer) return { status: 'running', detail: `It is being written by ${spell(writer.description)}.` }
  if (!tornBytes) return { status: 'ok' }
  const detail = `Its last write, of ${tornBytes} bytes, is unfinished. Continuing the session saves them beside the log.`
  return { status: 'torn', detail }
}
