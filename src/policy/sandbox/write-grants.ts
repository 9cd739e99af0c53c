/** Makes ready the paths that one command has been allowed to write. Only what exists can be mounted. */
import { mkdirSync, rmdirSync, unlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname } from 'node:path/posix'
import { statOf } from '../../base/disk.ts'
import { attempt } from '../../base/errors.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { messageOf } from '../../base/errors.ts'
import type { SimpleCommand } from '../command-line.ts'
import { realOf } from './scan.ts'

export interface WriteGrant {
  /** What to mount. */
  readonly path: string
  /** For the model, if a guess was made. */
  readonly note?: string
  /** Removes what was made for the command, if it left that unused. */
  tidy(): void
}

/** `path` is where `given` led when it was judged. Undefined if it has been made to lead elsewhere since. */
export function prepareGrant(given: string, path: string, commands: readonly SimpleCommand[]): WriteGrant | undefined {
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
  const note = `${path} was made beforehand, as an empty ${isFile ? 'file' : 'folder'}. If that was in the way, ask for the folder above it.`
  return made === path ? { path, note, tidy } : { path: made, tidy }
}

function meansAFile(given: string, path: string, commands: readonly SimpleCommand[]): boolean {
  const name = basename(path)
  const takers = commands.filter(({ args }) => args.some(arg => basename(arg) === name)).map(({ program }) => program)
  const words = commands.flatMap(({ args, outputs }) => [...args, ...outputs])
  if (given.endsWith('/') || takers.includes('mkdir') || words.some(word => word.includes(`${name}/`))) return false
  const isOutput = commands.some(({ outputs }) => outputs.some(output => basename(output) === name))
  return isOutput || takers.includes('touch') || takers.includes('tee') || /\.[a-z]\w*$/i.test(name)
}
