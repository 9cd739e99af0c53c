/** The agent that the proxy variables ask for. */
import type { Agent } from 'node:http'
import { HttpProxyAgent } from 'http-proxy-agent'
import { HttpsProxyAgent } from 'https-proxy-agent'
import { getProxyForUrl } from 'proxy-from-env'

const THIS_MACHINE = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/
const agents = new Map<string, Agent>()

export function agentFor(url: URL): Agent | undefined {
  const proxy = THIS_MACHINE.test(url.hostname) ? '' : getProxyForUrl(url.href)
  if (!proxy) return undefined
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy))
    throw new Error('the proxy variable must hold an http:// or https:// address')
  const key = url.protocol + proxy
  if (!agents.has(key))
    agents.set(key, new (url.protocol === 'https:' ? HttpsProxyAgent : HttpProxyAgent)(proxy, { keepAlive: true }))
  return agents.get(key)
}
