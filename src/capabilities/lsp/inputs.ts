/** Arguments of the `lsp` tool. */
import * as z from 'zod/mini'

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
