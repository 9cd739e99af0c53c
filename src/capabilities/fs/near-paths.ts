/** Names the files that a path which leads nowhere may have meant. */
import { basename, dirname, join } from 'node:path'
import { distance } from 'fastest-levenshtein'
import type { ToolExecution } from '../../agent/tools/service.ts'
import { shownPath } from './paths.ts'
import { contains, type FileSystem } from './service.ts'

const SHOWN = 3
const SCANNED_FILES = 50_000

/** For the first path of the call that is missing and has a near match. Empty if there is none. */
export async function nearPathsHint(fs: FileSystem, { access, agent, signal }: ToolExecution): Promise<string> {
  const { cwd } = agent.session.header
  const paths = access.flatMap(item => ('path' in item ? fs.locate(item.path, agent.session) : []))
  for (const path of paths) {
    if (await fs.stat(path)) continue
    let near = await respellings(fs, path)
    if (!near.length && cwd !== undefined) near = await namesakes(fs, path, cwd, signal)
    if (near.length) return ` Did you mean ${near.map(other => quoted(shownPath(other, cwd))).join(' or ')}?`
  }
  return ''
}

/** What exists under a name like this one, in this folder or in one with a name like it. */
async function respellings(fs: FileSystem, path: string): Promise<string[]> {
  const parent = dirname(path)
  if (parent === path) return []
  const folders = (await fs.stat(parent)) ? [parent] : await respellings(fs, parent)
  const found: { path: string; cost: number }[] = []
  for (const folder of folders) {
    const entries = await fs.listDir(folder).catch(() => [])
    for (const { name } of entries) found.push({ path: join(folder, name), cost: costOf(basename(path), name) })
  }
  const least = found.reduce((cost, entry) => Math.min(cost, entry.cost), Number.MAX_VALUE)
  return found
    .filter(({ cost }) => cost === least)
    .slice(0, SHOWN)
    .map(entry => entry.path)
}

/** The project's files of the same name, the likeliest first. */
async function namesakes(fs: FileSystem, path: string, cwd: string, signal: AbortSignal): Promise<string[]> {
  const name = folded(basename(path))
  const files = await fs.listFiles(cwd, { signal, limit: SCANNED_FILES }).catch(() => [])
  const wanted = contains(cwd, path) ? shownPath(path, cwd) : path
  return files
    .filter(file => folded(basename(file)) === name)
    .sort((a, b) => distance(a, wanted) - distance(b, wanted))
    .slice(0, SHOWN)
    .map(file => join(cwd, file))
}

/** Infinite for names that are not alike. */
function costOf(wanted: string, name: string): number {
  const edits = distance(folded(wanted), folded(name))
  const stem = (text: string): string => folded(text).replace(/(?<=.)\.\w+$/, '')
  if (edits <= Math.min(2, stem(wanted).length / 3)) return edits
  return stem(wanted) === stem(name) ? 1.5 : Infinity
}

/** The same for names that look the same, and for one with the quotes, the `@` or the line number of a mention left on it. */
function folded(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/:\d+([:-]\d+)?$/, '')
    .replace(/['"`‘’“”@\\]/g, '')
    .trim()
}

/** As a JSON string that shows the characters which cannot be seen, so that the model can copy it into a call. */
function quoted(path: string): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`
  return JSON.stringify(path).replace(/[^\S ]|[\u0300-\u036F]|[\u200B-\u200F‘’“”]/g, escape)
}
