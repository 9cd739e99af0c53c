/** Writes the JSON Schema of patch files. */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type * as PatchSchema from '../../src/boot/patch-schema.ts'
import { DIST } from '../paths.mts'
import { shippedRows } from './bundles.mts'
import { runSourceModule } from './source-module.mts'

export async function writePatchSchema(): Promise<void> {
  const { patchJsonSchema } = await runSourceModule<typeof PatchSchema>('boot/patch-schema.ts')
  const ids = new Set(shippedRows().map(({ id }) => id))
  writeFileSync(join(DIST, 'patch.schema.json'), JSON.stringify(patchJsonSchema([...ids].sort())))
}
