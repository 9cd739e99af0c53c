/** Turns each folder in `src/boot/bundles` into a module that holds its patches as data and imports the plugins they name. */
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Plugin } from 'rolldown'
import type * as PatchFile from '../../src/boot/patch-file.ts'
import type { Patch, Row } from '../../src/boot/rows.ts'
import type * as SessionsRows from '../../src/cli/sessions/rows.ts'
import { ROOT } from '../paths.mts'
import { runSourceModule } from './source-module.mts'

const BUNDLES = join(ROOT, 'src', 'boot', 'bundles')
const ALWAYS_LOADED = ['base', 'headless', 'vscode']
const SPLIT = ['base', 'headless']
const quote = JSON.stringify

/** With `split`, the command's bundles keep the rows that `reins sessions` does not start in a module of their own, `reins:agent-rows/<bundle>`. */
export function bundlesPlugin({ split = false } = {}): Plugin {
  return {
    name: 'reins-bundles',
    resolveId: id => (/^reins:(bundle|agent-rows)/.test(id) ? `\0${id}` : null),
    async load(id) {
      if (id === '\0reins:bundles') return indexModule()
      const [kind, name = ''] = id.split('/')
      if (kind === '\0reins:agent-rows') return agentRowsModule(name)
      return kind === '\0reins:bundle' ? bundleModule(name, split && SPLIT.includes(name)) : null
    },
  }
}

function indexModule(): string {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')) as { version: string }
  const loaders = readdirSync(BUNDLES)
    .filter(name => !ALWAYS_LOADED.includes(name))
    .map(name => `${quote(name)}: () => import(${quote(`reins:bundle/${name}`)})`)
  return `export const version = ${quote(version)}\nexport const optionalBundles = { ${loaders.join(', ')} }`
}

async function readBundle(name: string): Promise<Patch[]> {
  const { readPatches } = await runSourceModule<typeof PatchFile>(join(ROOT, 'src', 'boot', 'patch-file.ts'))
  return readdirSync(join(BUNDLES, name))
    .filter(file => file.endsWith('.yml'))
    .sort()
    .flatMap(file => readPatches(join(BUNDLES, name, file)).patches)
}

/** The rows that the patches add. Those in a disabled group count as disabled. */
function insertedRows(patches: readonly Patch[]): Row[] {
  const withMembers = (row: Row): Row[] => [
    row,
    ...(row.group
      ? ((row.config as Row[] | undefined) ?? []).flatMap(member =>
          withMembers({ disabled: Boolean(row.disabled), ...member }),
        )
      : []),
  ]
  return patches.flatMap(patch => ('insert' in patch ? patch.insert.flatMap(withMembers) : []))
}

export async function shippedRows(): Promise<Row[]> {
  return insertedRows((await Promise.all(readdirSync(BUNDLES).map(readBundle))).flat())
}

/** One for each plugin that the patches name. */
async function pluginsOf(
  patches: readonly Patch[],
): Promise<{ name: string; path: string; disabled: boolean; aboutLogs: boolean }[]> {
  const { isAboutLogs } = await runSourceModule<typeof SessionsRows>(join(ROOT, 'src', 'cli', 'sessions', 'rows.ts'))
  const rows = new Map(insertedRows(patches).flatMap(row => (row.name && !row.group ? [[row.name, row]] : [])))
  return [...rows].map(([name, row]) => ({
    name,
    path: quote(join(ROOT, 'src', `${name.replace(/^reins\//, '')}.ts`)),
    disabled: Boolean(row.disabled),
    aboutLogs: isAboutLogs(name),
  }))
}

async function bundleModule(bundle: string, split: boolean): Promise<string> {
  const patches = await readBundle(bundle)
  const imports = split
    ? [`let loading; const agentRows = () => loading ??= import(${quote(`reins:agent-rows/${bundle}`)})`]
    : []
  const loaders = (await pluginsOf(patches)).map(({ name, path, disabled, aboutLogs }, at) => {
    if (disabled) return `${quote(name)}: () => import(${path})`
    if (split && !aboutLogs) return `${quote(name)}: () => agentRows().then(rows => rows.plugin${at})`
    imports.push(`import * as plugin${at} from ${path}`)
    return `${quote(name)}: () => plugin${at}`
  })
  return `${imports.join('\n')}\nexport const bundle = { layer: ${quote({ source: `bundle ${bundle}`, patches })}, plugins: { ${loaders.join(', ')} } }`
}

async function agentRowsModule(bundle: string): Promise<string> {
  const plugins = await pluginsOf(await readBundle(bundle))
  return plugins
    .flatMap(({ path, disabled, aboutLogs }, at) =>
      disabled || aboutLogs ? [] : `export * as plugin${at} from ${path}`,
    )
    .join('\n')
}
