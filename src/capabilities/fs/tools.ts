/** The `read`, `write`, `edit`, `apply_patch`, `glob` and `grep` tools. All but `read` load their bodies on first use. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import type { Access, ToolDefinition } from '../../agent/tools/service.ts'
import { phrase, translatable } from '../../base/phrase.ts'
import type {} from '../../boot/service.ts'
import { toBlocks } from '../../session/messages.ts'
import type {} from '../shell/service.ts'
import type { ChangeArgs } from './edits.ts'
import { EditInput, GlobInput, GrepInput, PatchInput, ReadInput, WriteInput } from './inputs.ts'
import type { EditArgs, GrepArgs, PatchArgs, WriteArgs } from './inputs.ts'
import { givesOutcome, type Outcome } from './outcome.ts'
import { PATCH_FORMAT, pathsIn } from './patch-format.ts'
import { read } from './read.ts'
import { areaOf, type Area } from './search-area.ts'
import type { SearchServices } from './search-scope.ts'

export const name = 'tool-fs'
export const inject = ['app', 'tools', 'fs']

const SEARCH_TIMEOUT_MS = 30_000
/** OpenAI's models, which were trained on `apply_patch`. */
const PATCHING_MODELS = /gpt-?(4\.1|[5-9]|oss)|codex|(^|\/)o[34]\b/i

export function apply(ctx: Context): void {
  const { fs, tools } = ctx
  tools.register({
    name: 'read',
    description:
      'Read a text file, 2000 lines at a time, or list a folder. Each line starts with its number and a tab, which are not in the file.',
    input: ReadInput,
    unlisted: ['column', 'encoding'],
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
    execute: (args, { agent }) => read(fs, args, agent),
  })
  registerChanges(ctx)
  registerSearches(ctx)

  ctx.on('tools/execute', async (exec, next) => {
    const result = await next()
    if (result.error?.code !== 'FS_NOT_FOUND') return result
    const hint = await (await import('./near-paths.ts')).nearPathsHint(fs, exec)
    return hint ? { ...result, content: [...result.content, ...toBlocks(hint)] } : result
  })
}

function registerChanges({ fs, tools }: Context): void {
  const changing = <Args extends ChangeArgs>(
    pathsOf: (args: Args) => string[],
  ): Pick<ToolDefinition<Args, Outcome>, 'access' | 'execute' | 'output' | 'presentResult'> => ({
    ...givesOutcome,
    access: (args, agent) =>
      pathsOf(args).map(path => ({
        kind: 'write',
        path,
        preview: async () => (await import('./edits.ts')).previewOf(fs, args, agent, path),
      })),
    execute: async (args, exec) => (await import('./edits.ts')).run(fs, args, exec),
  })
  tools.register({
    name: 'write',
    description: 'Create a file, or replace all of one that you have read.',
    input: WriteInput,
    ...changing<WriteArgs>(({ file_path }) => [file_path]),
    presentCall: ({ file_path }) => ({ title: translatable('Write'), kind: 'edit', path: file_path }),
  })
  tools.register({
    name: 'edit',
    description:
      'Replace literal text in a file. old_string must occur once, unless replace_all. For several, give edits.',
    input: EditInput,
    unlisted: ['expected_replacements', 'insert_line'],
    ...changing<EditArgs>(({ file_path }) => [file_path]),
    presentCall: ({ file_path }) => ({ title: translatable('Edit'), kind: 'edit', path: file_path }),
  })
  tools.register({
    name: 'apply_patch',
    description: `Change, add, move or delete files, all or nothing. ${PATCH_FORMAT}`,
    input: PatchInput,
    unlisted: ['workdir'],
    variant: { of: 'edit', suits: model => PATCHING_MODELS.test(model) },
    ...changing<PatchArgs>(pathsIn),
    presentCall: args => {
      const paths = pathsIn(args)
      const subject = paths.length > 1 ? { detail: phrase('{0} files', String(paths.length)) } : { path: paths[0] }
      return { title: translatable('Edit'), kind: 'edit', ...subject }
    },
  })
}

function registerSearches(ctx: Context): void {
  const { app, fs, tools } = ctx
  const area = (args: Partial<GrepArgs>, glob: string | undefined, agent: Agent): Area =>
    areaOf(args, glob, agent.session.header.cwd, app.roots())
  const reads = ({ paths }: Area): Access[] => paths.map(path => ({ kind: 'read', path }))
  const services = (): SearchServices => ({ fs, subprocess: ctx.get('subprocess') })
  const searching = { ...givesOutcome, timeoutMs: SEARCH_TIMEOUT_MS, isConcurrencySafe: () => true }
  tools.register({
    ...searching,
    name: 'glob',
    description: 'List the files that match a glob such as src/**/*.ts. Skips ignored folders, unless named.',
    input: GlobInput,
    unlisted: ['exclude', 'no_ignore', 'limit'],
    access: (args, agent) => reads(area(args, args.pattern, agent)),
    presentCall: ({ pattern }) => ({ title: translatable('Find files'), kind: 'search', detail: pattern }),
    execute: async (args, exec) =>
      (await import('./glob.ts')).glob(services(), args, area(args, args.pattern, exec.agent), exec),
  })
  tools.register({
    ...searching,
    name: 'grep',
    description: 'Search files with a ripgrep regular expression. Skips what glob does.',
    input: GrepInput,
    unlisted:
      'paths exclude type no_ignore before after literal word invert multiline only_matching max_matches_per_file limit offset'.split(
        ' ',
      ),
    access: (args, agent) => reads(area(args, args.include, agent)),
    presentCall: ({ pattern }) => ({ title: translatable('Search'), kind: 'search', detail: pattern }),
    execute: async (args, exec) =>
      (await import('./grep.ts')).grep(services(), args, area(args, args.include, exec.agent), exec),
  })
}
