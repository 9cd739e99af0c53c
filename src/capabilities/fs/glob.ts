/** The body of `glob`. */
import type { ToolExecution } from '../../agent/tools/service.ts'
import type { GlobArgs } from './inputs.ts'
import { listCard, type Outcome } from './outcome.ts'
import type { Area } from './search-area.ts'
import { openScope, type SearchServices } from './search-scope.ts'

const SHOWN = 100
const MAX_SHOWN = 1000
const COUNTED = 200_000

interface Found {
  readonly path: string
  readonly depth: number
}

export async function glob(
  services: SearchServices,
  args: GlobArgs,
  area: Area,
  exec: ToolExecution,
): Promise<Outcome> {
  const limit = Math.min(args.limit ?? SHOWN, MAX_SHOWN)
  const scope = await openScope(services, area, exec)
  const nearest: Found[] = []
  let count = 0
  await scope.list(['--files'], (_, path) => {
    const found = { path, depth: depthOf(path) }
    const last = nearest[limit - 1]
    if (!last || isNearer(found, last)) {
      nearest.splice(nearest.findLastIndex(other => isNearer(other, found)) + 1, 0, found)
      nearest.splice(limit)
    }
    count++
    return count < COUNTED
  })
  const shown = nearest.map(({ path }) => path).sort()
  const capped = count >= COUNTED
  const lines = count ? [...shown] : ['No files match.']
  if (count > limit)
    lines.push(
      `[${limit} of ${capped ? 'at least ' : ''}${count} files, those nearest the top. Narrow the pattern or the path.]`,
    )
  const notes = await scope.gaps(count === 0)
  const items = shown.map(path => ({ path }))
  return { text: [...lines, ...notes].join('\n'), card: { ...listCard(items, count, capped), notes } }
}

/** When not all can be shown, those nearest the top say most about a project. */
function isNearer(a: Found, b: Found): boolean {
  return a.depth === b.depth ? a.path < b.path : a.depth < b.depth
}

function depthOf(path: string): number {
  let depth = 0
  for (let at = path.indexOf('/'); at >= 0; at = path.indexOf('/', at + 1)) depth++
  return depth
}
