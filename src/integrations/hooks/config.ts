/** The hooks that a settings file declares. */
import * as z from 'zod/mini'
import type { Declaration } from '../../policy/trust/service.ts'
import { messageOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { checked, declarationOf, readJson, scriptsAmong } from '../config-file.ts'
import type { ConfigFile } from '../config-paths.ts'
import { nameMatcher } from './match.ts'

const POINTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PermissionRequest',
  'PostToolUse',
  'PostToolUseFailure',
  'Notification',
  'SubagentStart',
  'SubagentStop',
  'Stop',
  'PreCompact',
  'SessionEnd',
] as const
export type Point = (typeof POINTS)[number]

const Settings = z.object({
  hooks: z._default(z.record(z.string(), z.unknown()), {}),
  env: z._default(z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])), {}),
  disableAllHooks: z.optional(z.boolean()),
})
const Group = z.object({ matcher: z.optional(z.string()), hooks: z.array(z.unknown()) })
const Handler = z.object({
  type: z.optional(z.literal('command', 'Reins runs only hooks of the type "command"')),
  command: z.string().check(z.minLength(1)),
  args: z.optional(z.array(z.string())),
  shell: z.optional(z.enum(['bash', 'powershell'])),
  if: z.optional(z.string()),
  /** In seconds. */
  timeout: z.optional(z.number().check(z.positive())),
  async: z.optional(z.boolean()),
})

export interface Hook extends z.output<typeof Handler> {
  readonly point: Point
  readonly matcher: string | undefined
  readonly matches: (name: string) => boolean
  readonly env: Readonly<Record<string, string>>
  readonly file: ConfigFile
}

export interface HookFile extends ConfigFile {
  readonly hooks: readonly Hook[]
  /** What is left out, and why. */
  readonly problems: readonly string[]
  readonly disablesAll?: boolean
  /** What the user must have accepted, if the file is a project's. */
  readonly declaration?: Declaration
}

const PROJECT_DIR = /\$(?:(?:CLAUDE|REINS)_PROJECT_DIR|\{(?:CLAUDE|REINS)_PROJECT_DIR(?::-[^}]*)?\})/g
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"';&|()<>])+/g

export function withProject(text: string, project: string): string {
  return text.replace(PROJECT_DIR, () => project)
}

/** A project can switch off its own hooks, but not the user's. */
export function readHookFiles(files: readonly ConfigFile[]): HookFile[] {
  const read = files.map(readHookFile)
  return read.filter(
    ({ project }) =>
      !read.some(other => other.disablesAll && (other.project === undefined || other.project === project)),
  )
}

export function readHookFile(file: ConfigFile): HookFile {
  const { path, project } = file
  const problems: string[] = []
  const attempt = <T>(prefix: string, read: () => T[]): T[] => {
    try {
      return read()
    } catch (error) {
      problems.push(`A hook is left out. ${prefix}${messageOf(error)}`)
      return []
    }
  }
  const [json] = attempt('', () => [readJson(path)])
  const [settings] = json ? attempt(`${path}: `, () => [checked(Settings, json)]) : []
  if (!json || !settings) return { ...file, hooks: [], problems }
  if (!json.hooks && POINTS.some(point => point in json))
    problems.push(`${path} must list its hooks in an object called "hooks".`)

  const env = Object.fromEntries(Object.entries(settings.env).map(([key, value]) => [key, String(value)]))
  const hooks = Object.entries(settings.hooks).flatMap(([name, groups]) => {
    const each = <T>(list: readonly unknown[], read: (item: unknown) => T[]): T[] =>
      list.flatMap(item => attempt(`${path}, ${name}: `, () => read(item)))
    return each([groups].flat(), group => {
      const point = POINTS.find(known => known === name)
      if (!point) throw new Error('Reins has no such event.')
      const { matcher, hooks: handlers } = checked(Group, group)
      const matches = nameMatcher(matcher)
      return each(handlers, handler => [{ ...checked(Handler, handler), point, matcher, matches, env, file }])
    })
  })
  const read = defined({ ...file, hooks, problems, disablesAll: settings.disableAllHooks })
  if (project === undefined || !hooks.length) return read
  const words = hooks.flatMap(wordsOf).map(word => withProject(word, project))
  const declared = defined({ hooks: json.hooks, env: json.env })
  return { ...read, declaration: declarationOf('hooks', path, project, declared, scriptsAmong(words, project)) }
}

function wordsOf({ command, args }: Hook): string[] {
  if (args) return [command, ...args]
  return command.match(WORD)?.map(word => word.replace(/["']/g, '')) ?? []
}
