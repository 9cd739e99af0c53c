/** One call of the `lsp` tool, with the services that it needs. */
import type * as z from 'zod/mini'
import { ToolError, type ToolExecution } from '../../agent/tools/service.ts'
import type { App } from '../../boot/service.ts'
import type { FileSystem } from '../fs/service.ts'
import type { LspInput } from './inputs.ts'
import type { LanguageServers } from './service.ts'

export interface Services {
  readonly app: App
  readonly fs: FileSystem
  readonly lsp: LanguageServers
  readonly exec: ToolExecution
}
export interface Request extends Services {
  readonly args: z.infer<typeof LspInput>
}

export function required<Key extends keyof Request['args']>(
  { args }: Request,
  key: Key,
): NonNullable<Request['args'][Key]> {
  const value = args[key]
  if (!value) throw new ToolError('INVALID_ARGS', `${args.operation} needs ${key}.`)
  return value
}

/** The line breaks of the Language Server Protocol. */
export const LINE_BREAK = /\r\n|\n|\r/g
