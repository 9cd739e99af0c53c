/** Finds and starts local programs, each in a process group of its own that ends when Reins does. */
import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import type { Socket } from 'node:net'
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path'
import type { Readable } from 'node:stream'
import which from 'which'
import type { App } from '../../boot/service.ts'
import { once as onlyOnce } from '../../base/lazy.ts'
import { settlesWithin } from '../../base/waiting.ts'
import { contains } from '../fs/service.ts'
import { newMark, SIGNAL_MARKED, signalProcess } from './detached.ts'
import { withoutSecrets } from './environment.ts'
import type { ProcessExit, RunningProcess, SpawnOptions } from './service.ts'

const GRACE_MS = 3000
/** For the rest of a group to tidy up, such as git removing its lock, once the leader has gone. */
const FOLLOWERS_GRACE_MS = 600
const WINDOWS = process.platform === 'win32'
/** Reads the list of live groups whenever it changes, and ends them when its input closes, however Reins went. */
const REAPER = `while read -r line; do groups=$line; done; ${SIGNAL_MARKED}
[ -z "$groups" ] || kill -s TERM -- $groups; if marked TERM || [ -n "$groups" ]; then sleep 1; kill -s KILL -- $groups; marked KILL && marked KILL; fi`

const groups = new Set<number>()
const environments = new WeakMap<App, Record<string, string>>()
let reaper: ChildProcess | undefined

/** What Reins runs for itself is unconfined, so it never comes from a folder that a command can write. */
export async function findProgram(
  program: string,
  app: App,
  workspaces: readonly string[],
): Promise<string | undefined> {
  // With the whole disk open there would be nowhere left to look.
  const roots = workspaces.filter(root => dirname(root) !== root)
  const outside = (folder: string): boolean => !roots.some(root => contains(resolve(root), resolve(folder)))
  const folders = [
    ...app.programDirs,
    ...(app.env.PATH ?? app.env.Path ?? '').split(delimiter).filter(folder => isAbsolute(folder) && outside(folder)),
  ]
  // Each folder is named, since on Windows a bare name is first looked for in the current one.
  const found = await Promise.all(
    (isAbsolute(program) ? [program] : folders.map(folder => join(folder, program))).map(path =>
      which(path, { nothrow: true }),
    ),
  )
  return found.find(path => path !== null)
}

export async function startProcess(
  { argv, cwd, env, stdin, signal, followDetached, graceMs = FOLLOWERS_GRACE_MS }: SpawnOptions,
  app: App,
): Promise<RunningProcess> {
  signal?.throwIfAborted()
  const mark = followDetached ? newMark() : undefined
  const [program = '', ...args] = [...(mark?.argv ?? []), ...argv]
  if (!environments.has(app)) environments.set(app, withoutSecrets(app.env))
  const child = spawn(program, args, {
    cwd,
    env: { ...environments.get(app), ...env },
    stdio: [stdin ? 'pipe' : 'ignore', 'pipe', 'pipe'],
    detached: !WINDOWS,
    windowsHide: true,
  })
  const exited = new Promise<ProcessExit>(resolve => {
    child.once('exit', (code, by) => {
      resolve({ code, signal: by })
    })
  })
  const closed = new Promise(resolve => {
    child.once('close', resolve)
  })
  await once(child, 'spawn')
  const pid = Number(child.pid)
  track(pid, true)
  void closed.then(() => {
    if (!signalGroup(pid, 0)) track(pid, false)
  })

  const end = async (): Promise<void> => {
    if (WINDOWS && child.exitCode === null)
      await once(
        spawn(
          join(app.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe'),
          ['/T', '/F', '/PID', String(pid)],
          { stdio: 'ignore', windowsHide: true },
        ),
        'exit',
      )
    // A group that has been seen to end is left alone: its number may be another's by now.
    if (!groups.has(pid)) return
    signalGroup(pid, 'SIGTERM')
    const timer = setTimeout(signalGroup, GRACE_MS, pid, 'SIGKILL')
    await exited
    clearTimeout(timer)
    if (signalGroup(pid, 0)) await settlesWithin(graceMs, closed)
    signalGroup(pid, 'SIGKILL')
    track(pid, false)
  }
  const kill = onlyOnce(async () => {
    await Promise.all([end(), mark?.end(pid, exited, graceMs)])
  })
  const onAbort = (): void => void kill()
  if (signal?.aborted) onAbort()
  signal?.addEventListener('abort', onAbort)
  void exited.then(() => signal?.removeEventListener('abort', onAbort))
  return {
    pid,
    stdin: child.stdin,
    stdout: child.stdout as Readable,
    stderr: child.stderr as Readable,
    exited,
    kill,
    ...(mark && { detachedEnded: () => mark.ended(pid) }),
  }
}

/** False if the group has gone. */
function signalGroup(pid: number, name: NodeJS.Signals | 0): boolean {
  return !WINDOWS && signalProcess(-pid, name)
}

function track(pid: number, alive: boolean): void {
  if (WINDOWS) return
  groups[alive ? 'add' : 'delete'](pid)
  if (!reaper) {
    reaper = spawn('/bin/sh', ['-c', REAPER], {
      cwd: '/',
      env: {},
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    })
    const forget = (): void => {
      reaper = undefined
    }
    reaper.on('error', forget).on('exit', forget).unref()
    ;(reaper.stdin as Socket).on('error', () => undefined).unref()
  }
  reaper.stdin?.write(`${[...groups].map(group => -group).join(' ')}\n`)
}
