/**
 * Joins a session's own loopback to the machine's. A port that a command listens on is opened on the machine too. One
 * that the machine listens on is opened in the session, and a connection to it passes the same gate as any other host.
 */
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { connect, createServer, type Server, type Socket } from 'node:net'
import { textAt } from '../../base/disk.ts'
import type { Address } from './keeper-process.ts'
import type { Keeper } from './keeper.ts'

/** Lets a connection through, or not. It ends the socket if the permission is withdrawn. */
export type Gate = (address: Address, socket: Socket) => Promise<boolean>

type Listener = Address & { readonly inode: string }

const LISTENER = /^ *\d+: (0{8}|0100007F|0{32}|0{24}01000000|0{16}FFFF00000100007F):(\w{4}) \S+ 0A(?: +\S+){5} +(\d+)/gm
const FRESH_MS = 3000
const keyOf = ({ host, port }: Address): string => `${host} ${port}`

/** The loopback addresses on which one network listens. Listing them takes milliseconds, and counting its sockets none. */
export class Listeners {
  private last: { count: string; at: number; addresses: Listener[] } | undefined
  private readonly folder: string

  constructor(pid: number | 'self') {
    this.folder = `/proc/${pid}/net`
  }

  forget(): void {
    this.last = undefined
  }

  async list(): Promise<Listener[]> {
    const counts = `${textAt(`${this.folder}/sockstat`)}${textAt(`${this.folder}/sockstat6`)}`
    const count = counts.match(/^TCP6?: inuse \d+/gm)?.join() ?? ''
    if (this.last?.count === count && performance.now() - this.last.at < FRESH_MS) return this.last.addresses
    const tables = await Promise.all(
      ['tcp', 'tcp6'].map(name => readFile(`${this.folder}/${name}`, 'utf8').catch(() => '')),
    )
    const addresses = [...tables.join('').matchAll(LISTENER)].flatMap(([, address = '', port = '', inode = '']) =>
      hostsOf(address).map(host => ({ host, port: parseInt(port, 16), inode })),
    )
    this.last = { count, at: performance.now(), addresses }
    return addresses
  }
}

function hostsOf(address: string): string[] {
  if (address === '0'.repeat(32)) return ['127.0.0.1', '::1']
  return address.length === 8 || address.includes('FFFF') ? ['127.0.0.1'] : ['::1']
}

/** The servers that stand in, on one side, for what listens on the other. */
class Relays {
  readonly servers = new Map<string, { readonly address: Address; readonly server: Server | undefined }>()
  private readonly listen: (address: Address) => Promise<Server>
  private readonly dial: (address: Address, client: Socket) => Promise<Socket | undefined>

  constructor(listen: Relays['listen'], dial: Relays['dial']) {
    this.listen = listen
    this.dial = dial
  }

  holds(address: Address): boolean {
    return this.servers.get(keyOf(address))?.server !== undefined
  }

  /** An address that is taken on this side is left without a server. Says whether anything changed. */
  async follow(addresses: readonly Address[]): Promise<boolean> {
    const wanted = new Map(addresses.map(address => [keyOf(address), address]))
    const stale = [...this.servers].filter(([key]) => !wanted.has(key))
    for (const [key, { server }] of stale) {
      server?.close()
      this.servers.delete(key)
    }
    const fresh = [...wanted].filter(([key]) => !this.servers.has(key))
    for (const [key, address] of fresh) {
      const server = await this.listen(address).catch(() => undefined)
      server?.on('connection', client => void this.relay(address, client)).unref()
      this.servers.set(key, { address, server })
    }
    return stale.length + fresh.length > 0
  }

  private async relay(address: Address, client: Socket): Promise<void> {
    client.allowHalfOpen = true
    client.on('error', () => undefined).unref()
    const server = await this.dial(address, client).catch(() => undefined)
    if (!server || client.destroyed) {
      server?.destroy()
      client.destroy()
      return
    }
    server.allowHalfOpen = true
    server.on('error', () => client.destroy()).unref()
    client.on('close', () => server.destroySoon())
    client.pipe(server).pipe(client)
  }
}

export class Loopback {
  private readonly machine = new Listeners('self')
  private readonly session: Listeners
  private readonly inward: Relays
  private readonly outward: Relays
  private readonly isProxy: (port: number) => boolean

  constructor(keeper: Keeper, gate: Gate, isProxy: (port: number) => boolean) {
    this.session = new Listeners(keeper.pid)
    this.isProxy = isProxy
    this.inward = new Relays(listenHere, address => keeper.connect(address))
    this.outward = new Relays(
      address => keeper.listen(address),
      async (address, client) => ((await gate(address, client)) ? connect(address) : undefined),
    )
  }

  /** Opens the machine's servers in the session. `afresh` lists them even if their number has not changed. */
  async showMachine(afresh: boolean): Promise<void> {
    if (afresh) this.machine.forget()
    const addresses = await this.machine.list()
    if (await this.outward.follow(addresses.filter(address => !this.inward.holds(address)))) this.session.forget()
  }

  /** Opens the session's servers on the machine. */
  async publish(): Promise<void> {
    const addresses = await this.session.list()
    const own = addresses.filter(address => !this.outward.holds(address) && !this.isProxy(address.port))
    if (await this.inward.follow(own)) this.machine.forget()
  }

  /** The ports that the session listens on, and whether the machine reaches each. */
  ports(): Map<number, boolean> {
    const ports = new Map<number, boolean>()
    for (const { address, server } of this.inward.servers.values())
      ports.set(address.port, ports.get(address.port) === true || server !== undefined)
    return ports
  }

  /** The inodes of the session's sockets that listen on a port. */
  async inodesOf(port: number): Promise<string[]> {
    return (await this.session.list()).filter(listener => listener.port === port).map(({ inode }) => inode)
  }

  async close(): Promise<void> {
    await Promise.all([this.inward.follow([]), this.outward.follow([])])
  }
}

export async function listenHere(address: Address): Promise<Server> {
  const server = createServer().listen(address)
  await once(server, 'listening')
  return server
}
