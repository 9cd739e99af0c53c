/** The hosts of a workspace's package registries: the public ones, and those that its settings and the user's name. */
import { join } from 'node:path'
import { textAt } from '../base/disk.ts'
import type { App } from '../boot/service.ts'
import { TOOL_SETTINGS } from './tool-settings.ts'

export const PUBLIC_REGISTRIES: readonly string[] =
  `registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com jsr.io npm.jsr.io
  pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com crates.io index.crates.io static.crates.io
  static.rust-lang.org proxy.golang.org sum.golang.org repo.maven.apache.org repo1.maven.org plugins.gradle.org
  plugins-artifacts.gradle.org services.gradle.org rubygems.org index.rubygems.org api.nuget.org repo.packagist.org
  repo.hex.pm pub.dev hackage.haskell.org`.split(/\s+/)

const PROJECT_SETTINGS = [
  '.npmrc',
  '.yarnrc.yml',
  'requirements.txt',
  'pyproject.toml',
  'uv.toml',
  '.cargo/config.toml',
]
const VARIABLE = /^(?:GOPROXY|(?:PIP|UV)_\w*(?:INDEX|LINKS)\w*|\w*_REGISTRY\w*|CARGO_REGISTRIES_\w+)$/i
const SETTING = /^.*(?:registry|index|find-links|GOPROXY|channel|<url>|^\s*url\s*=).*$/gim
const ADDRESS = /https?:\/\/[^\s"'<>,|]+/g
const LOOPBACK = /^(?:127(?:\.\d+){3}|\[?::1\]?|0\.0\.0\.0|.*\.localhost)$/

/** How a rule names a host: with its port, unless that is the web's. */
export function hostName(hostname: string, port: number): string {
  const name = hostname.toLowerCase().replace(LOOPBACK, 'localhost')
  return port === 80 || port === 443 ? name : `${name}:${port}`
}

/** For a host with or without a port, or a URL. Undefined if it is neither. */
export function hostNameOf(address: string): string | undefined {
  const spelled = address.includes('://') ? address : `http://${address}`
  if (!URL.canParse(spelled)) return undefined
  const { hostname, port } = new URL(spelled)
  return hostName(hostname, Number(port || 80))
}

export function registryHosts(roots: readonly string[], home: string, env: App['env']): string[] {
  const files = [
    ...roots.flatMap(root => PROJECT_SETTINGS.map(name => join(root, name))),
    ...TOOL_SETTINGS.map(name => join(home, name)),
    env.PIP_CONFIG_FILE ?? '/etc/pip.conf',
  ]
  const settings = files.flatMap(file => textAt(file).match(SETTING) ?? [])
  const variables = Object.keys(env).filter(name => VARIABLE.test(name))
  const addresses = [...settings, ...variables.map(name => env[name])].join('\n').match(ADDRESS) ?? []
  return [...new Set([...PUBLIC_REGISTRIES, ...addresses.flatMap(address => hostNameOf(address) ?? [])])]
}
