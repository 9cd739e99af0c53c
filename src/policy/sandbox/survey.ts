/** Looks through folders for what the sandbox must mask or guard. */
import { basename, dirname, normalize, relative } from 'node:path/posix'
import { quote } from '../../capabilities/shell/service.ts'
import { DEPENDENCY_NAMES, GUARDED_NAMES, isGuardedName, isSecretName, SECRET_NAMES } from '../paths.ts'
import { quoteAll, type HelperShell } from './helper-shell.ts'

/** A `closed` folder is one that cannot be looked into. It is masked, or a command could hide a secret from the survey in it. */
export type Role = 'guarded' | 'secret' | 'closed' | 'socket'
export interface Candidate {
  readonly path: string
  readonly role: Role
}
export interface Sighting extends Candidate {
  readonly kind: 'file' | 'folder' | 'link'
}

const KINDS: Record<string, Sighting['kind']> = { f: 'file', d: 'folder', l: 'link' }
const ROLES: readonly Role[] = ['guarded', 'secret', 'closed', 'socket']
/** These are masked even when they are committed. */
const PRIVATE_ENV = /^\.env(?:$|.*\.local$)/i

/** How long a look may take: at a folder that a command only seems to need, and at one that it does. */
export const SECONDS = { guessed: 2, needed: 30 }
const MAX_SECRETS_OUTSIDE = 1000
const UNFINISHED = '/?unfinished'

/** A test for `find`. */
export const named = (patterns: readonly string[], test = '-name'): string =>
  `\\( ${patterns.map(pattern => `${test} ${quote(pattern)}`).join(' -o ')} \\)`
/** Also another user's that can be entered but not listed. */
const CLOSED = '-type d \\( ! -perm -500 -o -perm -001 ! -perm -004 ! -user "$me" \\)'
// A closed folder is printed twice, which is how it is told from the rest.
const WANTED =
  `${named(DEPENDENCY_NAMES)} -prune -o -name .git -print0 -prune -o ${CLOSED} -print0 -print0 -prune` +
  ` -o \\( ${named(GUARDED_NAMES, '-iname')} -o \\( ${named(SECRET_NAMES, '-iname')} -o -name HEAD \\) ! -type d \\) -print0`

/** `see ROLE PATH…` prints those that exist. `repo DIR` sees all that makes git run something, in a repository and its submodules. */
export const SURVEY_FUNCTIONS = `
me=$(id -u)
if command -v timeout >/dev/null; then within() { timeout "$@"; }; else within() { perl -e 'alarm shift; exec @ARGV or exit 127' "$@"; }; fi
see() { role=$1; shift; for p; do
  if [ -L "$p" ]; then printf '%sl%s\\0' $role "$p"; elif [ -d "$p" ]; then printf '%sd%s\\0' $role "$p"; elif [ -e "$p" ]; then printf '%sf%s\\0' $role "$p"; fi
done; }
repo() {
  if [ -L "$1" ] || [ -f "$1" ] || [ ! -x "$1" ]; then see 0 "$1"; fi
  see 0 "$1/config" "$1/config.worktree" "$1/commondir" "$1/hooks" "$1"/worktrees/*/commondir "$1"/worktrees/*/config.worktree
  modules "$1"/modules/*
}
modules() { for m; do if [ -L "$m" ]; then see 0 "$m"; elif [ -e "$m/HEAD" ]; then repo "$m"; elif [ -d "$m" ]; then modules "$m"/*; fi; done; }
bare() { if [ -d "$1/objects" ] || [ -e "$1/commondir" ]; then repo "$1"; fi; }`

/** What is in the folders, down to `depth`, those of `also` that exist, and what makes git run something in `gitFolders`. Of `managed`, only the top two levels. */
export async function survey(
  shell: HelperShell,
  folders: readonly string[],
  depth: number | undefined,
  also: readonly Candidate[],
  gitFolders: readonly string[],
  managed: readonly string[],
): Promise<Sighting[]> {
  const tooDeep = folders.flatMap(folder =>
    managed.map(path => `${`${folder}/./${relative(folder, path)}`.replace(/[*?[\\]/g, '\\$&')}/*/*/*`),
  )
  return identify(shell, folders.length ? await shell.run(find(folders, depth, tooDeep)) : [], also, gitFolders)
}

