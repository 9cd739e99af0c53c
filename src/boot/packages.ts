/** Finds the packages and files that a configuration names. */
import { existsSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { isAbsolute, join, resolve } from 'node:path'
import { isName, isRecord } from '../base/json.ts'
import { readManifest } from './manifest.ts'
import { readPatches } from './patch-file.ts'
import { isRelative, type Bundle } from './rows.ts'
import { ConfigError } from './service.ts'

const isPath = (name: string): boolean => isRelative(name) || isAbsolute(name)
const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile()
export const requireFrom = (dir: string): NodeJS.Require => createRequire(join(dir, 'package.json'))

export function outsideBundle(name: string, profileDir: string): Bundle {
  const dir = packageDir(name, profileDir)
  const file = dir && join(dir, 'package.json')
  const manifest = file ? readManifest(file) : undefined
  if (!dir || !file || !manifest)
    throw new ConfigError(
      `There is no bundle named "${name}". Install it in ${profileDir}, or give the path of its folder.`,
    )
  const patch = manifest.reins?.bundle?.patch
  if (!isName(patch) || !isFile(resolve(dir, patch)))
    throw new ConfigError(`${file} is not a bundle: reins.bundle.patch must name its patch file.`, { file, line: 1 })
  return { layer: readPatches(resolve(dir, patch)), plugins: {} }
}

/** The file behind a path or a package's name. Node's resolver knows neither TypeScript nor packages that offer only `import`. */
export function findModule(name: string, from: string): string | undefined {
  const path = resolve(from, name)
  const source =
    isPath(name) && [path, path.replace(/\.([cm]?)js$/, '.$1ts'), `${path}.ts`, join(path, 'index.ts')].find(isFile)
  if (source) return source
  try {
    return requireFrom(from).resolve(name)
  } catch {
    const dir = packageDir(name, from)
    const entry = dir && importEntry(readManifest(join(dir, 'package.json'))?.exports)
    return dir && entry && isFile(join(dir, entry)) ? join(dir, entry) : undefined
  }
}

function importEntry(exports: unknown): string | undefined {
  if (isRecord(exports)) return importEntry(exports['.'] ?? exports.node ?? exports.import ?? exports.default)
  return isName(exports) ? exports : undefined
}

function packageDir(name: string, from: string): string | undefined {
  return isPath(name)
    ? resolve(from, name)
    : requireFrom(from)
        .resolve.paths(name)
        ?.map(modules => join(modules, name))
        .find(dir => existsSync(dir))
}
