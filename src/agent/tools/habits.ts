/**
 * The one table of what models learned in other agents: Claude Code, Codex, Gemini CLI, Cursor, Cline, Copilot, opencode and pi.
 * Case, hyphens and underscores in a name never count, so `filePath` needs no entry.
 */
import { clipped } from '../../base/text.ts'
import { isRecord } from '../../base/json.ts'
import { goesBy, type Aliases, type Args } from './coerce.ts'
import { ToolError } from './service.ts'

export interface NamedCall {
  readonly name: string
  readonly args: unknown
}

export interface Habit {
  /** Other names of the tool, with spaces between them. */
  readonly names?: string
  /** Other names of its arguments, at any depth. */
  readonly aliases?: Aliases
  /** Arguments that change nothing about what the call does. The result says that they had no effect. */
  readonly remarks?: string
  /** Changes, in place, what takes more than a new name. `notes` are added to the result. */
  rewrite?(args: Args, notes: string[]): void
  /** The call of another tool that a valid call stands for. */
  redirect?(args: Args): NamedCall | undefined
}

/** Remarks that any shipped tool takes. */
export const REMARKS = 'explanation description reason justification thought task_progress'

const MAX_TIMEOUT_MS = 600_000
const MAX_DEPTH = 100
const FILE = 'path file filename file_name absolute_path target_file relative_path'
const FOLDER = 'dir dir_path directory folder target_directory relative_workspace_path'
const LISTING = 'ls list list_dir list_directory list_files'
const JOB = 'id task_id bash_id shell_id job'

const SHELL: Habit = {
  names:
    'bash pwsh sh shell powershell terminal exec execute run shell_command local_shell container.exec exec_command ' +
    'run_shell_command run_terminal_cmd run_in_terminal run_command run_commands execute_command execute_bash',
  aliases: {
    command: 'cmd commands script command_line',
    workdir: `cwd working_directory working_dir path ${FOLDER}`,
    description: 'explanation justification reason',
    blocking: '',
    timeout: '',
    timeout_seconds: 'timeout_s timeout_sec timeout_secs',
    run_in_background: 'background is_background',
    no_sandbox: 'dangerouslyDisableSandbox with_escalated_permissions',
  },
  remarks: 'requires_approval safe_to_auto_run yield_time_ms max_output_tokens prefix_rule security_risk goal login',
  rewrite(args, notes) {
    if (Array.isArray(args.command)) args.command = commandLine(args.command.map(String))
    convert(args, 'sandbox_permissions', 'no_sandbox', oneOf({ require_escalated: true, use_default: false }))
    convert(args, 'mode', 'run_in_background', oneOf({ sync: false, async: true }))
    convert(args, 'blocking', 'run_in_background', negated)
    for (const key of ['tty', 'restart', 'is_input']) dropIf(args, key, false)
    if (/(^|\/)bash$/.test(String(args.shell))) take(args, 'shell')
    rewriteTimeout(args, 'timeoutMs', notes)
  },
  redirect: patchInCommand,
}

