/** Makes ready the paths that one command has been allowed to write. Only what exists can be mounted. */
import { mkdirSync, rmdirSync, unlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname } from 'node:path/posix'
import { statOf } from '../../base/disk.ts'
import { attempt } from '../../base/errors.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { messageOf } from '../../base/errors.ts'
import type { SimpleCommand } from '../command-line.ts'
import { under } from '../paths.ts'
import { realOf } from './scan.ts'
import type { Situation } from './situation.ts'
import type { Supervisor } from './supervisor.ts'
import type { View } from './visibility.ts'
import type { Workspace } from './workspace.ts'

export interface Writing {
  readonly paths: readonly string[]
  /** The guarded paths among those that were granted. */
  readonly guarded: readonly string[]
  /** The granted paths that had to be made first, as a guess at a file or a folder. */
  readonly made: readonly string[]
  readonly supervisors: readonly Supervisor[]
  /** Call when the command has ended. */
  tidy(): void
}

interface WriteGrant {
  /** What to mount. */
  readonly path: string
  readonly made?: string
  /** Removes what was made for the command, if it left that unused. */
  tidy(): void
}

/** A folder that may be written can be read too, and keeps its own secrets, which are added to `view`, and its guarded files. */
export async function openForWriting(situation: Situation, workspace: Workspace, view: View): Promise<Writing> {
  const { policy, writes, commands } = situation
  const free = situation.limit ? [] : policy.roots
  const isOutside = (path: string): boolean => !under(policy.roots, path)
  const guarded: string[] = []
  const guardedOutside: string[] = []
  for (const path of writes.values()) {
    if (await policy.isGuarded(path)) guarded.push(path)
    if (!isOutside(path) || !statOf(path)?.isDirectory()) continue
    const found = await workspace.visibility.scanGranted(view, path)
    if (!found)
      throw new ToolError(
        'SANDBOX_BAD_GRANT',
        `There is too much in ${path} to scan for secrets. Ask for a smaller folder.`,
      )
    guardedOutside.push(...found.matches)
  }

  const needed = [...writes].filter(([, path]) => !under(free, path))
  const grants = needed.flatMap(([given, path]) => prepareGrant(given, path, commands) ?? [])
  const paths = [...free, ...grants.map(({ path }) => path)]
  const supervisors = paths.length ? [workspace.supervisor] : []
  if (paths.some(isOutside)) {
    const supervisor = workspace.superviseGranted(paths.filter(isOutside), guardedOutside)
    await supervisor.prepare(true)
    supervisors.push(supervisor)
  }
  const tidy = (): void => {
    for (const grant of grants) grant.tidy()
  }
  return { made: grants.flatMap(({ made }) => made ?? []), paths, guarded, supervisors, tidy }
}

/** `path` is where `given` led when it was judged. Undefined if it has been made to lead elsewhere since. */
function prepareGrant(given: string, path: string, commands: readonly SimpleCommand[]): WriteGrant | undefined {
  let existing = path
  while (!statOf(existing)) existing = dirname(existing)
  if (realOf(existing) !== existing) return undefined
  if (existing === path) return { path, tidy: () => undefined }

  // In a folder that is new as well, the command can make what it likes.
  const made = dirname(path) === existing ? path : dirname(path)
  const isFile = made === path && meansAFile(given, path, commands)
  try {
    if (isFile) writeFileSync(made, '', { flag: 'wx' })
    else mkdirSync(made, { recursive: true })
  } catch (error) {
    throw new ToolError('SANDBOX_BAD_GRANT', `${path} does not exist and could not be created: ${messageOf(error)}`)
  }
  const madeAt = statOf(made)?.ctimeMs
  const tidy = (): void => {
    if (isFile && statOf(made)?.ctimeMs === madeAt && !statOf(made)?.size) unlinkSync(made)
    for (let folder = made; !isFile && folder !== existing; folder = dirname(folder)) attempt(() => rmdirSync(folder))
  }
  return made === path ? { path, made, tidy } : { path: made, tidy }
}

function meansAFile(given: string, path: string, commands: readonly SimpleCommand[]): boolean {
  const name = basename(path)
  const takers = commands.filter(({ args }) => args.some(arg => basename(arg) === name)).map(({ program }) => program)
  const words = commands.flatMap(({ args, outputs }) => [...args, ...outputs])
  if (given.endsWith('/') || takers.includes('mkdir') || words.some(word => word.includes(`${name}/`))) return false
  const isOutput = commands.some(({ outputs }) => outputs.some(output => basename(output) === name))
  return isOutput || takers.includes('touch') || takers.includes('tee') || /\.[a-z]\w*$/i.test(name)
}
