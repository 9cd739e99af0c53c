/** A session's network: a proxy for each running command, and on Linux a loopback of its own. */
import type { AddressInfo, Server } from 'node:net'
import pLimit from 'p-limit'
import { lazy } from '../../base/lazy.ts'
import type { App } from '../../boot/service.ts'
import type { Keeper } from './keeper.ts'
import { listenHere, Loopback, type Gate } from './loopback.ts'

/** A port of its own tells whose connection it is. It serves the next command too, whose environment is then the same. */
interface Proxy {
  readonly server: Server
  readonly port: number
  gate: Gate | undefined
}

export interface Connection {
  readonly env: Readonly<Record<string, string>>
  close(): void
}

const DIRECT = 'localhost,127.0.0.1,::1,0.0.0.0'

export class Network {
  private readonly keeper: Keeper | undefined
  private readonly loopback: Loopback | undefined
  private readonly proxies: Proxy[] = []
  /** Of the running commands, the latest last. */
  private readonly gates = new Set<Gate>()
  private turn: string | undefined
  private readonly inTurn = pLimit(1)

  constructor(keeper: Keeper | undefined) {
    this.keeper = keeper
    const latestGate: Gate = async (address, socket) => [...this.gates].at(-1)?.(address, socket) ?? false
    this.loopback = keeper && new Loopback(keeper, latestGate, port => this.proxies.some(proxy => proxy.port === port))
  }

  /** `turn` names the command's turn. Each looks afresh for the machine's servers. */
  open(gate: Gate, env: App['env'], turn: string): Promise<Connection> {
    return this.inTurn(async () => {
      await this.loopback?.showMachine(turn !== this.turn)
      this.turn = turn
      const proxy = this.proxies.find(each => !each.gate) ?? (await this.addProxy())
      proxy.gate = gate
      this.gates.add(gate)
      const close = (): void => {
        proxy.gate = undefined
        this.gates.delete(gate)
      }
      return { env: proxyVariables(proxy.port, env), close }
    })
  }

  /** Opens the ports that commands listen on to the machine, and closes those that they no longer do. */
  publish(): Promise<void> {
    return this.inTurn(() => this.loopback?.publish())
  }

  ports(): Map<number, boolean> {
    return this.loopback?.ports() ?? new Map<number, boolean>()
  }

  async inodesOf(port: number): Promise<string[]> {
    return (await this.loopback?.inodesOf(port)) ?? []
  }

  close(): Promise<void> {
    return this.inTurn(async () => {
      for (const { server } of this.proxies) server.close()
      await this.loopback?.close()
      this.keeper?.close()
    })
  }

  private async addProxy(): Promise<Proxy> {
    const address = { host: '127.0.0.1', port: 0 }
    const server = await (this.keeper ? this.keeper.listen(address) : listenHere(address))
    const proxy: Proxy = { server, port: (server.address() as AddressInfo).port, gate: undefined }
    const serve = lazy(async () =>
      (await import('./proxy.ts')).createProxy(async (...args) => proxy.gate?.(...args) ?? false),
    )
    server.unref().on('connection', socket => {
      socket.on('error', () => undefined).unref()
      void serve.get().then(accept => accept(socket))
    })
    this.proxies.push(proxy)
    return proxy
  }
}

/** Maven and Gradle take a proxy only as Java properties. */
function proxyVariables(port: number, env: App['env']): Record<string, string> {
  const url = `http://127.0.0.1:${port}`
  const properties = ['http', 'https'].map(scheme => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`)
  const maven = ['connector.http', 'transport.apache'].map(name => `-Daether.${name}.useSystemProperties=true`)
  const java = [...properties, ...maven].join(' ')
  const variables = { http_proxy: url, https_proxy: url, all_proxy: '', no_proxy: DIRECT }
  return {
    ...variables,
    ...Object.fromEntries(Object.entries(variables).map(([name, value]) => [name.toUpperCase(), value])),
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ''} ${java}`.trim(),
    GRADLE_OPTS: `${env.GRADLE_OPTS ?? ''} ${java}`.trim(),
  }
}