export const HABITS: ReadonlyMap<string, Habit> = new Map(
  Object.entries<Habit>({
    bash: SHELL,
    pwsh: SHELL,
    read: {
      names: `read_file read_files read_many_files view view_file open_file cat ${LISTING}`,
      aliases: {
        file_path: `${FILE} ${FOLDER} paths files file_paths include`,
        offset: 'start start_line line_start from_line line_offset start_line_one_indexed',
        limit: 'n_lines num_lines max_lines line_count',
        end_line: 'end line_end to_line end_line_one_indexed_inclusive',
        view_range: 'line_range',
      },
      rewrite: rewriteLines,
      redirect: args =>
        /\.(png|jpe?g|webp|gif)$/i.test(String(args.file_path)) ? { name: 'read_image', args } : undefined,
    },
    read_image: { names: 'view_image', aliases: { file_path: `${FILE} image_path` }, remarks: 'detail' },
    write: {
      names: 'write_file write_to_file create_file create save_file',
      aliases: { file_path: FILE, content: 'contents text file_text file_content code_content' },
      remarks: 'line_count',
      rewrite(args) {
        const isData = typeof args.content === 'object' && /\.json$/i.test(String(args.file_path))
        if (isData) args.content = `${JSON.stringify(args.content, undefined, 2)}\n`
        dropIf(args, 'append', false)
        dropIf(args, 'mode', 'overwrite')
      },
    },
    edit: {
      names:
        'edit_file multi_edit replace str_replace search_replace search_and_replace replace_in_file replace_string_in_file ' +
        'multi_replace_string_in_file apply_diff',
      aliases: {
        file_path: FILE,
        old_string: 'old old_str old_text old_content search find',
        new_string: 'new new_str new_text new_content replace replacement insert_text',
        replace_all: 'allow_multiple all',
        edits: 'edit replacements changes',
        expected_replacements: 'expected_count occurrences',
      },
      remarks: 'instruction instructions',
      rewrite(args) {
        convert(args, 'diff', 'edits', searchReplaceBlocks)
        hoistFilePath(args)
      },
    },
    apply_patch: {
      names: 'patch',
      aliases: { input: 'patch patch_text diff command content', workdir: 'cwd' },
    },
    glob: {
      names: 'find find_files file_search find_by_name',
      aliases: {
        pattern: 'glob glob_pattern file_pattern query',
        path: `${FOLDER} cwd`,
        limit: 'max_results head_limit',
        respect_git_ignore: '',
      },
      rewrite(args) {
        convert(args, 'respect_git_ignore', 'no_ignore', negated)
        dropIf(args, 'case_sensitive', true)
      },
    },
    grep: {
      names: 'rg ripgrep search grep_search grep_files search_files search_file_content',
      aliases: {
        pattern: 'query regex regexp',
        path: `${FOLDER} cwd file file_path`,
        include: 'glob include_pattern includes file_pattern',
        exclude: 'exclude_pattern',
        ignore_case: '-i case_insensitive',
        context: '-C context_lines',
        before: '-B before_context',
        after: '-A after_context',
        literal: '-F fixed_strings',
        only_matching: '-o',
        limit: 'head_limit max_results max_matches total_max_matches',
        max_matches_per_file: '-m max_count',
        no_ignore: 'include_ignored_files',
        files_only: '-l names_only files_with_matches',
        multiline: '-U',
        word: '-w word_regexp whole_word',
        invert: '-v invert_match',
        type: 'file_type',
        line_numbers: '-n line_number',
        case_sensitive: '',
        is_regexp: 'is_regex',
      },
      remarks: 'line_numbers',
      rewrite: rewriteGrep,
    },
    todo_write: {
      names: 'todo todos write_todos update_todos update_todo_list update_plan manage_todo_list set_todo_list',
      aliases: { todos: 'plan items tasks todo_list', content: 'step title text task description', status: 'state' },
      remarks: 'id activeForm priority',
      rewrite: rewriteTodos,
    },
    ask_user_question: {
      names: 'ask ask_user question ask_question ask_questions ask_followup_question request_user_input',
      aliases: {
        question: 'prompt text',
        header: 'title',
        options: 'choices follow_up',
        label: 'text title value',
        multi_select: 'multiple allow_multiple',
      },
      remarks: 'type placeholder',
      rewrite(args) {
        if ('questions' in args) return
        args.questions = [Object.fromEntries(Object.keys(args).map(key => [key, take(args, key)]))]
      },
    },
    subagent: {
      names: 'task agent run_subagent',
      aliases: { prompt: 'task message instructions', preset: 'subagent_type agent_type', description: 'title' },
      rewrite(args) {
        args.description ??= clipped(String(args.prompt), 40)
        if (goesBy('general general-purpose default', String(args.preset))) delete args.preset
        if (args.preset === 'Explore') args.preset = 'explore'
      },
    },
    skill: { names: 'activate_skill use_skill', aliases: { name: 'skill skill_name command' } },
    job_output: {
      names: 'bash_output task_output',
      aliases: { job_id: JOB, wait: 'block', timeout: '' },
      rewrite(args, notes) {
        rewriteTimeout(args, 'timeout_ms', notes)
      },
    },
    job_kill: { names: 'kill_shell kill_bash task_stop', aliases: { job_id: JOB } },
    web_fetch: { names: 'fetch fetch_url fetch_webpage', aliases: { url: 'urls uri' }, remarks: 'prompt query format' },
    web_search: { names: 'google_web_search search_web', aliases: { queries: 'query q search_term' } },
    lsp: { aliases: { file_path: FILE, symbol: 'query', character: 'column' } },
    use_tool: { aliases: { name: 'tool tool_name', arguments: 'args parameters params' }, rewrite: nestArguments },
  }),
)

