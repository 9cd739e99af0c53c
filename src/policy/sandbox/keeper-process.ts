/**
 * The program that keeps a session's namespaces alive. It opens sockets in its network and mounts layers for Reins,
 * which stays outside, and it ends when Reins does.
 */
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { statSync } from 'node:fs'
import { connect, createServer, type Server, type Socket } from 'node:net'
import { promisify } from 'node:util'

export interface Address {
  readonly host: string
  readonly port: number
}

export type KeeperRequest =
  | { readonly type: 'hello' }
  | { readonly type: 'listen' | 'connect'; readonly address: Address }
  /** `folder` holds `lower`, `upper`, `work` and `merged`. */
  | { readonly type: 'layer'; readonly folder: string; readonly mount: string }

export interface KeeperReply {
  readonly id: number
  readonly pid: number
  readonly error?: string
}

async function serve(request: KeeperRequest): Promise<Server | Socket | undefined> {
  if (request.type === 'listen') {
    const server = createServer().listen(request.address)
    await once(server, 'listening')
    return server
  }
  if (request.type === 'connect') {
    // Paused, so that what the server says first is left for Reins to read.
    const socket = connect(request.address).pause()
    await once(socket, 'connect')
    return socket
  }
  if (request.type === 'layer') await mountLayer(request.folder, request.mount)
  return undefined
}

/** Mounting a layer again makes it forget what it has cached of the user's own folder. */
async function mountLayer(folder: string, mount: string): Promise<void> {
  const mounted = statSync(`${folder}/merged`).dev !== statSync(folder).dev
  const options = mounted ? 'remount' : 'lowerdir=lower,upperdir=upper,workdir=work,userxattr'
  const mounting = promisify(execFile)(mount, ['-n', '-t', 'overlay', '-o', options, 'overlay', 'merged'], {
    cwd: folder,
  })
  await mounting.catch((error: unknown) => {
    if (!mounted) throw error
  })
}

function reply(id: number, handle: Server | Socket | undefined, error?: string): void {
  process.send?.({ id, pid: process.pid, error }, handle, {}, () => {
    if (handle && 'close' in handle) handle.close()
  })
}

process.on('message', ({ id, request }: { id: number; request: KeeperRequest }) => {
  serve(request).then(
    handle => reply(id, handle),
    (error: unknown) => reply(id, undefined, String(error)),
  )
})
process.on('disconnect', () => process.exit())
