/** The shape of a patch file. The build also turns it into the JSON Schema that editors check such files against. */
import * as z from 'zod/mini'
import './zod-messages.ts'

const explained = <Schema extends z.ZodMiniType>(schema: Schema, description: string): Schema =>
  schema.check(z.describe(description))
const text = (): z.ZodMiniString => z.string().check(z.minLength(1))

const RowId = explained(text(), 'The id of the row. "reins --dump-config" lists the rows that exist.')

const Override = z.strictObject({
  id: RowId,
  name: z.optional(
    explained(text(), 'The plugin: a shipped name, a path from this file, or a package installed in the profile.'),
  ),
  config: z.optional(
    explained(z.unknown(), 'The settings of the plugin, or the rows of a group. Replaces the earlier value whole.'),
  ),
  disabled: z.optional(explained(z.boolean(), 'Leaves the row, and the rows of a group, unmounted.')),
  inject: z.optional(explained(z.array(text()), 'More services to wait for.')),
  group: z.optional(explained(z.boolean(), 'The config of this row is a list of rows.')),
  isolate: z.optional(
    explained(
      z.record(z.string(), z.union([z.literal(true), text()])),
      'Services of which this row has its own copy (true), or a copy shared by label.',
    ),
  ),
})

export const SCHEMAS = {
  override: Override,
  row: Override.check(
    z.refine(row => row.name !== undefined || row.group === true, {
      path: ['name'],
      error: 'A new row needs the name of its plugin',
    }),
  ),
  insert: z.strictObject({ insert: z.array(z.unknown()), id: z.optional(RowId) }),
}

/** For a patch file and for a plain list of rows alike. */
export function patchJsonSchema(shippedIds: readonly string[]): object {
  const insert = z.extend(SCHEMAS.insert, {
    insert: explained(z.array(Override), 'Rows to add: at the end, or to the group that "id" names.'),
  })
  return z.toJSONSchema(explained(z.array(z.union([Override, insert])), 'A Reins configuration patch.'), {
    target: 'draft-7',
    override: ({ zodSchema, jsonSchema }) => {
      if (zodSchema === (RowId as unknown)) jsonSchema.examples = [...shippedIds]
    },
  })
}
