/** Tells the model what the sandbox seems to have blocked. The kernel does not report that, so it is read from the command's output. */
import { basename, dirname } from 'node:path/posix'
import { contains } from '../../capabilities/fs/service.ts'
import { escapedForPattern } from '../../base/text.ts'
import type { Places } from '../places.ts'
import { TEMP_FOLDERS, tempEntry, under, type Layout } from './layout.ts'
import { namedPaths } from './named-paths.ts'

const WRITE = /read-only file system|\bEROFS\b|resource busy|\bEBUSY\b|operation not permitted/i
const NETWORK =
  /network is unreachable|\b(?:ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED)\b|could(?: not|n't) (?:resolve|connect)|failed to connect|connection refused|name resolution|name or service not known|dial tcp/i
const READ =
  /permission denied|\bEACCES\b|no such file|\bENOENT\b|not permitted|unsupported file type|can only add regular files/i
const MISSING =
  /no such file|\bENOENT\b|no module named|not found|not permitted|does not (?:exist|appear)|(?:cannot|can't|could not|failed to|unable to) (?:find|open|access|read|load|resolve)/i
/** Git takes a masked file for a changed one. */
const IN_GITS_WAY = /would be overwritten by \w+:(?:\n\t.*)+|Entry '.*' not uptodate/g
/** A mask is a device. */
const COPIED_MASK = /cannot create special file.*/g
const NO_LOGIN = /\b(?:E?40[13]|ENEEDAUTH|unauthorized|authentication failed|could not read (?:username|password))\b/i
const GIT_CONFIG =
  /could not (?:write|lock) config file (\S*config): (?:Device or resource busy|Read-only file system|Operation not permitted)/g
const NPM = /\b(?:p?npm|npx|yarn)\b/
const NO_SIGNATURE = /failed to sign|couldn't load public key/i
const NO_PROCESS = /no such process|no process found|kill: usage/i
const STALE = /unable to (?:unlink|create file)|cannot create directory at/
/** What is quoted, or looks like a path. */
const PATHS = /['‘"]([^'’"\n]+)['’"]|(?<![^\s:])(?=[^\s:]*[./])[^\s:]+/g
const SCRIPT = /\.(?:py|[cm]?[jt]s|sh|rb|pl)$/
const SHOWN = 5
const LINES_READ = 50

type Limit = 'plan' | 'read-only' | undefined

/** `asked` are the paths in `allow_read` that are no secrets. */
export interface Attempt {
  readonly layout: Layout
  readonly places: Places
  readonly limit: Limit
  readonly command: string
  readonly asked: readonly string[]
}

export function explain(attempt: Attempt, output: string): string[] {
  const { layout, places, limit, command } = attempt
  const { network } = layout
  if (NO_SIGNATURE.test(output))
    return [
      "Git is set to sign, and the sandbox has neither the user's keys nor their agent. Run it again with no_sandbox: true.",
    ]
  const notes: string[] = []
  const files = withoutNamesakes(attempt, output)
  const inTheWay = (output.match(IN_GITS_WAY) ?? []).flatMap(text =>
    files.filter(path => mentions(text, basename(path))),
  )
  if (inTheWay.length)
    notes.push(
      `Git cannot change ${some(inTheWay)}, which the sandbox masks. A commit or stash will not help: run it again with that in allow_read.`,
    )
  if (network && NO_LOGIN.test(output)) {
    const settings = [
      ...files.filter(path => layout.copies.has(path)),
      ...(NPM.test(`${command}\n${output}`) ? ['~/.npmrc'] : []),
    ]
    if (settings.length)
      notes.push(
        `Commands get ${some(settings)} without passwords. If this one must log in, run it again with its file in allow_read.`,
      )
  }
  const config = [...output.matchAll(GIT_CONFIG)][0]?.[1]
  if (config) {
    const copied = files.filter(path => layout.copies.has(path) && touches(config.replace(/^\//, ''), path))
    notes.push(
      "Changing git's config needs approval, so no setting, remote or upstream was saved. A push still went through, and a branch was still made, renamed or deleted." +
        ` Do without (git push origin HEAD, git switch --no-track -c), or run it again with ${config.startsWith('/') ? `${dirname(config)}/` : config} in allow_write` +
        `${copied.length ? ` and ${some(copied)} in allow_read` : ''}.`,
    )
  }
  const blocked = output
    .replace(COPIED_MASK, '')
    .replace(GIT_CONFIG, '')
    .split('\n')
    .filter(line => WRITE.test(line))
  if (blocked.length) notes.push(writeNote(layout.guarded, files, limit, blocked))
  if (blocked.some(line => STALE.test(line))) {
    notes.push(
      'If git went on without updating those files, they now look changed or new. Do not commit that: bring them up to date, with their folders in allow_write.',
    )
  }
  if (!network && NETWORK.test(output)) {
    notes.push(
      "The sandbox has no network, and its localhost has only this session's servers. If the command needs more, run it again with allow_network: true.",
    )
  }
  if (NO_PROCESS.test(output))
    notes.push('In the sandbox a command sees only its own processes. Stop what an earlier one started with job_kill.')
  const spoken = namedPaths(
    `${command}\n${output
      .split('\n')
      .filter(line => MISSING.test(line))
      .slice(0, LINES_READ)
      .join('\n')}`,
    layout.cwd,
    places.home,
  )
  // A script that is named is shown without what lies beside it.
  const beside = spoken.filter(path => SCRIPT.test(path) && layout.visible.includes(path)).map(path => dirname(path))
  const unseen = (MISSING.test(output) ? [...spoken, ...beside] : []).filter(path => !isSeen(layout, path))
  const secrets = [
    ...(READ.test(output)
      ? files.filter(path => !layout.copies.has(path) && mentions(`${command}\n${output}`, basename(path)))
      : []),
    ...unseen.filter(path => places.isSecret(path)),
  ]
  if (secrets.length)
    notes.push(
      `The sandbox masks ${some(secrets)}. If the command needs a secret, run it again with that path in allow_read.`,
    )
  return [
    ...notes,
    ...sightNotes(
      attempt,
      unseen.filter(path => !places.isSecret(path)),
    ),
  ]
}

/** The masked paths. A bare `.env` means the project's, so the model is not sent to ask for another's. */
function withoutNamesakes({ layout: { masked, cwd }, places, command }: Attempt, output: string): string[] {
  const paths = masked.map(({ path }) => path)
  const isNear = (path: string): boolean => under(places.roots, path) || contains(dirname(path), cwd)
  const names = new Set(paths.filter(isNear).map(path => basename(path)))
  return paths.filter(
    path =>
      isNear(path) || !names.has(basename(path)) || `${command}\n${output}`.includes(`${basename(dirname(path))}/`),
  )
}

function sightNotes({ layout, command, asked }: Attempt, missed: readonly string[]): string[] {
  const refused = asked.filter(path => !isSeen(layout, path))
  if (refused.length)
    return [
      `The sandbox does not show ${some(refused)}: it is missing, private to the system, or too large to look through for secrets. Ask for a part of it.`,
    ]
  // Such a folder is there, but holds only the way to what is shown.
  const partial = namedPaths(command, layout.cwd, layout.home).filter(
    path =>
      path !== '/' && !isSeen(layout, path) && [layout.home, ...layout.visible].some(inner => contains(path, inner)),
  )
  const hidden = [...partial, ...missed].filter(path => path !== '/')
  return hidden.length
    ? [
        `Commands see the system, toolchains and the workspace, so not all of ${some(hidden)}. To see more, put its folder in allow_read: that needs no approval.`,
      ]
    : []
}

function isSeen({ home, temp, visible, links, writable }: Layout, path: string): boolean {
  const shown = [temp, ...visible, ...writable, ...links.map(link => link.path), '/dev', '/proc']
  const own =
    under(TEMP_FOLDERS, path) &&
    ![home, ...shown].some(other => tempEntry(other) !== undefined && tempEntry(other) === tempEntry(path))
  return own || under(shown, path)
}

function some(paths: readonly string[]): string {
  return [...new Set(paths)].slice(0, SHOWN).join(', ')
}

function writeNote(
  guarded: readonly string[],
  masked: readonly string[],
  limit: Limit,
  blocked: readonly string[],
): string {
  if (limit === 'plan') return 'The sandbox blocked a write: in plan mode only $TMPDIR is writable.'
  const named = [
    ...new Set(
      blocked
        .slice(0, LINES_READ)
        .flatMap(line =>
          [...line.matchAll(PATHS)].map(([whole, quoted = whole]) => quoted.replace(/^(?:\.{0,2}\/)+|\/$/g, '')),
        ),
    ),
  ]
  const among = (paths: readonly string[]): string =>
    some(paths.filter(path => named.some(name => touches(name, path))))
  const [guards, secrets] = [among(guarded), among(masked)]
  const needs =
    [guards && `${guards} in allow_write`, secrets && `${secrets} in allow_read`].filter(Boolean).join(', and ') ||
    'the path in allow_write'
  const rule = limit
    ? 'this session is read-only'
    : 'only the workspace and $TMPDIR are writable, less git hooks and config, editor and agent settings, secrets, and moving a folder that holds those'
  return `The sandbox blocked a write: ${rule}. If the command needs it, run it again with ${needs}.`
}

/** Whether `name`, from some folder, is `path`, holds it or lies in it. */
function touches(name: string, path: string): boolean {
  const parts = name.split('/')
  return (
    `${path}/`.includes(`/${name}/`) || parts.some((_, at) => path.endsWith(`/${parts.slice(0, at + 1).join('/')}`))
  )
}

function mentions(text: string, name: string): boolean {
  return new RegExp(`(?<![\\w.-])${escapedForPattern(name)}(?![\\w-]|\\.\\w)`).test(text)
}
