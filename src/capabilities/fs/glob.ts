/** The body of `glob`. */
import type { ToolExecution } from '../../agent/tools/service.ts'
import { listCard, type Outcome } from './outcome.ts'
import type { Area } from './search-area.ts'
import { openScope, type SearchServices } from './search-scope.ts'

const SHOWN = 100
const COUNTED = 200_000

interface Found {
  readonly path: string
  readonly depth: number
}

/** When not all can be shown, those nearest the top say most about a project. */
const nearestFirst = (a: Found, b: Found): number => a.depth - b.depth || (a.path < b.path ? -1 : 1)

export async function glob(services: SearchServices, area: Area, exec: ToolExecution): Promise<Outcome> {
  const scope = await openScope(services, area, exec)
  const nearest: Found[] = []
  let count = 0
  await scope.list(['--files'], (_, path) => {
    const [found, last] = [{ path, depth: depthOf(path) }, nearest[SHOWN - 1]]
    if (!last || nearestFirst(found, last) < 0) {
      nearest.splice(nearest.findLastIndex(other => nearestFirst(other, found) < 0) + 1, 0, found)
      nearest.splice(SHOWN)
    }
    return ++count < COUNTED
  })
  const shown = nearest.map(({ path }) => path).sort()
  const capped = count >= COUNTED
  const more =
    count > SHOWN
      ? `\n[${SHOWN} of ${capped ? 'at least ' : ''}${count} files, those nearest the top. Narrow the pattern or the path.]`
      : ''
  return {
    text: shown.join('\n') + more || 'No files match.',
    card: listCard(
      shown.map(path => ({ path })),
      count,
      capped,
    ),
  }
}

function depthOf(path: string): number {
  let depth = 0
  for (let at = path.indexOf('/'); at >= 0; at = path.indexOf('/', at + 1)) depth++
  return depth
}
