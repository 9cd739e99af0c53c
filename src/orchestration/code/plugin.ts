/** The provider of `ctx.codeRuntime`, and code mode: the `run_code` tool, whose script calls the other tools. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/prompt/service.ts'
import { USE_TOOL } from '../../agent/tools/service.ts'
import { untraced } from '../../base/dispatch.ts'
import { translatable } from '../../base/phrase.ts'
import { scriptResult, type CodeRuntime } from './service.ts'

export const name = 'code-runtime'
export const inject = ['tools']
export const Config = z.prefault(
  z.strictObject({
    /** `native` keeps `run_code` behind `use_tool`, `both` lists it, and `code` lists nothing else. */
    mode: z._default(z.enum(['native', 'both', 'code']), 'native'),
    computeMs: z._default(z.int().check(z.minimum(1)), 20_000),
    memoryMb: z._default(z.int().check(z.minimum(16)), 256),
  }),
  {},
)

const RUN_CODE = 'run_code'
const WALL_MS = 600_000
const DESCRIPTION = `Run JavaScript that calls your other tools, to loop over many files or filter large results.
code is the body of an async function. \`await tools.read({file_path})\`, and so for every tool, gives the result's text or throws. Only what you return or console.log comes back. There is no other access to files, the network or timers.`

const RunCodeInput = z.lazy(() =>
  z.object({
    code: z.string().check(z.minLength(1)),
    description: z.optional(z.string()).check(z.describe('A few words, for the user.')),
  }),
)

export function apply(ctx: Context, { mode, ...limits }: z.output<typeof Config>): void {
  const runtime: CodeRuntime = { run: async job => (await import('./quickjs.ts')).runInQuickJs(job, limits) }
  ctx.provide('codeRuntime', runtime)
  ctx.tools.register({
    name: RUN_CODE,
    description: DESCRIPTION,
    rare: mode === 'native',
    input: RunCodeInput,
    presentCall: ({ description }) => ({
      title: translatable('Script'),
      icon: 'code',
      detail: description,
      kind: 'delegate',
      input: { argument: 'code', language: 'js' },
    }),
    execute: async ({ code }, exec) => {
      const { PRELUDE, toolHost } = await import('./dispatch.ts')
      const host = toolHost(untraced(ctx.tools), exec)
      return scriptResult(await runtime.run({ code, prelude: PRELUDE, host, signal: exec.signal, wallMs: WALL_MS }))
    },
  })
  if (mode !== 'code') return
  ctx.on('system-prompt/assemble', async ({ agent }, next) => {
    const prompt = await next()
    if (!prompt.tools.some(tool => tool.name === RUN_CODE)) return prompt
    const api = ctx.tools
      .list(agent)
      .filter(tool => tool.name !== RUN_CODE && tool.name !== USE_TOOL)
      .map(tool => `tools.${tool.name}(${JSON.stringify(ctx.tools.schemaOf(tool).parameters)}): ${tool.description}`)
      .sort()
    return {
      system: `${prompt.system}\n\nCall these from ${RUN_CODE}:\n${api.join('\n')}`,
      tools: prompt.tools.filter(tool => tool.name === RUN_CODE),
    }
  })
}
