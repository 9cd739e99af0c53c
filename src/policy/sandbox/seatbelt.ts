/** The macOS runner. Seatbelt has no namespaces, so a session's loopback is the machine's. */
import type { Launch, Rights, Runner } from './layout.ts'

const services = (...names: string[]): string =>
  `(allow mach-lookup ${names.map(name => `(global-name "com.apple.${name}")`).join(' ')})`

const BASE = [
  '(version 1)',
  '(deny default)',
  // That a path exists can be seen anywhere, since finding any file needs that of the folders above it.
  '(allow file-read* (literal "/") (subpath "/dev"))',
  '(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty user-preference-read)',
  '(allow signal process-info* (target same-sandbox))',
  '(allow file-write* file-ioctl (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|ttys[0-9]+|fd/[0-9]+)$"))',
  services(
    'system.opendirectoryd.libinfo',
    'system.opendirectoryd.membership',
    'system.notification_center',
    'system.logger',
    'logd',
    'bsd.dirhelper',
  ),
]
const LOOPBACK = [
  '(allow network-bind network-inbound (local ip "localhost:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
]
const NETWORK = [
  '(allow system-socket)',
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
  services('SystemConfiguration.configd', 'SystemConfiguration.DNSConfiguration', 'networkd', 'ocspd', 'trustd.agent'),
]

const ACTIONS: Record<Rights, string[]> = {
  read: ['allow file-read*', 'deny file-write*'],
  write: ['allow file-read* file-write*'],
  masked: ['deny file-read-data file-write*'],
}

export function seatbelt(sandboxExec: string): Runner {
  return { name: 'seatbelt', argv: launch => [sandboxExec, '-p', profile(launch)] }
}

/** Of the rules that match, the last one holds. */
function profile({ layout, temp, network }: Launch): string {
  const rule = (action: string, filter: string, path: string): string =>
    `(${action} (${filter} "${path.replace(/["\\]/g, '\\$&')}"))`
  const mounts = layout.inOrder()
  const writable = mounts.map(({ path }) => path).filter(path => layout.writes(path))
  return [
    ...BASE,
    ...(network ? NETWORK : LOOPBACK),
    rule('allow network-bind network-outbound', 'subpath', temp),
    // Seatbelt cannot show a copy in place of a file, so such a file is masked.
    ...mounts.flatMap(({ path, rights, source }) =>
      ACTIONS[source ? 'masked' : rights].map(action => rule(action, 'subpath', path)),
    ),
    ...[...writable, ...layout.pinnedFolders()].map(path => rule('deny file-write-unlink', 'literal', path)),
  ].join('\n')
}
