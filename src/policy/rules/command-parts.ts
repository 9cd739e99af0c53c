/**
 * Splits a command into the parts that allow rules judge. It accepts only literal words joined by operators, which bash and
 * PowerShell read alike. Whatever else a shell can do is not understood, matches no rule, and so is put to the user.
 */
import type { AllowRule } from './service.ts'

const PLAIN = String.raw`[\p{L}\p{N}_./:=+-]`
const WORDS = {
  bash: String.raw`(?:${PLAIN}|[@%,^]|'[^']*'|"[^"$\x60\\!]*")+`,
  // PowerShell hands the arguments of a batch file to cmd.exe without their quotes.
  pwsh: String.raw`(?:${PLAIN}|\\)+`,
}
const END = String.raw`(?=[ \t\n;|&]|$)`
const tokens = (word: string): RegExp =>
  new RegExp(String.raw`[ \t]*(?:(&&|\|\||[;|\n])|(?:2>&1|[12]?>[ \t]*/dev/null)${END}|(${word})${END})`, 'guy')

/** They run, or change the meaning of, a command that is one of their arguments or comes later. */
const WRAPPERS = new Set(
  `sh bash zsh dash fish ksh pwsh powershell cmd env sudo doas su xargs eval exec command builtin source . nohup nice time timeout watch
  alias export set trap hash if then else elif fi for while until do done case esac select function coproc iex invoke-expression start start-process`.split(
    /\s+/,
  ),
)
/** Their second word says what they do. */
const WITH_VERBS = new Set(
  'git gh npm pnpm yarn bun deno cargo go pip pip3 uv poetry bundle gem composer dotnet docker kubectl make mvn gradle'.split(
    ' ',
  ),
)
/** After these the third word does. */
const RUNNING_VERBS = new Set('run exec x dlx pip compose mod tool'.split(' '))
/** They open no connection, so in the sandbox they need no rule of their own beside a command that does. */
const OFFLINE = new Set(['cd', 'echo', 'head', 'tail', 'grep', 'wc', 'cat', 'ls', 'true'])
const VERB = /^[a-z][\w:-]*$/

/** The words of each simple command, or undefined if it is not understood. */
export function commandParts(command: string, dialect: keyof typeof WORDS = 'bash'): string[][] | undefined {
  const text = command.replace(/^[ \t\n]+|[ \t\n]+$/g, '')
  const parts: string[][] = [[]]
  let read = 0
  for (const [token, operator, word] of text.matchAll(tokens(WORDS[dialect]))) {
    read += token.length
    if (operator) parts.push([])
    else if (word) parts.at(-1)?.push(word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'))
  }
  const commands = parts.filter(words => words.length)
  const plain = commands.every(
    ([program = '']) => !program.includes('=') && !WRAPPERS.has(program.toLowerCase().replace(/^.*[/\\]|\.exe$/g, '')),
  )
  return read === text.length && plain && commands.length ? commands : undefined
}

/** The rule for commands of the same kind: a program and its verb where it has one, else exactly these words. */
export function ruleFor(kind: 'run' | 'network', words: readonly string[]): AllowRule {
  const length = RUNNING_VERBS.has(words[1] ?? '') ? 3 : 2
  const hasVerb =
    WITH_VERBS.has(words[0] ?? '') && words.length >= length && words.slice(1, length).every(word => VERB.test(word))
  return { kind, words: hasVerb ? words.slice(0, length) : words, exact: !hasVerb }
}

export function matchesWords(
  rule: { readonly words: readonly string[]; readonly exact: boolean },
  words: readonly string[],
): boolean {
  return (!rule.exact || rule.words.length === words.length) && rule.words.every((word, at) => word === words[at])
}

/** The parts of a command that need a rule of this kind. Undefined if it is not understood. */
export function partsNeeding(
  kind: 'run' | 'network',
  command: string,
  dialect?: keyof typeof WORDS,
): string[][] | undefined {
  return commandParts(command, dialect)?.filter(([program = '']) => kind === 'run' || !OFFLINE.has(program))
}

/** Whether the rules give a command the whole network. */
export function allowsNetwork(rules: readonly AllowRule[], command: string): boolean {
  const parts = partsNeeding('network', command) ?? []
  return (
    parts.length > 0 && parts.every(words => rules.some(rule => rule.kind === 'network' && matchesWords(rule, words)))
  )
}
