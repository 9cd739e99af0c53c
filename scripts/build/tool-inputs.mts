/**
 * Precomputes the JSON Schema of every zod schema that an `inputs.ts` exports.
 * The first request then needs no conversion, and the schemas are not even built until a tool is called.
 */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Plugin } from 'rolldown'
import type * as Parameters from '../../src/agent/tools/parameters.ts'
import { ROOT } from '../paths.mts'
import { runSourceModule } from './source-module.mts'

const REAL = '?schemas.ts'

export function toolInputsPlugin(): Plugin {
  let converter: Promise<typeof Parameters> | undefined
  return {
    name: 'reins-tool-inputs',
    resolveId: id => (id.endsWith(REAL) ? id : null),
    async load(id) {
      if (id.endsWith(REAL)) return readFileSync(id.slice(0, -REAL.length), 'utf8')
      if (!/[/\\]src[/\\].*[/\\]inputs\.ts$/.test(id)) return null
      const { parametersOf } = await (converter ??= runSourceModule(
        join(ROOT, 'src', 'agent', 'tools', 'parameters.ts'),
      ))
      return Object.entries(await runSourceModule<Record<string, StandardSchemaV1>>(id))
        .map(
          ([name, schema]) => `
        export const ${name} = { '~standard': {
          version: 1,
          vendor: 'zod',
          validate: value => require(${JSON.stringify(id + REAL)}).${name}['~standard'].validate(value),
          jsonSchema: { input: () => (${JSON.stringify(parametersOf(schema))}) },
        } }`,
        )
        .join('\n')
    },
  }
}
