/** The macOS runner. Seatbelt has no namespaces, so a session's loopback is the machine's. */
import { contains } from '../../capabilities/fs/service.ts'
import { pinnedFolders, type Layout, type Runner } from './layout.ts'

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

export function seatbelt(sandboxExec: string): Runner {
  return { name: 'seatbelt', keeperArgv: [], argv: layout => [sandboxExec, '-p', profile(layout)] }
}

/** Of the rules that match, the last one holds. */
function profile(layout: Layout): string {
  const { temp, network, visible, writable, guarded, masked } = layout
  const rule =
    (action: string, filter = 'subpath') =>
    (path: string) => ({ path, text: `(${action} (${filter} "${path.replace(/["\\]/g, '\\$&')}"))` })
  const rules = [
    ...visible.map(rule('allow file-read*')),
    ...[temp, ...writable].map(rule('allow file-read* file-write*')),
    rule('allow network-bind network-outbound')(temp),
    ...guarded.map(rule('deny file-write*')),
    ...masked.map(({ path }) => path).map(rule('deny file-read-data file-write*')),
    ...[
      ...writable.filter(folder =>
        [...guarded, ...masked.map(({ path }) => path)].some(path => contains(folder, path)),
      ),
      ...pinnedFolders(layout),
    ].map(rule('deny file-write-unlink', 'literal')),
  ]
  return [
    ...BASE,
    ...(network ? NETWORK : LOOPBACK),
    ...rules.sort((a, b) => a.path.length - b.path.length).map(({ text }) => text),
  ].join('\n')
}
