/** Words a server's locations for the model: bounded, without the files that policy hides, and with no text from outside the workspace. */
import type { ListItem } from '../../base/card.ts'
import { defined } from '../../base/json.ts'
import { listCard, type Outcome } from '../fs/outcome.ts'
import { RESULT_BYTES } from '../fs/page.ts'
import { hiddenFrom, shownPath } from '../fs/paths.ts'
import { contains } from '../fs/service.ts'
import { LINE_BREAK, type Services } from './request.ts'
import type { Diagnostic, FilePosition } from './service.ts'

const SHOWN = 200
const TEXT_CHARS = 400

/** Without a `label`, the line at the place is shown. */
export interface Entry extends FilePosition {
  readonly label?: string
}

export async function listLocations(
  { app, fs, exec: { agent } }: Services,
  entries: readonly Entry[],
  none: string,
  limit: number = SHOWN,
): Promise<Outcome> {
  const { cwd } = agent.session.header
  const hidden = await hiddenFrom(agent)
  const roots = await Promise.all([...(cwd === undefined ? [] : [cwd]), ...app.roots()].map(root => fs.realPath(root)))
  const reals = new Map<string, string>()
  for (const { path } of entries) if (!reals.has(path)) reals.set(path, await fs.realPath(path))
  const visible = entries.filter(({ path }) => !hidden(reals.get(path) ?? path))
  const texts = new Map<string, string[] | undefined>()
  const sourceLine = async ({ path, line }: FilePosition): Promise<string | undefined> => {
    const inside = roots.some(root => contains(root, reals.get(path) ?? path))
    if (inside && !texts.has(path))
      texts.set(path, (await fs.readText(path).catch(() => undefined))?.text.split(LINE_BREAK))
    return texts.get(path)?.[line]?.trim()
  }

  const lines: string[] = []
  const locations: ListItem[] = []
  let bytes = 0
  for (const entry of visible.slice(0, limit)) {
    const path = shownPath(entry.path, cwd)
    const label = entry.label ?? (await sourceLine(entry))
    const text = label?.slice(0, TEXT_CHARS).toWellFormed()
    const line = `${path}:${entry.line + 1}:${entry.character + 1}${text ? ` ${text}` : ''}`
    bytes += Buffer.byteLength(line) + 1
    if (bytes > RESULT_BYTES - 200) break
    lines.push(line)
    locations.push(defined({ path, line: entry.line + 1, text }))
  }
  if (lines.length < visible.length)
    lines.push(`[${visible.length - lines.length} more are not shown. Ask something narrower, or use grep.]`)
  return { text: lines.join('\n') || none, card: listCard(locations, visible.length) }
}

export function diagnosticEntry(path: string, { line, character, severity, code, message }: Diagnostic): Entry {
  return { path, line, character, label: `${severity}${code && ` ${code}`}: ${message.replace(/\s*\n\s*/g, ' ')}` }
}