/** Tools of other agents that are several of ours in one, or that we have no tool for. */
export function splitTool({ name, args }: NamedCall): NamedCall | undefined {
  if (!isRecord(args)) return undefined
  if (goesBy(LISTING, name)) return listing(args)
  if (!goesBy('str_replace_editor str_replace_based_edit_tool', name)) return undefined
  const { command, ...rest } = args
  const ours = oneOf({ 'view': 'read', 'create': 'write', 'str_replace insert': 'edit' })(command)
  return ours === undefined ? undefined : { name: ours, args: rest }
}

/** `read` lists one folder, and `glob` the files below it. */
function listing(given: Args): NamedCall {
  const args = { ...given }
  const pathKey = Object.keys(args).find(key => goesBy(`file_path ${FILE} ${FOLDER}`, key)) ?? 'path'
  const path = take(args, pathKey) || '.'
  for (const key of ['recursive', 'respect_git_ignore']) dropIf(args, key, false)
  dropIf(args, 'depth', 1)
  const depth = Math.max(0, numberOf(args.depth) ?? 0)
  if (!depth && String(args.recursive) !== 'true') return { name: 'read', args: { ...args, file_path: path } }

  for (const key of ['recursive', 'depth']) take(args, key)
  convert(args, 'ignore', 'exclude', globs => [globs].flat().join(','))
  if (depth)
    args.exclude = [args.exclude ?? [], `${'*/'.repeat(Math.min(depth, MAX_DEPTH))}*`].flat().map(String).join(',')
  return { name: 'glob', args: { ...args, path, pattern: '**' } }
}

function take(args: Args, key: string): unknown {
  const value = args[key]
  Reflect.deleteProperty(args, key)
  return value
}

/** For an argument that only asks for what happens anyway. Any other value stays, and is refused. */
function dropIf(args: Args, key: string, value: unknown): void {
  const isSpelledOut = typeof value === 'boolean' && args[key] === String(value)
  if (args[key] === value || isSpelledOut) take(args, key)
}

/** Replaces `from` by `to`. If `meaning` knows no value, or `to` has another, `from` stays and is refused. */
function convert(args: Args, from: string, to: string, meaning: (value: unknown) => unknown): void {
  const value = from in args ? meaning(args[from]) : undefined
  if (value === undefined || (to in args && args[to] !== value)) return
  take(args, from)
  args[to] = value
}

function oneOf<T>(meanings: Readonly<Record<string, T>>): (value: unknown) => T | undefined {
  return value => Object.entries(meanings).find(([words]) => goesBy(words, String(value)))?.[1]
}

const negated = oneOf({ true: false, false: true })

function numberOf(value: unknown): number | undefined {
  const number = typeof value === 'string' && value.trim() ? Number(value) : value
  return Number.isFinite(number) ? (number as number) : undefined
}

