/** Which addresses a page may be fetched from. */
import ipaddr from 'ipaddr.js'

const GLOBAL_V6 = ipaddr.parseCIDR('2000::/3')
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96')

/** Without the brackets of an IPv6 address. */
export function hostnameOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '')
}

/** Whether it belongs to the open internet. An IPv6 address that stands for an IPv4 one is judged as that. */
export function isPublic(address: string): boolean {
  const ip = ipaddr.process(address)
  if (!(ip instanceof ipaddr.IPv6)) return ip.range() === 'unicast'
  return ip.match(NAT64)
    ? isPublic(ip.toByteArray().slice(12).join('.'))
    : ip.match(GLOBAL_V6) && ip.range() === 'unicast'
}

/** `address` is one that the URL's host stands for. */
export function mayConnect(url: URL, address: string, allowPrivate: readonly string[]): boolean {
  const names = [url.hostname, `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`]
  return (
    isPublic(address) ||
    allowPrivate.some(entry => names.includes(entry.trim().toLowerCase()) || covers(entry.trim(), address))
  )
}

function covers(entry: string, address: string): boolean {
  const ip = ipaddr.process(address)
  const range = entry.includes('/') ? entry : `${entry}/${entry.includes(':') ? 128 : 32}`
  if (!ipaddr.isValidCIDR(range)) return false
  const [network, bits] = ipaddr.parseCIDR(range)
  return network.kind() === ip.kind() && ip.match(network, bits)
}
