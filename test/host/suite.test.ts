/** Runs every `*.host.ts` in one extension host, and reports each case. REINS_HOST_ONLY narrows them by name. */
import { globSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runInHost } from '../support/extension-host.ts'

const results = await runInHost(globSync(join(import.meta.dirname, '**', '*.host.ts')).sort())

for (const { name, ms, error } of results)
  test(`${name} (${ms} ms)`, () => {
    expect(error, error).toBeUndefined()
  })
