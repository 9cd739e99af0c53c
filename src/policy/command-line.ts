/**
 * A tolerant reading of a shell command, for what it plainly does. It decides where to look and when to ask. It never
 * allows anything: allow rules use the strict reading in `rules/command-parts.ts`.
 */
import { basename, resolve } from 'node:path'

export interface SimpleCommand {
  /** Without its folder. */
  readonly program: string
  readonly args: readonly string[]
  /** The absolute paths that its output is redirected to. */
  readonly outputs: readonly string[]
  /** Where the latest `cd` went. */
  readonly cwd: string
}

const HEREDOC = /<<-?\s*(['"]?)(\w+)\1(.*)\n[^]*?^\s*\2$/gm
const TOKEN =
  /#.*|(\d?>&\d|&>>?|\d?>>?\|?|<)|(&&|\|\||\$\(|[;|&()`\n])|((?:'[^']*'|"(?:\\[^]|[^"\\])*"|\\[^]|\$(?!\()|[^\s'"\\;|&()<>`$])+)/g
const QUOTING = /'([^']*)'|"((?:\\[^]|[^"\\])*)"|\\([^])/g
/** Words that stand before the program. */
const PREFIX = /^(?:\w+=[^]*|[!{}]|if|then|elif|else|fi|while|until|do|done|sudo|env|time|nohup|nice|exec|command)$/
const HOME = /^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/
const PATH_WORD = /"([^"\n]*)"|'([^'\n]*)'|((?:\\.|[^\s"'`‘’;|&<>()=:,])+)/g
/** From the first part that has a pattern or a variable in it. */
const UNKNOWN_END = /(?<=^|\/)[^/*?[{$]*[*?[{$].*/s
const MAX_PATHS = 200
const MAX_CHARS = 20_000

export function simpleCommands(line: string, start: string, home: string): SimpleCommand[] {
  const commands: SimpleCommand[] = []
  let cwd = start
  let words: string[] = []
  let outputs: string[] = []
  let redirect: string | undefined
  const text = `${line.replace(HEREDOC, '$3').replaceAll('\\\n', ' ')}\n`
  for (const [, redirection, operator, quoted] of text.matchAll(TOKEN)) {
    if (redirection && !/&\d/.test(redirection)) redirect = redirection
    if (quoted) {
      const word = quoted.replace(QUOTING, '$1$2$3').replace(HOME, () => home)
      if (redirect?.includes('>')) outputs.push(resolve(cwd, word))
      if (!redirect && (words.length || !PREFIX.test(word))) words.push(word)
      redirect = undefined
    }
    if (!operator || !(words.length || outputs.length)) continue
    const [path = 'true', ...args] = words
    const program = basename(path)
    const script = /^(?:ba|z|da)?sh$/.test(program) && /^-\w*c$/.test(args[0] ?? '') ? args[1] : undefined
    commands.push(...(script ? simpleCommands(script, cwd, home) : [{ program, args, outputs, cwd }]))
    if (program === 'cd') cwd = resolve(cwd, args.at(-1) ?? home)
    words = []
    outputs = []
  }
  return commands
}

/** A call of git without git's own options. Undefined for any other program. */
export function gitCall(command: SimpleCommand): { verb: string; args: string[]; cwd: string } | undefined {
  if (command.program !== 'git') return undefined
  const args = [...command.args]
  let { cwd } = command
  while (args[0]?.startsWith('-')) {
    const option = args.shift()
    if (option === '-C') cwd = resolve(cwd, args.shift() ?? '.')
    if (option === '-c') args.shift()
  }
  return { verb: args.shift() ?? '', args, cwd }
}

/** The paths that a command or its output may speak of. A relative word counts from `cwd`, and from the latest `cd`. */
export function namedPaths(text: string, cwd: string, home: string): string[] {
  const paths = new Set<string>()
  let folder = cwd
  let previous = ''
  for (const word of pathWords(text.slice(0, MAX_CHARS))) {
    const known = word.replace(HOME, () => home).replace(UNKNOWN_END, '')
    const path = known.replace(/^-[A-Za-z](?=\.{0,2}\/)/, '')
    if (previous === 'cd') {
      folder = resolve(folder, path)
      paths.add(folder)
    } else if (/[./_]/.test(path)) {
      paths.add(resolve(cwd, path)).add(resolve(folder, path))
    }
    previous = word
  }
  return [...paths].slice(0, MAX_PATHS)
}

/** What is quoted may be one path or a script. */
function pathWords(text: string): string[] {
  return [...text.matchAll(PATH_WORD)].flatMap(([, double, single = double, bare = '']) =>
    single === undefined ? [bare.replace(/\\(.)/g, '$1')] : [...new Set([single, ...pathWords(single)])],
  )
}
