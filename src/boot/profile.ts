/**
 * Profiles: folders in the home whose `package.json` lists bundles. A shipped one needs no folder.
 * Its layers are its bundles, its own patch, the home's patch, then each extra patch file.
 */
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { optionalBundles } from 'reins:bundles'

import { isName } from '../base/json.ts'

import { profileDir } from './home.ts'
import { readManifest } from './manifest.ts'
import type { Bundle, Layer } from './rows.ts'
import { ConfigError, type App } from './service.ts'

const PATCH_FILE = 'cordis.patch.yml'

/** The bundles that the front end has loaded already, by name. */
export type LoadedBundles = Readonly<Record<string, Bundle>>

export const manifestOf = (app: App): string => join(profileDir(app), 'package.json')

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

/** The user's patch files, whether they exist or not: the profile's, then the home's. */
export function userPatchFiles(app: App): [profile: string, home: string] {
  return [join(profileDir(app), PATCH_FILE), join(app.home, PATCH_FILE)]
}

export async function readLayers(
  app: App,
  bundles: readonly Bundle[],
  patchFiles: readonly string[],
): Promise<Layer[]> {
  const missing = patchFiles.find(path => !existsSync(path))
  if (missing) throw new ConfigError(`The patch file ${missing} does not exist.`)
  const files = [...userPatchFiles(app).filter(path => existsSync(path)), ...patchFiles.map(path => resolve(path))]
  const layers = bundles.map(({ layer }) => layer)
  if (!files.length) return layers
  const { readPatches } = await import('./patch-file.ts')
  return [...layers, ...files.map(readPatches)]
}
