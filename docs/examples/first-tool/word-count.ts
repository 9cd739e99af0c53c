import type { Context } from 'reins'
import * as z from 'zod'

export const name = 'word-count'
export const inject = ['tools', 'fs']

export function apply(ctx: Context): void {
  ctx.tools.register({
    name: 'word_count',
    description: 'Count the words in a text file.',
    input: z.object({ file_path: z.string() }),
    access: ({ file_path }) => [{ kind: 'read', path: file_path }],
    presentCall: ({ file_path }) => ({ title: 'Count words', icon: 'whole-word', path: file_path }),
    execute: async ({ file_path }, { agent }) => {
      const file = await ctx.fs.readText(ctx.fs.resolve(file_path, agent.session.header.cwd))
      if (!file) throw new Error(`${file_path} does not exist.`)
      return `${file.text.match(/\S+/g)?.length ?? 0} words`
    },
  })
}
