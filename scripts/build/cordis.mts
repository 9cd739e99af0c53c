/** Cordis with `cordis.patch` applied, for the product and the tests alike. The installed package is left as it is. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { applyPatch } from 'diff'

export const CORDIS_FILE = /[/\\]cordis[/\\]lib[/\\]index\.js$/
const PATCH = join(import.meta.dirname, 'cordis.patch')

export function patchedCordis(file: string): string {
  const patched = applyPatch(readFileSync(file, 'utf8'), readFileSync(PATCH, 'utf8'))
  if (patched === false) throw new Error(`${PATCH} does not fit this version of Cordis.`)
  return patched
}
