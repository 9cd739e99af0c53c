/** Reins' side of a keeper: the process whose network and cache layers a session's commands share. */
import { spawn, type ChildProcess } from 'node:child_process'
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import type { Server, Socket } from 'node:net'
import { join } from 'node:path/posix'
import keeperProgram from 'worker:./keeper-process.ts'
import { textAt } from '../../base/disk.ts'
import { ReinsError } from '../../base/errors.ts'
import type { Address, KeeperReply, KeeperRequest } from './keeper-process.ts'

interface Caller {
  resolve(handle: unknown): void
  reject(error: Error): void
}

export class Keeper {
  pid = 0
  alive = true
  private readonly child: ChildProcess
  private readonly callers = new Map<number, Caller>()
  private requests = 0

  /**
   * The keepers of one workspace, in any process, share their layers, since two mounts of one layer would not see each
   * other's writes. They find each other in the folder `peers`.
   */
  static async start(argv: (peer?: number) => string[], peers: string): Promise<Keeper> {
    mkdirSync(peers, { recursive: true, mode: 0o700 })
    for (const name of readdirSync(peers)) {
      const isLive = textAt(`/proc/${name}/cmdline`).includes(peers)
      const joined = isLive
        ? await new Keeper(argv(Number(name)), peers).ready(peers).catch(() => undefined)
        : undefined
      if (joined) return joined
      rmSync(join(peers, name), { force: true })
    }
    return new Keeper(argv(), peers).ready(peers)
  }

  private constructor([program = '', ...args]: string[], peers: string) {
    this.child = spawn(program, [...args, process.execPath, '--no-warnings', keeperProgram, peers], {
      cwd: '/',
      env: { ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      detached: true,
    })
    this.child.on('message', ({ id, pid, error }: KeeperReply, handle) => {
      const caller = this.callers.get(id)
      this.callers.delete(id)
      this.pid = pid
      if (error) caller?.reject(new Error(error))
      else caller?.resolve(handle)
    })
    this.child.on('error', () => this.close()).on('disconnect', () => this.close())
    this.child.unref()
  }

  listen(address: Address): Promise<Server> {
    return this.request({ type: 'listen', address }) as Promise<Server>
  }

  connect(address: Address): Promise<Socket> {
    return this.request({ type: 'connect', address }) as Promise<Socket>
  }

  /** `mount` is the program. */
  async mountLayer(folder: string, mount: string): Promise<void> {
    await this.request({ type: 'layer', folder, mount })
  }

  close(): void {
    this.alive = false
    if (this.child.connected) this.child.disconnect()
    for (const caller of this.callers.values()) caller.reject(gone())
    this.callers.clear()
  }

  private async ready(peers: string): Promise<this> {
    await this.request({ type: 'hello' })
    writeFileSync(join(peers, String(this.pid)), '')
    return this
  }

  private request(request: KeeperRequest): Promise<unknown> {
    if (!this.alive) return Promise.reject(gone())
    this.requests += 1
    const id = this.requests
    this.child.send({ id, request })
    return new Promise((resolve, reject) => this.callers.set(id, { resolve, reject }))
  }
}

function gone(): ReinsError {
  return new ReinsError('SANDBOX_UNAVAILABLE', "The sandbox's helper process has ended. Run the command again.")
}
