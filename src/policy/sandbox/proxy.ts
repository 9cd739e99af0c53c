/** The HTTP proxy through which a command reaches the hosts that its gate lets through. */
import type { Socket } from 'node:net'
import { RequestError, Server } from 'proxy-chain'
import { getProxyForUrl } from 'proxy-from-env'
import type { Gate } from './loopback.ts'

/** The library knows its errors by a name that it takes from the class, and minifying changes that. */
class Refusal extends RequestError {
  override name = 'RequestError'
}

/** Gives the function that serves a connection. */
export function createProxy(gate: Gate): (socket: Socket) => void {
  const proxy = new Server({
    async prepareRequestFunction({ request, hostname, port, isHttp }) {
      if (!(await gate({ host: hostname, port }, request.socket)))
        throw new Refusal(`The sandbox did not let this command connect to ${hostname}.\n`, 403)
      // The user's own proxy, if they have one.
      return { upstreamProxyUrl: getProxyForUrl(`${isHttp ? 'http' : 'https'}://${hostname}:${port}`) || null }
    },
  })
  return socket => proxy.server.emit('connection', socket)
}
