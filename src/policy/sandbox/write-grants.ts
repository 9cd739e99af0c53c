/** Makes ready the paths that one command has been allowed to write. */
import { dirname } from 'node:path/posix'
import { ToolError } from '../../agent/tools/service.ts'
import type { FileSystem } from '../../capabilities/fs/service.ts'
import { quote } from '../../capabilities/shell/service.ts'
import type { HelperShell } from './helper-shell.ts'
import { under } from './layout.ts'
import { SECONDS, surveyOutside, type Sighting } from './survey.ts'

/** Only what exists can be mounted, so a granted path that is missing is made: a folder if it was given with a final slash. `free` is writable anyway. */
export async function mountable(
  grants: readonly [given: string, path: string][],
  free: readonly string[],
  shell: HelperShell,
  fs: FileSystem,
): Promise<string[]> {
  const mounted = await Promise.all(
    grants.map(async ([given, path]) => {
      if ((await fs.realPath(path)) !== path) return []
      if (await fs.stat(path)) return [path]
      if (under(free, path)) return []
      await shell.run(
        given.endsWith('/') ? `mkdir -p ${quote(path)}` : `mkdir -p ${quote(dirname(path))} && touch ${quote(path)}`,
      )
      if (!(await fs.stat(path)))
        throw new ToolError('SANDBOX_BAD_GRANT', `${path} does not exist and could not be created.`)
      return [path]
    }),
  )
  return mounted.flat()
}

/** A folder that may be written can be read too, and keeps its own secrets and guarded files. */
export async function lookThrough(folders: readonly string[], shell: HelperShell): Promise<Sighting[]> {
  const found = await surveyOutside(shell, folders, SECONDS.needed)
  if (!found)
    throw new ToolError(
      'SANDBOX_BAD_GRANT',
      `There is too much in ${folders.join(', ')} to look through for secrets. Ask for a smaller folder.`,
    )
  return found
}
