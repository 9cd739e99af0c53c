/** Whether a hook is meant for an event: its `matcher`, and its `if`. */
import { relative } from 'node:path'
import picomatch from 'picomatch'

const NAME_LIST = /^[\w\s|,-]+$/
const RULE = /^([^(]+)(?:\((.*)\))?$/s
/** A command with these may run more than its parts show. */
const NESTED = /[`(){}]|\b(?:do|then|eval|xargs|sudo|env|exec|(?:ba|z)?sh)\s/

/** Empty or `*` is everything, plain names are exact, and anything else is a regular expression. */
export function nameMatcher(matcher: string | undefined): (name: string) => boolean {
  if (!matcher?.trim() || matcher === '*') return () => true
  if (NAME_LIST.test(matcher)) return name => matcher.split(/[|,]/).some(listed => listed.trim() === name)
  const pattern = new RegExp(matcher)
  return name => pattern.test(name)
}

/** `rule` is such as `Bash(git push *)` or `Edit(src/**)`. In doubt the hook runs. */
export function meetsRule(
  rule: string,
  names: readonly string[],
  input: Readonly<Record<string, unknown>>,
  project: string,
): boolean {
  const [, tool = '', pattern] = RULE.exec(rule.trim()) ?? []
  if (!tool) return true
  if (!names.some(name => wildcard(tool).test(name) || (tool === 'Edit' && name === 'Write'))) return false
  const { command, file_path: path } = input
  if (!pattern) return true
  if (typeof command === 'string') return mayRun(command, wildcard(pattern.replace(/:\*$/, ' *')))
  if (typeof path !== 'string' || pattern.startsWith('~')) return true
  if (pattern.startsWith('//')) return picomatch.isMatch(path, pattern.slice(1), { dot: true })
  return picomatch.isMatch(relative(project, path).replaceAll('\\', '/'), pattern.replace(/^\.?\//, ''), {
    dot: true,
    basename: !pattern.includes('/'),
  })
}

function mayRun(command: string, wanted: RegExp): boolean {
  if (NESTED.test(command)) return true
  const parts = [command, ...command.split(/[;&|\n]/)].map(part => part.replace(/\s+/g, ' ').trim())
  return parts.some(part => wanted.test(part.replace(/^(?:\w+=\S* )+/, '')))
}

/** A last ` *` also stands for no more words. */
function wildcard(pattern: string): RegExp {
  const source = pattern.replace(/[^\w\s*]/g, '\\$&').replaceAll('*', '.*')
  return new RegExp(`^${source.replace(/ \.\*$/, '(?: .*)?')}$`, 's')
}
