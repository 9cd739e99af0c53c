/** `ctx.disk` on the other machine, as scripts that need nothing but a POSIX system's own tools. */
import { posix } from 'node:path'
import { ToolError } from '../../agent/tools/service.ts'
import { expandHome } from '../../boot/service.ts'
import type { DirEntry, Disk, FileStat } from '../../capabilities/fs/service.ts'
import { ScriptError, type Connection } from './connection.ts'

const MISSING = 44
const READ_ONLY = 45
const NOT_A_FOLDER = 46

/** One line of type and mode in hex, size and time, by GNU's stat or else BSD's; then the bytes of a file of at most `$2`. */
const LOAD = `[ -e "$1" ] || exit ${MISSING}
set -- "$1" "$2" $(stat -L -c '%f %s %Y' "$1" 2>/dev/null || stat -L -f '%Xp %z %m' "$1")
echo "$3 $4 $5"
if [ -f "$1" ] && [ "$4" -le "$2" ]; then cat "$1"; fi`

const READ = `[ -e "$1" ] || exit ${MISSING}; cat "$1"`

const LIST = `[ -e "$1" ] || exit ${MISSING}
[ -d "$1" ] || exit ${NOT_A_FOLDER}
cd "$1" && ls >/dev/null || exit
for name in * .*; do
  if [ "$name" = . ] || [ "$name" = .. ]; then continue
  elif [ -L "$name" ]; then kind=other
  elif [ -d "$name" ]; then kind=directory
  elif [ -f "$name" ]; then kind=file
  elif [ -e "$name" ]; then kind=other
  else continue; fi
  printf '%s/%s\\0' $kind "$name"
done`

/** The part that does not exist, the real path of the part that does, and where the first of the former leads if it is a link. */
const REAL_PATH = `path=$1 rest=
until [ -e "$path" ] || [ -L "$path" ]; do rest=/\${path##*/}$rest; path=\${path%/*}; path=\${path:-/}; done
printf '%s\\0' "$rest"
if [ -e "$path" ]; then realpath "$path"; else realpath "\${path%/*}/" && printf '\\0' && readlink "$path"; fi`
const MAX_LINKS = 40

/** The size is checked because a lost connection looks like the end of the input. Hard links and a folder's rights can rule out a rename. */
const WRITE = `set -e
dir=\${1%/*}/ swap=yes
mkdir -p "$dir"
if [ -d "$1" ]; then echo "$1 is a folder." >&2; exit 1; fi
if [ -e "$1" ]; then
  case $(ls -ld "$1" | cut -c2-10) in *w*) [ -w "$1" ] || exit ${READ_ONLY};; *) exit ${READ_ONLY};; esac
  if [ -n "$(find "$1" -links +1)" ] || [ ! -w "$dir" ]; then swap= dir=\${TMPDIR:-/tmp}/; fi
fi
draft=$(mktemp "$dir.reins-XXXXXXXX")
trap 'rm -f "$draft"' EXIT
if [ ! -e "$1" ]; then chmod "\${3:-=rw}" "$draft"; elif [ -n "$swap" ]; then cp -p "$1" "$draft"; fi
cat >"$draft"
[ $(wc -c <"$draft") -eq "$2" ]
sync "$draft"
if [ -n "$swap" ]; then mv -f "$draft" "$1"; else cat "$draft" >"$1"; sync "$1"; fi`

const KINDS: Partial<Record<number, FileStat['kind']>> = { 0o100000: 'file', 0o040000: 'directory' }

export function remoteDisk(connection: Connection, home: string): Disk {
  const endedWith = (error: unknown, status: number): boolean => error instanceof ScriptError && error.status === status
  const read = (script: string, path: string): Promise<Buffer> =>
    connection.run(script, [path]).catch((error: unknown) => {
      if (endedWith(error, MISSING)) throw new ToolError('ENOENT', `${path} does not exist.`)
      if (endedWith(error, NOT_A_FOLDER)) throw new ToolError('ENOTDIR', `${path} is not a folder.`)
      throw error
    })

  const load: NonNullable<Disk['load']> = async (path, maxBytes) => {
    const output = await connection.run(LOAD, [path, String(maxBytes)]).catch((error: unknown) => {
      if (!endedWith(error, MISSING)) throw error
    })
    if (!output) return undefined
    const lineEnd = output.indexOf('\n')
    const [hex = '', size, seconds] = output.toString('latin1', 0, lineEnd).split(' ')
    const mode = parseInt(hex, 16)
    const stat: FileStat = {
      kind: KINDS[mode & 0o170000] ?? 'other',
      size: Number(size),
      mtimeMs: Number(seconds) * 1000,
      mode: mode & 0o7777,
    }
    return stat.kind === 'file' && stat.size <= maxBytes ? { stat, bytes: output.subarray(lineEnd + 1) } : { stat }
  }

  async function realPath(path: string, links = 0): Promise<string> {
    if (links > MAX_LINKS) throw new ToolError('ELOOP', `${path} leads through too many links.`)
    const [rest = '', real = '', target] = (await connection.run(REAL_PATH, [posix.resolve('/', path)]))
      .toString()
      .split('\0')
    const existing = real.slice(0, -1)
    return target === undefined
      ? posix.join(existing, rest)
      : realPath(posix.resolve(existing, target.slice(0, -1)) + rest, links + 1)
  }

  return {
    load,
    realPath: path => realPath(path),
    resolve(path, cwd) {
      const expanded = expandHome(path, home)
      if (cwd === undefined && !posix.isAbsolute(expanded))
        throw new ToolError(
          'FS_NO_WORKSPACE',
          'This session has no folder. Give an absolute path, or ask the user to open a folder.',
        )
      return posix.resolve(cwd ?? '/', expanded)
    },
    stat: async path => (await load(path, -1))?.stat,
    readBytes: path => read(READ, path),
    async listDir(path) {
      const entries = (await read(LIST, path)).toString().split('\0')
      return entries.slice(0, -1).map(entry => {
        const [kind, name] = entry.split('/')
        return { name, kind } as DirEntry
      })
    },
    async writeBytes(path, bytes, mode) {
      const args = [await realPath(path), String(bytes.length), mode === undefined ? '' : (mode & 0o7777).toString(8)]
      await connection.run(WRITE, args, bytes).catch((error: unknown) => {
        if (!endedWith(error, READ_ONLY)) throw error
        throw new ToolError('FS_READ_ONLY', `${path} is read-only. Ask the user whether it should be changed.`)
      })
    },
    remove: async path => {
      await connection.run('rm -f "$1"', [path])
    },
  }
}
