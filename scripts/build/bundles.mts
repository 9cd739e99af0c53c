/** Turns each folder in `src/boot/bundles` into a module that holds its patches as data and imports the plugins they name. */
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type * as PatchFile from '../../src/boot/patch-file.ts'
import type { Patch, Row } from '../../src/boot/rows.ts'
import { ROOT } from '../paths.mts'
import { runSourceModule } from './source-module.mts'

const BUNDLES = join(ROOT, 'src', 'boot', 'bundles')
const ALWAYS_LOADED = ['base', 'headless', 'vscode']
const PLUGIN_EXPORTS = ['name', 'inject', 'Config', 'apply']
const quote = JSON.stringify

const { readPatches } = await runSourceModule<typeof PatchFile>('boot/patch-file.ts')

export function bundlesModule(): string {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')) as { version: string }
  const loaders = readdirSync(BUNDLES)
    .filter(name => !ALWAYS_LOADED.includes(name))
    .map(name => `${quote(name)}: () => import(${quote(`reins:bundle/${name}`)})`)
  return `export const version = ${quote(version)}\nexport const optionalBundles = { ${loaders.join(', ')} }`
}

/** A row that ships disabled is loaded only when it is enabled. */
export function bundleModule(bundle: string): string {
  const patches = readBundle(bundle)
  const imports: string[] = []
  const loaders = new Map<string, string>()
  for (const [at, { name, group, disabled }] of insertedRows(patches).entries()) {
    if (!name || group) continue
    const path = quote(join(ROOT, 'src', `${name.replace(/^reins\//, '')}.ts`))
    if (!disabled) imports.push(`import * as plugin${at} from ${path}`)
    loaders.set(name, disabled ? `() => import(${path})` : `() => (${pluginObject(`plugin${at}`)})`)
  }
  const layer = quote({ source: `bundle ${bundle}`, patches })
  const plugins = [...loaders].map(([name, loader]) => `${quote(name)}: ${loader}`)
  return `${imports.join('\n')}\nexport const bundle = { layer: ${layer}, plugins: { ${plugins.join(', ')} } }`
}

/** Cheaper to make than the module's namespace object, which has a getter for each export. */
function pluginObject(namespace: string): string {
  return `{ ${PLUGIN_EXPORTS.map(key => `${key}: ${namespace}.${key}`).join(', ')} }`
}

export function shippedRows(): Row[] {
  return insertedRows(readdirSync(BUNDLES).flatMap(readBundle))
}

function readBundle(bundle: string): Patch[] {
  return readdirSync(join(BUNDLES, bundle))
    .filter(file => file.endsWith('.yml'))
    .sort()
    .flatMap(file => readPatches(join(BUNDLES, bundle, file)).patches)
}

/** The rows that the patches add. Those in a disabled group count as disabled. */
function insertedRows(patches: readonly Patch[]): Row[] {
  const withMembers = (row: Row): Row[] => {
    if (!row.group) return [row]
    const members = (row.config ?? []) as Row[]
    return [row, ...members.flatMap(member => withMembers({ disabled: Boolean(row.disabled), ...member }))]
  }
  return patches.flatMap(patch => ('insert' in patch ? patch.insert.flatMap(withMembers) : []))
}
