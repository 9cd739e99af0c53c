/** From a row's name to its plugin. The build makes a `Bundle` of each folder in `bundles/`. */
import { dirname, isAbsolute } from 'node:path'
import type { Plugin } from '@deepseek-ai/cordis'
import { optionalBundles } from 'reins:bundles'
import { messageOf } from '../base/errors.ts'
import { profileDir } from './home.ts'
import { rowError, type Bundle, type ComposedRow } from './rows.ts'
import type { App } from './service.ts'

export interface FoundPlugin {
  readonly plugin: Plugin
  /** For a plugin from outside, the text of each of its files by path. */
  readonly files?: ReadonlyMap<string, string>
}
export type FindPlugin = (row: ComposedRow) => Promise<FoundPlugin>

const SHIPPED = 'reins/'

export function catalogue(app: App, bundles: readonly Bundle[]): FindPlugin {
  const profile = profileDir(app)
  return async composed => {
    const {
      row: { name = '' },
      sources: [origin],
    } = composed
    const isShipped = name.startsWith(SHIPPED)
    let found: FoundPlugin | undefined
    try {
      if (isShipped) found = await findShipped(name, bundles)
      else
        found = (await import('./outside.ts')).loadOutsidePlugin(
          name,
          origin?.location ? [dirname(origin.location.file), profile] : [profile],
        )
    } catch (error) {
      throw rowError(composed, `cannot be loaded: ${messageOf(error)}`)
    }
    if (found) return found
    const advice = isShipped || isAbsolute(name) ? '' : ` Start a path with ./, or install the package in ${profile}.`
    throw rowError(composed, `names the plugin "${name}", which does not exist.${advice}`)
  }
}

async function findShipped(name: string, bundles: readonly Bundle[]): Promise<FoundPlugin | undefined> {
  let load = bundles.find(({ plugins }) => plugins[name])?.plugins[name]
  for (const loadBundle of Object.values(optionalBundles)) load ??= (await loadBundle?.())?.bundle.plugins[name]
  return load && { plugin: await load() }
}
