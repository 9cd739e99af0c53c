/** Gathers a profile's layers: its bundles, its own patch, the home's patch, then each extra patch file. */
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Bundle } from './catalogue.ts'
import { profileDir } from './home.ts'
import type { Layer } from './rows.ts'
import { ConfigError, type App } from './service.ts'

const PATCH_FILE = 'cordis.patch.yml'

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
