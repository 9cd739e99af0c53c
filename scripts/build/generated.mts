/** The `reins:…` modules, which have no file. The build and the tests get the same text. */
import { bundleModule, bundlesModule } from './bundles.mts'
import { catalogueModule } from './model-catalogue.mts'

export const GENERATED = /^reins:/

export function generateModule(id: string): string {
  const [kind, name = ''] = id.split('/')
  if (kind === 'reins:bundles') return bundlesModule()
  if (kind === 'reins:bundle') return bundleModule(name)
  if (kind === 'reins:catalogue') return catalogueModule(name)
  throw new Error(`There is no module ${id}.`)
}
