/** Tells the model what the sandbox seems to have blocked. The kernel does not report that, so it is read from the command's output. */
import { basename, dirname } from 'node:path/posix'
import { escapedForPattern } from '../../base/text.ts'
import { namedPaths } from '../command-line.ts'
import { some, under } from '../paths.ts'
import type { PathPolicy } from '../path-policy.ts'
import { TEMP_FOLDERS, type Launch } from './layout.ts'
import { realOf } from './scan.ts'

const READ_ONLY = /read-only file system|unable to create temporary object directory|\bEROFS\b/i
/** Seatbelt says the last of these for all that it refuses. */
const BLOCKED = /permission denied|\bEACCES\b|resource busy|\bEBUSY\b|operation not permitted/i
const NO_ROUTE =
  /network is unreachable|fetch failed|\b(?:ENETUNREACH|EAI_AGAIN|ENOTFOUND)\b|could(?: not|n't) resolve (?:host|proxy)|name resolution|name or service not known|UnknownHost/i
const MISSING =
  /no such file|\bENOENT\b|no module named|not found|not permitted|non-existing|not a git repository|does not (?:exist|appear)|(?:cannot|can't|could not|failed to|unable to) (?:find|open|access|read|load|resolve)/i
const NO_LOGIN = /\b(?:E?40[13]|ENEEDAUTH|unauthorized|authentication failed|could not read (?:username|password))\b/i
const NO_SIGNATURE = /failed to sign|couldn't load public key/i
const SSH = /^ssh: |permission denied \(publickey|host key verification failed/im
const NO_PROCESS = /no such process|no process found|kill: usage/i
const NO_SOCKET = /(?:docker|podman)\.sock|connect to bus|your authentication agent/i
const IN_THE_WAY = /\b(?:cp|mv) |exists|a directory/i
const SCRIPT = /\.(?:py|[cm]?[jt]s|sh|rb|pl)$/
const LINES_READ = 50

export interface Attempt extends Launch {
  readonly policy: PathPolicy
  readonly limit: 'plan' | 'read-only' | undefined
  readonly command: string
  /** The paths in `allow_read` that are no secrets. */
  readonly asked: readonly string[]
  /** The paths in `allow_write` that had to be made before it ran. */
  readonly made: readonly string[]
}

export function explain(attempt: Attempt, output: string): string[] {
  if (NO_SIGNATURE.test(output) || SSH.test(output) || NO_SOCKET.test(output))
    return [
      "The sandbox has neither the user's keys nor the sockets of their programs. If it needs those, run it again with no_sandbox: true.",
    ]
  const copies = attempt.layout.inOrder().filter(({ rights, source }) => rights === 'read' && source)
  const notes: string[] = []
  if (copies.length && NO_LOGIN.test(output))
    notes.push(
      `Commands get ${some(copies.map(({ path }) => path))} without passwords. If this one must log in, run it again with its file in allow_read.`,
    )
  if (READ_ONLY.test(output) || (process.platform === 'darwin' && BLOCKED.test(output))) notes.push(writeNote(attempt))
  if (!attempt.network && NO_ROUTE.test(output))
    notes.push(
      'The sandbox reaches other hosts only through HTTP_PROXY. For a program that ignores it, run it again with allow_network: true.',
    )
  if (attempt.made.length && IN_THE_WAY.test(`${attempt.command}\n${output}`))
    notes.push(
      `${some(attempt.made)} was made before the command ran. If that was in the way, ask for the folder above it.`,
    )
  if (!attempt.network && /ECONNRESET/.test(output))
    notes.push('If connections were reset on their way through HTTP_PROXY, run it again with allow_network: true.')
  if (NO_PROCESS.test(output))
    notes.push('In the sandbox a command sees only its own processes. Stop what an earlier one started with job_kill.')
  return [...notes, ...maskNotes(attempt, output), ...sightNotes(attempt, output)]
}

function writeNote({ limit }: Attempt): string {
  if (limit === 'plan') return 'The sandbox blocked a write: in plan mode only $TMPDIR is writable.'
  const rule = limit
    ? 'this session is read-only'
    : "only the workspace, $TMPDIR and package managers' caches are writable"
  return `The sandbox blocked a write: ${rule}. If the command needs it, run it again with the path in allow_write.`
}

function maskNotes({ layout, command, policy }: Attempt, output: string): string[] {
  const blocked = linesOf(output, BLOCKED)
  if (!blocked) return []
  // A folder that holds a masked file cannot be moved.
  const pinned = layout.pinnedFolders().filter(folder => /busy/i.test(blocked) && mentions(blocked, basename(folder)))
  const files = layout
    .inOrder()
    .filter(({ rights, source }) => source && rights !== 'write')
    .map(({ path }) => path)
  const named = files.filter(path => mentions(`${command}\n${blocked}`, basename(path)) || under(pinned, path))
  // A bare `.env` means the project's, so the model is not sent to ask for another's.
  const meant = named.filter(
    path => under(policy.roots, path) || `${command}\n${blocked}`.includes(`${basename(dirname(path))}/`),
  )
  const shown = meant.length ? meant : named
  return shown.length
    ? [`The sandbox masks ${some(shown)}. If the command needs it, run it again with that path in allow_read.`]
    : []
}

function sightNotes({ layout, policy, command, cwd, asked }: Attempt, output: string): string[] {
  const isHidden = (path: string): boolean => {
    const real = realOf(path)
    const isSpecial = path === '/' || TEMP_FOLDERS.includes(path) || under(['/dev', '/proc'], path)
    return real !== undefined && !isSpecial && !layout.shows(real) && !layout.mountOf(real)?.source?.endsWith('/mask')
  }
  const refused = asked.filter(path => path === '/' || isHidden(path))
  if (refused.length)
    return [
      `The sandbox does not show ${some(refused)}: it is private to the system, or too large to scan for secrets. Ask for a part of it.`,
    ]

  const named = namedPaths(command, cwd, policy.home)
  const missing = linesOf(output, MISSING)
  // A script that is named is shown without what lies beside it.
  const beside = named.filter(path => missing && SCRIPT.test(path)).map(path => dirname(path))
  const partial = named.filter(path => path === policy.home || layout.showsPartOf(path))
  const spoken = missing ? [...named, ...namedPaths(missing, cwd, policy.home)] : []
  if (missing.includes('not a git repository')) spoken.push(`${policy.home}/.git`)
  const hidden = [...partial, ...spoken, ...beside].filter(isHidden)
  const secrets = hidden.filter(path => policy.isSecret(path))
  const others = hidden.filter(path => !policy.isSecret(path))
  const notes: string[] = []
  if (secrets.length)
    notes.push(
      `The sandbox masks ${some(secrets)}. If the command needs it, run it again with that path in allow_read.`,
    )
  if (others.length)
    notes.push(
      `Commands see the system, tools and the workspace, so not all of ${some(others)}. To see more, put its folder in allow_read: that needs no approval.`,
    )
  return notes
}

function linesOf(output: string, pattern: RegExp): string {
  return output
    .split('\n')
    .filter(line => pattern.test(line))
    .slice(0, LINES_READ)
    .join('\n')
}

export function mentions(text: string, name: string): boolean {
  return new RegExp(`(?<![\\w.-])${escapedForPattern(name)}(?![\\w-]|\\.\\w)`).test(text)
}