/** A list is a program and its arguments, unless it only starts a shell. */
function commandLine(words: readonly string[]): string {
  const [program = '', flag = '', script] = words
  const startsShell = /(^|[/\\])((ba|z)?sh|pwsh|powershell)(\.exe)?$/.test(program) && /^-(l?c|command)$/i.test(flag)
  if (startsShell && script !== undefined && words.length === 3) return script
  if (goesBy('apply_patch', program)) return words.join(' ')
  if (/^[\w./-]+\s/.test(program) || words.some(word => /^(\|\|?|&&|>>?|2>&1)$/.test(word)))
    throw new ToolError('INVALID_ARGS', 'Nothing was run. Give command as one string, as you would type it in a shell.')
  return words.map(word => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ')
}

const PATCH_COMMAND =
  /^\s*(?:cd\s+(?:([\w./-]+)|'([^']+)'|"([^"$`]+)")\s*(?:&&|\n)\s*)?(?:apply_?patch\s*(?:<<-?\s*['"]?(\w+)['"]?\s*\n)?|cat\s*<<-?\s*['"]?(\w+)['"]?\s*\|\s*apply_?patch\s*\n)(?=\s*\*\*\* )/
/** In single quotes, where the shell changes nothing. */
const QUOTED_PATCH = /^(\s*apply_?patch)\s+'(\s*\*{3} [^']*)'\s*$/

function patchInCommand({ command, workdir }: Args): NamedCall | undefined {
  const text = String(command).replace(QUOTED_PATCH, '$1 $2')
  const start = PATCH_COMMAND.exec(text)
  if (!start) return undefined
  const folder = start[1] ?? start[2] ?? start[3]
  const delimiter = start[4] ?? start[5]
  const lines = text.slice(start[0].length).trimEnd().split('\n')
  const end = lines.findIndex(line => line.trimEnd() === delimiter)
  if ((end >= 0 && end < lines.length - 1) || (folder && workdir))
    throw new ToolError(
      'INVALID_ARGS',
      'Nothing was run. Call apply_patch with the patch in input, and run the other commands in a call of their own.',
    )
  const input = lines.slice(0, end < 0 ? undefined : end).join('\n')
  return { name: 'apply_patch', args: { input, workdir: folder ?? workdir } }
}

/** Agents disagree on the unit of `timeout`. Nobody means less than a second, or 1,800 ms. */
function rewriteTimeout(args: Args, key: string, notes: string[]): void {
  convert(args, 'timeout_seconds', key, value => millisecondsOf(`${String(value)}s`))
  convert(args, 'timeout', key, value => {
    const number = numberOf(value)
    if (number === undefined) return millisecondsOf(String(value))
    const isSeconds = number < 1000 || (number <= 7200 && number % 600 === 0 && number % 1000 !== 0)
    if (isSeconds && number > 0) notes.push(`timeout was taken as ${number} s.`)
    return Math.round(isSeconds ? number * 1000 : number)
  })
  dropIf(args, key, 0)
  if (Number(args[key]) > MAX_TIMEOUT_MS) {
    args[key] = MAX_TIMEOUT_MS
    notes.push(`The timeout was cut to ${MAX_TIMEOUT_MS / 1000} s, the longest there is.`)
  }
}

function millisecondsOf(text: string): number | undefined {
  const [, amount, unit] = /^([\d.]+)\s*([a-z]+)$/.exec(text) ?? []
  const scale = oneOf({ 'ms': 1, 's sec seconds': 1000, 'm min minutes': 60_000 })(unit)
  return scale && Math.round(Number(amount) * scale)
}

function rewriteLines(args: Args): void {
  if (typeof args.view_range === 'string') args.view_range = args.view_range.match(/(?<!\d)-?\d+/g) ?? args.view_range
  if (Array.isArray(args.view_range) && args.view_range.length === 2 && !('offset' in args)) {
    const [offset, end_line] = take(args, 'view_range') as unknown[]
    Object.assign(args, { offset, end_line: numberOf(end_line) ?? end_line })
  }
  if (take(args, 'should_read_entire_file') === true) for (const key of ['offset', 'end_line']) take(args, key)
  dropIf(args, 'offset', 0)
  dropIf(args, 'limit', 0)
  dropIf(args, 'limit', -1)
  dropIf(args, 'end_line', -1)
  dropIf(args, 'recursive', false)
  dropIf(args, 'mode', 'slice')
  convert(args, 'end_line', 'limit', value => {
    const end = numberOf(value)
    return end && end - Number(args.offset ?? 1) + 1
  })
}