/** For folders outside the workspace. Undefined if it did not get to the end in time, or found more than can be masked. */
export async function surveyOutside(
  shell: HelperShell,
  folders: readonly string[],
  seconds: number,
  depth?: number,
): Promise<Sighting[] | undefined> {
  const found = folders.length
    ? await shell.run(`within ${seconds} ${find(folders, depth)}; [ $? -le 1 ] || printf '${UNFINISHED}\\0'`)
    : []
  if (found.at(-1)?.endsWith(UNFINISHED)) return undefined
  // The system's trusted certificates are hundreds of files named like keys.
  const pems = found.filter(path => path.endsWith('.pem'))
  const open = new Set(
    pems.length
      ? await shell.run(`printf '%s\\0' ${quoteAll(pems)} | xargs -0 grep -L --null -D skip 'PRIVATE KEY'`)
      : [],
  )
  const sightings = await identify(
    shell,
    found.filter(path => !open.has(path)),
    [],
    [],
  )
  return sightings.filter(({ role }) => role !== 'guarded').length > MAX_SECRETS_OUTSIDE ? undefined : sightings
}

/** Those of the paths that lead to something. */
export function existing(shell: HelperShell, paths: readonly string[]): Promise<string[]> {
  return paths.length
    ? shell.run(`for p in ${quoteAll(paths)}; do [ -e "$p" ] && printf '%s\\0' "$p"; done`)
    : Promise.resolve([])
}

function find(folders: readonly string[], depth: number | undefined, skipped: readonly string[] = []): string {
  return `find ${quoteAll(folders.map(folder => `${folder}/.`))} ${depth ? `-maxdepth ${depth}` : ''} ${skipped.length ? `${named(skipped, '-path')} -prune -o` : ''} ${WANTED}`
}

async function identify(
  shell: HelperShell,
  found: readonly string[],
  also: readonly Candidate[],
  gitFolders: readonly string[],
): Promise<Sighting[]> {
  const see = ({ path, role }: Candidate): string => `see ${ROLES.indexOf(role)} ${quote(path)}`
  // Of what lies in a guarded folder, only secrets need more. `find` prints a folder just before its contents.
  let guard = '\0'
  const steps = found.map((printed, at) => {
    const path = normalize(printed)
    const name = basename(path)
    if (printed === found[at - 1] || printed === found[at + 1]) return see({ path, role: 'closed' })
    if (isSecretName(name)) return see({ path, role: 'secret' })
    if (path.startsWith(guard) || !isGuardedName(name)) return ''
    guard = `${path}/`
    return name === '.git'
      ? `repo ${quote(path)}`
      : name === 'HEAD'
        ? `bare ${quote(dirname(path))}`
        : see({ path, role: 'guarded' })
  })
  if (!steps.length && !also.length && !gitFolders.length) return []
  const records = await shell.run(
    [':', ...steps, ...also.map(see), ...gitFolders.map(folder => `repo ${quote(folder)}`)].join('\n'),
  )
  return [...new Set(records)].map(record => ({
    role: ROLES[Number(record[0])] ?? 'secret',
    kind: KINDS[record.charAt(1)] ?? 'file',
    path: record.slice(2),
  }))
}

/** The sockets on which the machine's programs listen. A read-only mount does not stop a connection. */
export async function listeningSockets(shell: HelperShell): Promise<string[]> {
  return [...new Set(await shell.run(String.raw`sed -n 's|^[^/@]* /|/|p' /proc/net/unix | tr '\n' '\0'`))]
}

/** The files whose exact content is in the repository, such as a test's keys. Masking them would hide nothing, and break git and the tests. */
export async function committed(shell: HelperShell, files: readonly string[]): Promise<Set<string>> {
  const asked = files.filter(path => !PRIVATE_ENV.test(basename(path)))
  const folders = [...new Set(asked.map(path => dirname(path)))].map(folder => ({
    folder,
    paths: asked.filter(path => dirname(path) === folder),
  }))
  const answers = await Promise.all(
    folders.map(async ({ folder, paths }) => {
      const git = `GIT_NO_LAZY_FETCH=1 git -c protocol.allow=never -c safe.bareRepository=explicit -C ${quote(folder)}`
      const lines = await shell.run(
        `${git} hash-object --no-filters -- ${quoteAll(paths)} | ${git} cat-file --batch-check | tr '\\n' '\\0'`,
      )
      return paths.filter((_path, at) => lines[at]?.includes(' blob '))
    }),
  )
  return new Set(answers.flat())
}
