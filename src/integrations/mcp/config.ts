/** The servers that a file declares, in the dialects of Claude Code and of VS Code. */
import { resolve } from 'node:path'
import * as z from 'zod/mini'
import { ConfigError } from '../../boot/service.ts'
import type { Declaration } from '../../policy/trust/service.ts'
import { messageOf } from '../../base/errors.ts'
import { defined, isRecord } from '../../base/json.ts'
import { checked, declarationOf, readJson, scriptsAmong } from '../config-file.ts'
import type { ConfigFile } from '../config-paths.ts'
import { withProject } from './variables.ts'

const scalar = z.union([z.string(), z.number(), z.boolean()], 'expected a string')
const text = z.optional(z.string())
const values = z.optional(z.record(z.string(), scalar))

const Entry = z
  .object({
    type: z.optional(z.enum(['stdio', 'local', 'http', 'streamable-http', 'streamableHttp', 'sse'])),
    command: text,
    args: z.optional(z.array(scalar)),
    env: values,
    envFile: text,
    cwd: text,
    url: text,
    headers: values,
    disabled: z.optional(z.boolean()),
    timeoutMs: z.optional(z.int().check(z.minimum(1), z.maximum(86_400_000))),
  })
  .check(z.refine(({ command, url }) => !command !== !url, 'Give either "command" or "url".'))
export type Entry = z.output<typeof Entry>

const Inputs = z.object({
  inputs: z._default(
    z.array(
      z.object({
        id: z.string(),
        description: text,
        password: z.optional(z.boolean()),
        default: text,
        options: z.optional(z.array(z.union([z.string(), z.object({ value: z.string() })]))),
      }),
    ),
    [],
  ),
})

/** `entry` is as it was written, so that one bad server does not spoil its file. */
export interface DeclaredServer extends ConfigFile {
  readonly name: string
  readonly entry: unknown
  readonly inputs: z.output<typeof Inputs>['inputs']
  /** It holds no variables. */
  readonly literal?: boolean
}

export interface ServerFile extends ConfigFile {
  readonly servers: readonly DeclaredServer[]
  /** What the user must have accepted, if the file is a project's. */
  readonly declaration?: Declaration
  readonly problem?: string
}

export function entryOf(server: DeclaredServer): Entry {
  return checked(Entry, server.entry)
}

export function isDisabled({ entry }: DeclaredServer): boolean {
  return isRecord(entry) && (entry.disabled === true || entry.enabled === false)
}

export function readServerFiles(files: readonly ConfigFile[]): ServerFile[] {
  return files.map(file => {
    try {
      return readServerFile(file)
    } catch (error) {
      return { ...file, servers: [], problem: messageOf(error) }
    }
  })
}

function readServerFile(file: ConfigFile): ServerFile {
  const { path, project } = file
  const json = readJson(path)
  const lists = [json.mcpServers, json.servers].filter(list => list !== undefined)
  const other = Object.keys(json).find(key => key !== 'inputs' && key !== '$schema')
  if (!lists.every(isRecord) || (!lists.length && other))
    throw new ConfigError(`${path} must list its servers by name, in an object called "mcpServers" or "servers".`)
  const { inputs } = checked(Inputs, json)
  const entries = Object.fromEntries(lists.flatMap(list => Object.entries(list)))
  const servers = Object.entries(entries).map(([name, entry]) => ({ ...file, name: name.normalize(), entry, inputs }))
  if (project === undefined || servers.every(isDisabled)) return { ...file, servers }
  const settings = defined({ servers: entries, inputs: json.inputs })
  const loaded = servers.flatMap(server => filesLoadedBy(server, project))
  return { ...file, servers, declaration: declarationOf('MCP servers', path, project, settings, loaded) }
}

function filesLoadedBy({ entry }: DeclaredServer, project: string): string[] {
  const { command = '', args = [], cwd = '.', envFile } = z.safeParse(Entry, entry).data ?? {}
  const located = (path: string): string => resolve(project, withProject(path, project))
  const words = [command, ...args].map(word => withProject(String(word), project))
  return [...scriptsAmong(words, project, located(cwd)), ...(envFile ? [located(envFile)] : [])]
}