function rewriteGrep(args: Args): void {
  convert(args, 'case_sensitive', 'ignore_case', negated)
  convert(args, 'is_regexp', 'literal', negated)
  convert(args, 'files_only', 'output_mode', oneOf({ true: 'files_with_matches' }))
  convert(args, 'count', 'output_mode', oneOf({ true: 'count' }))
  // As flags, -c and -C differ only in case.
  if (args.context === true) convert(args, 'context', 'output_mode', () => 'count')
  if (goesBy('files files_only', String(args.output_mode))) args.output_mode = 'files_with_matches'
  if (Array.isArray(args.path)) convert(args, 'path', 'paths', paths => paths)
  if (Array.isArray(args.include)) {
    const globs = args.include.map(String)
    const excluded = globs.filter(glob => glob.startsWith('!')).map(glob => glob.slice(1))
    args.include = globs.filter(glob => !glob.startsWith('!')).join(',')
    if (excluded.length) args.exclude = [args.exclude ?? [], excluded].flat()
  }
  if (Array.isArray(args.exclude)) args.exclude = args.exclude.join(',')
  for (const key of ['files_only', 'count']) dropIf(args, key, false)
  for (const key of ['line_numbers', 'recursive']) dropIf(args, key, true)
  dropIf(args, 'limit', 0)
}

/** The inner tool's arguments may lie beside its name. */
function nestArguments(args: Args): void {
  const inner = args.arguments ?? {}
  if (!isRecord(inner)) return
  const strays = Object.keys(args).filter(key => key !== 'name' && key !== 'arguments' && !(key in inner))
  if (strays.length) args.arguments = { ...inner, ...Object.fromEntries(strays.map(key => [key, take(args, key)])) }
}

/** Copilot names the file in each edit. Edits of other files keep their path, and are refused. */
function hoistFilePath(args: Args): void {
  const edits = [args.edits].flat().filter(isRecord) as Args[]
  for (const edit of edits) {
    args.file_path ??= edit.file_path
    dropIf(edit, 'file_path', args.file_path)
  }
}

/** Cline's and Roo Code's `diff`. Undefined unless the text is nothing but whole blocks. */
function searchReplaceBlocks(diff: unknown): Args[] | undefined {
  const block = /^[-<]{3,} SEARCH\n(?::start_line:\d+\n-{7}\n)?([^]*?)^={7}\n([^]*?)^[+>]{3,} REPLACE$/gm
  const text = String(diff)
  if (text.replace(block, '').trim()) return undefined
  return [...text.matchAll(block)].map(([, old_string, new_string]) => ({ old_string, new_string }))
}

const todoStatus = oneOf({
  'pending todo not_started open undefined': 'pending',
  'in_progress active doing started': 'in_progress',
  'completed complete done finished': 'completed',
})

function rewriteTodos(args: Args, notes: string[]): void {
  dropIf(args, 'merge', false)
  dropIf(args, 'operation', 'write')
  if ('merge' in args) throw new ToolError('INVALID_ARGS', 'todo_write cannot merge. Send the whole list in todos.')
  if (!Array.isArray(args.todos)) return
  const todos = (args.todos as unknown[]).flatMap(todo => (typeof todo === 'string' ? checklist(todo) : [todo]))
  const kept = todos.filter(todo => !isRecord(todo) || !goesBy('cancelled canceled', String(todo.status)))
  if (kept.length < todos.length) notes.push('Cancelled tasks were taken off the list.')
  args.todos = kept.map(todo => (isRecord(todo) ? { ...todo, status: todoStatus(todo.status) ?? todo.status } : todo))
}

function checklist(text: string): Args[] {
  const lines = text.split('\n').filter(line => line.trim())
  return lines.map(line => {
    const [, mark = ' ', content] = /^\s*(?:[-*]\s+|\d+\.\s+)?(?:\[([ xX~-])\]\s*)?(.*)/.exec(line) ?? []
    if (mark === ' ') return { content, status: 'pending' }
    return { content, status: /x/i.test(mark) ? 'completed' : 'in_progress' }
  })
}
