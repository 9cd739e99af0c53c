/** Profiles: folders in the home whose `package.json` lists bundles. A shipped one needs no folder. */
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { optionalBundles } from 'reins:bundles'
import { messageOf } from '../base/errors.ts'
import { isName } from '../base/json.ts'
import type { Bundle } from './catalogue.ts'
import { profileDir } from './home.ts'
import { ConfigError, decodeText, type App } from './service.ts'

/** The bundles that the front end has loaded already, by name. */
export type LoadedBundles = Readonly<Record<string, Bundle>>

export interface Manifest {
  readonly exports?: unknown
  readonly reins?: { readonly profile?: { readonly bundles?: unknown }; readonly bundle?: { readonly patch?: unknown } }
}

export const manifestOf = (app: App): string => join(profileDir(app), 'package.json')

export function readManifest(path: string): Manifest | undefined {
  if (!existsSync(path)) return undefined
  const text = decodeText(readFileSync(path), path)
  try {
    return (JSON.parse(text) as Manifest | null) ?? {}
  } catch (error) {
    throw new ConfigError(`${path} cannot be read: ${messageOf(error)}`, { file: path, line: 1 })
  }
}

export function bundleNames(app: App, loaded: LoadedBundles): readonly string[] {
  const { profile } = app
  if (!/^[^./\\][^/\\]*$/.test(profile))
    throw new ConfigError(
      `"${profile}" is not a profile's name. Give the name of a folder in profiles/ of the Reins home.`,
    )
  const file = manifestOf(app)
  const names = readManifest(file)?.reins?.profile?.bundles
  if (Array.isArray(names) && names.every(isName)) return names
  if (names !== undefined)
    throw new ConfigError(`${file}: reins.profile.bundles must be a list of names.`, { file, line: 1 })
  if (profile !== 'base' && (Object.hasOwn(loaded, profile) || Object.hasOwn(optionalBundles, profile)))
    return ['base', profile]
  throw new ConfigError(
    `There is no profile named "${profile}". To make one, write {"reins": {"profile": {"bundles": ["base", "headless"]}}} to ${file}.`,
  )
}

/** Each is looked up in the installation first, then in the profile. */
export function loadBundles(app: App, names: readonly string[], loaded: LoadedBundles): Promise<Bundle[]> {
  return Promise.all(
    [...new Set(names)].map(async name => {
      if (Object.hasOwn(loaded, name)) return loaded[name] as Bundle
      const shipped = Object.hasOwn(optionalBundles, name) ? await optionalBundles[name]?.() : undefined
      return shipped?.bundle ?? (await import('./packages.ts')).outsideBundle(name, profileDir(app))
    }),
  )
}

/** Gives a shipped profile its folder on first use, so that there is a place to install plugins. */
export function createProfile(app: App): void {
  const file = manifestOf(app)
  if (existsSync(file)) return
  const draft = `${file}.${process.pid}`
  try {
    mkdirSync(profileDir(app), { recursive: true, mode: 0o700 })
    writeFileSync(
      draft,
      `${JSON.stringify({ private: true, reins: { profile: { bundles: ['base', app.profile] } } }, null, 2)}\n`,
      { flush: true },
    )
    renameSync(draft, file)
  } catch {
    /* The profile runs the same without its folder. */
  }
}
