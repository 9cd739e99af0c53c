/** The `package.json` of a profile, a bundle or a plugin's package. */
import { existsSync, readFileSync } from 'node:fs'
import { messageOf } from '../base/errors.ts'
import { ConfigError, decodeText } from './service.ts'

interface Manifest {
  readonly exports?: unknown
  readonly reins?: { readonly profile?: { readonly bundles?: unknown }; readonly bundle?: { readonly patch?: unknown } }
}

export function readManifest(path: string): Manifest | undefined {
  if (!existsSync(path)) return undefined
  const text = decodeText(readFileSync(path), path)
  try {
    return (JSON.parse(text) as Manifest | null) ?? {}
  } catch (error) {
    throw new ConfigError(`${path} cannot be read: ${messageOf(error)}`, { file: path, line: 1 })
  }
}
