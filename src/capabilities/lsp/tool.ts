/** The `lsp` tool. */
import type { Context } from '@deepseek-ai/cordis'
import { translatable } from '../../base/phrase.ts'
import type {} from '../../boot/service.ts'
import { givesOutcome } from '../fs/outcome.ts'
import { LspInput } from './request.ts'
import type {} from './service.ts'

export const name = 'tool-lsp'
export const inject = ['app', 'tools', 'fs', 'lsp']

export function apply(ctx: Context): void {
  const { app, fs, lsp } = ctx
  ctx.tools.register({
    name: 'lsp',
    description:
      "Ask the editor's language servers. Name the symbol, with its line if that is ambiguous, or give line and character, from 1. rename and a code action edit files.",
    input: LspInput,
    ...givesOutcome,
    access: ({ file_path }) => [{ kind: 'read', path: file_path || '.' }],
    isConcurrencySafe: ({ operation, action }) => operation !== 'rename' && !action,
    presentCall: ({ operation, symbol, file_path }) => ({
      title: translatable('Language server'),
      kind: 'search',
      icon: 'symbol-method',
      detail: `${operation.replace(/[A-Z]/g, letter => ` ${letter.toLowerCase()}`)} ${symbol || file_path || ''}`,
    }),
    execute: async (args, exec) => (await import('./operations.ts')).operate({ app, fs, lsp, exec, args }),
  })
}
