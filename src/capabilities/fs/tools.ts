/** The `read`, `write`, `edit`, `glob` and `grep` tools. All but `read` load their bodies on first use. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import type { Access, ToolExecution } from '../../agent/tools/service.ts'
import { phrase, translatable } from '../../base/phrase.ts'
import type {} from '../../boot/service.ts'
import type {} from '../shell/service.ts'
import type { EditArgs, WriteArgs } from './edits.ts'
import { EditInput, GlobInput, GrepInput, ReadInput, WriteInput } from './inputs.ts'
import { notFound } from './intent.ts'
import { givesOutcome, type Outcome } from './outcome.ts'
import { page } from './page.ts'
import { shownPath } from './paths.ts'
import { areaOf, type Area } from './search-area.ts'
import type { SearchServices } from './search-scope.ts'
import type { ReadMeta, TextFile } from './service.ts'

export const name = 'tool-fs'
export const inject = ['app', 'tools', 'fs']

const SEARCH_TIMEOUT_MS = 30_000

export function apply(ctx: Context): void {
  const { app, fs, tools } = ctx

  tools.register({
    name: 'read',
    description:
      'Read a text file, up to 2000 lines at a time. Each line starts with its number and a tab, which are not part of the file.',
    input: ReadInput,
    ...givesOutcome,
    access: ({ file_path }) => [{ kind: 'read', path: file_path }],
    isConcurrencySafe: () => true,
    presentCall: ({ file_path, offset }) => ({
      title: translatable('Read'),
      kind: 'read',
      path: file_path,
      line: offset,
    }),
    presentApproval: ({ file_path }) => ({ title: phrase('Read this file?'), detail: file_path }),
    execute: async (args, { agent }) => {
      const { cwd } = agent.session.header
      const path = fs.resolve(args.file_path, cwd)
      const file = await fs.readText(path, args.encoding || undefined)
      if (!file) {
        agent.events.emit('fs/observed', agent, path, undefined)
        throw notFound(args.file_path)
      }
      const { text, from, to } = page(file.text, args)
      agent.events.emit('fs/observed', agent, path, file.version, file.text)
      return {
        text: text + remark(file),
        meta: { path: shownPath(path, cwd), from, to, seen: { [path]: file.version } } satisfies ReadMeta,
      }
    },
  })

  const changing = {
    ...givesOutcome,
    access: (args: WriteArgs | EditArgs, agent: Agent): Access[] => [
      {
        kind: 'write',
        path: args.file_path,
        preview: async () => (await import('./edits.ts')).previewOf(fs, args, agent),
      },
    ],
    execute: async (args: WriteArgs | EditArgs, exec: ToolExecution): Promise<Outcome> =>
      (await import('./edits.ts')).run(fs, args, exec),
  }
  tools.register({
    ...changing,
    name: 'write',
    description: 'Create a file, or replace all of one that you have read.',
    input: WriteInput,
    presentCall: ({ file_path }) => ({ title: translatable('Write'), kind: 'edit', path: file_path }),
  })
  tools.register({
    ...changing,
    name: 'edit',
    description:
      'Replace literal text in a file that you have read. old_string must occur once, unless replace_all is set.',
    input: EditInput,
    presentCall: ({ file_path }) => ({ title: translatable('Edit'), kind: 'edit', path: file_path }),
  })

  const area = (path: string | undefined, glob: string | undefined, agent: Agent): Area =>
    areaOf(path, glob, agent.session.header.cwd, app.roots())
  const reads = ({ paths }: Area): Access[] => paths.map(path => ({ kind: 'read', path }))
  const services = (): SearchServices => ({ fs, subprocess: ctx.get('subprocess') })
  const searching = { ...givesOutcome, timeoutMs: SEARCH_TIMEOUT_MS, isConcurrencySafe: () => true }
  tools.register({
    ...searching,
    name: 'glob',
    description:
      'List the files that match a glob such as src/**/*.ts. Skips ignored files, unless path is among them.',
    input: GlobInput,
    access: ({ pattern, path }, agent) => reads(area(path, pattern, agent)),
    presentCall: ({ pattern }) => ({ title: translatable('Find files'), kind: 'search', detail: pattern }),
    execute: async ({ pattern, path }, exec) =>
      (await import('./glob.ts')).glob(services(), area(path, pattern, exec.agent), exec),
  })
  tools.register({
    ...searching,
    name: 'grep',
    description:
      'Search file contents with a ripgrep regular expression. Gives path:line:text. Skips files as glob does.',
    input: GrepInput,
    access: ({ path, include }, agent) => reads(area(path, include, agent)),
    presentCall: ({ pattern }) => ({ title: translatable('Search'), kind: 'search', detail: pattern }),
    execute: async ({ pattern, path, include }, exec) =>
      (await import('./grep.ts')).grep(services(), pattern, area(path, include, exec.agent), exec),
  })
}

function remark({ unsaved, doubtful, encoding }: TextFile): string {
  if (unsaved) return '\n[This is unsaved text in the editor. Commands see an older copy on disk.]'
  return doubtful
    ? `\n[Decoded as ${encoding}, which is a guess. If the text looks wrong, read it again with another encoding.]`
    : ''
}
