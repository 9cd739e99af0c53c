/** Runs shell scripts on the other machine, each through an `ssh` of its own over one shared connection. */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { buffer, text } from 'node:stream/consumers'
import pLimit from 'p-limit'
import { ToolError } from '../../agent/tools/service.ts'
import type { App } from '../../boot/service.ts'
import { quote } from '../../capabilities/shell/service.ts'
import { messageOf } from '../../base/errors.ts'
import { MarkedOutput } from './marked-output.ts'

// Nobody is there to type a password. Nothing is forwarded, so the other machine gets no use of this one's keys.
const OPTIONS = [
  'BatchMode=yes',
  'ConnectTimeout=15',
  'ServerAliveInterval=15',
  'ForwardAgent=no',
  'ForwardX11=no',
  'ClearAllForwardings=yes',
  'RemoteCommand=none',
  'LogLevel=ERROR',
]
/** A server allows ten sessions on a connection; the rest are left for commands. */
const SCRIPTS_AT_ONCE = 4

export interface RemoteScript {
  readonly ssh: ChildProcessWithoutNullStreams
  readonly output: MarkedOutput
  readonly closed: Promise<unknown>
}

export class ScriptError extends ToolError {
  readonly status: number

  constructor(status: number, message: string) {
    super('SSH_COMMAND_FAILED', message)
    this.status = status
  }
}

export class Connection {
  private readonly limit = pLimit(SCRIPTS_AT_ONCE)
  private readonly socketDir = mkdtempSync(join(tmpdir(), 'reins-'))
  private readonly host: string
  private readonly args: readonly string[]
  private readonly env: App['env']

  constructor(host: string, args: readonly string[], env: App['env']) {
    // Windows's ssh cannot share a connection.
    const sharing =
      process.platform === 'win32'
        ? []
        : ['ControlMaster=auto', 'ControlPersist=60', `ControlPath=${join(this.socketDir, 'ssh')}`]
    this.host = host
    this.args = [...args, '-T', ...[...OPTIONS, ...sharing].flatMap(option => ['-o', option])]
    this.env = env
  }

  /** The script runs in `sh`, in a process group of its own, with `args` as `$1` and on. */
  async start(script: string, args: readonly string[]): Promise<RemoteScript> {
    const mark = `\x01${randomUUID()}`
    const framed = `printf '%s%s;' ${quote(mark)} $$; (${script}); printf '%s%s;' ${quote(mark)} $?`
    const ssh = await this.ssh([this.host, ['exec sh -c', ...[framed, 'sh', ...args].map(quote)].join(' ')])
    ssh.stdin.on('error', () => undefined)
    return { ssh, output: ssh.stdout.pipe(new MarkedOutput(mark)), closed: once(ssh, 'exit') }
  }

  /** Gives the script's output, or throws with what it said. */
  run(script: string, args: readonly string[], input?: Uint8Array): Promise<Buffer> {
    return this.limit(async () => {
      const { ssh, output } = await this.start(script, args)
      ssh.stdin.end(input)
      const [bytes, complaint, status] = await Promise.all([buffer(output), text(ssh.stderr), output.status])
      if (status === undefined) throw this.failure(complaint)
      if (status)
        throw new ScriptError(status, `On ${this.host}: ${complaint.trim() || `failed with status ${status}.`}`)
      return bytes
    })
  }

  failure(complaint: string): ToolError {
    return new ToolError(
      'SSH_CONNECTION_FAILED',
      `The connection to ${this.host} failed: ${complaint.trim() || 'it was closed.'} Check that "ssh ${this.host}" works without asking anything.`,
    )
  }

  async close(): Promise<void> {
    await this.ssh(['-O', 'exit', this.host]).then(
      ssh => once(ssh, 'exit'),
      () => undefined,
    )
    rmSync(this.socketDir, { recursive: true, force: true })
  }

  private async ssh(args: readonly string[]): Promise<ChildProcessWithoutNullStreams> {
    // In a group of its own, so that Ctrl+C leaves it there to carry the order to stop.
    const ssh = spawn('ssh', [...this.args, ...args], {
      env: this.env,
      detached: process.platform !== 'win32',
      windowsHide: true,
    })
    await once(ssh, 'spawn').catch((error: unknown) => {
      throw new ToolError('SSH_CONNECTION_FAILED', `The program ssh could not be started: ${messageOf(error)}`)
    })
    return ssh
  }
}
