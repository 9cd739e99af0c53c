/** Words a server's places for the model: bounded, without the files that policy hides, and with no text from outside the workspace. */
import type { ListItem } from '../../base/card.ts'
import { defined } from '../../base/json.ts'
import { listCard, type Outcome } from '../fs/outcome.ts'
import { RESULT_BYTES } from '../fs/page.ts'
import { shownPath } from '../fs/paths.ts'
import { contains, type PathTest } from '../fs/service.ts'
import { LINE_BREAK, type Services } from './request.ts'
import type { Diagnostic, Place } from './service.ts'

const SHOWN = 200
const TEXT_CHARS = 400

/** Without a `label`, the line at the place is shown. */
export interface Entry extends Place {
  readonly label?: string
}

export async function listPlaces(
  { app, fs, exec: { agent } }: Services,
  entries: readonly Entry[],
  none: string,
  limit: number = SHOWN,
): Promise<Outcome> {
  const { cwd } = agent.session.header
  const hidden = await agent.events.waterfall('fs/hidden', agent, () => Promise.resolve<PathTest>(() => false))
  const roots = await Promise.all([...(cwd === undefined ? [] : [cwd]), ...app.roots()].map(root => fs.realPath(root)))
  const reals = new Map(
    await Promise.all(
      [...new Set(entries.map(({ path }) => path))].map(async path => [path, await fs.realPath(path)] as const),
    ),
  )
  const visible = entries.filter(({ path }) => !hidden(reals.get(path) ?? path))
  const texts = new Map<string, string[] | undefined>()
  const sourceLine = async ({ path, line }: Place): Promise<string | undefined> => {
    const inside = roots.some(root => contains(root, reals.get(path) ?? path))
    if (inside && !texts.has(path))
      texts.set(path, (await fs.readText(path).catch(() => undefined))?.text.split(LINE_BREAK))
    return texts.get(path)?.[line]?.trim()
  }

  const rows: string[] = []
  const locations: ListItem[] = []
  let bytes = 0
  for (const entry of visible.slice(0, limit)) {
    const [path, text] = [
      shownPath(entry.path, cwd),
      (entry.label ?? (await sourceLine(entry)))?.slice(0, TEXT_CHARS).toWellFormed(),
    ]
    const row = `${path}:${entry.line + 1}:${entry.character + 1}${text ? ` ${text}` : ''}`
    if ((bytes += Buffer.byteLength(row) + 1) > RESULT_BYTES - 200) break
    rows.push(row)
    locations.push(defined({ path, line: entry.line + 1, text }))
  }
  if (rows.length < visible.length)
    rows.push(`[${visible.length - rows.length} more are not shown. Ask something narrower, or use grep.]`)
  return { text: rows.join('\n') || none, card: listCard(locations, visible.length) }
}

export function diagnosticEntry(path: string, { line, character, severity, code, message }: Diagnostic): Entry {
  return { path, line, character, label: `${severity}${code && ` ${code}`}: ${message.replace(/\s*\n\s*/g, ' ')}` }
}
