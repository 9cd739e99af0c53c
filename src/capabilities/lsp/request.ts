/** One call of the `lsp` tool, with the services that it needs. */
import * as z from 'zod/mini'
import { ToolError, type ToolExecution } from '../../agent/tools/service.ts'
import type { App } from '../../boot/service.ts'
import type { FileSystem } from '../fs/service.ts'
import type { LanguageServers } from './service.ts'

const text = z.optional(z.string())
const count = z.optional(z.int().check(z.minimum(1)))

export const LspInput = z.object({
  operation: z.enum([
    'goToDefinition',
    'findReferences',
    'goToImplementation',
    'hover',
    'documentSymbols',
    'workspaceSymbols',
    'incomingCalls',
    'outgoingCalls',
    'diagnostics',
    'rename',
    'codeActions',
  ]),
  file_path: text,
  symbol: text,
  line: count,
  character: count,
  new_name: text,
  action: text.check(z.describe('Title of the code action to apply. Omit to list them.')),
})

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
