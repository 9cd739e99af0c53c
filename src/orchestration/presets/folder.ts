/** Reads a user's preset: a folder with `preset.yml`, `agent.cordis.yml` or both. */
import { existsSync, readFileSync } from 'node:fs'
import { basename, join, sep } from 'node:path'
import { parse } from 'yaml'
import * as z from 'zod/mini'
import { decodeText, type Loader } from '../../boot/service.ts'
import { describeIssues, messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import type { AgentPreset } from './service.ts'

const names = z.optional(z.array(z.string()))
const PresetFile = z
  .partial(
    z.strictObject({
      name: z.string(),
      description: z.string(),
      persona: z.string(),
      tools: z.strictObject({ allow: names, deny: names, direct: z.optional(z.boolean()) }),
      model: z.string().check(z.regex(/^[^/]+\/./, 'Write it as PROVIDER/MODEL')),
      effort: z.string(),
    }),
  )
  .check(
    z.refine(({ model, effort }) => effort === undefined || model !== undefined, '"effort" needs a "model" beside it'),
  )

export async function readPreset(dir: string, loader: Loader): Promise<AgentPreset> {
  const id = basename(dir)
  const [file, rows] = ['preset.yml', 'agent.cordis.yml']
    .map(name => join(dir, name))
    .map(path => (existsSync(path) ? path : undefined))
  try {
    if (!file && !rows) throw new Error(`Its folder holds neither preset.yml nor agent.cordis.yml.`)
    if (rows) await loader.checkRows(rows)
    const { name = id, description = '', persona, tools, model, effort } = file ? readSettings(file) : {}
    const [provider, ...rest] = model?.split('/') ?? []
    return defined({
      id,
      name,
      description,
      persona,
      rows,
      tools: tools && defined(tools),
      model: provider ? defined({ provider, model: rest.join('/'), reasoningEffort: effort }) : undefined,
    })
  } catch (error) {
    return { id, name: id, description: '', broken: messageOf(error).replaceAll(dir + sep, '') }
  }
}

function readSettings(file: string): z.output<typeof PresetFile> {
  const text = decodeText(readFileSync(file), file)
  try {
    const { data, error } = PresetFile.safeParse(parse(text, { logLevel: 'error' }) ?? {})
    if (error) throw new Error(describeIssues(error.issues))
    return data
  } catch (error) {
    throw new Error(`${file}: ${messageOf(error)}`, { cause: error })
  }
}
