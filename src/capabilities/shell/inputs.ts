/** Arguments of the shell and terminal tools. */
import * as z from 'zod/mini'

const command = {
  command: z.string().check(z.minLength(1)),
  description: z.optional(z.string()).check(z.describe('What it does, in a few words, for the user.')),
  workdir: z.optional(z.string()),
  allow_network: z.optional(z.boolean()).check(z.describe('Only for what ignores HTTP_PROXY.')),
  allow_write: z.optional(z.array(z.string())).check(z.describe('Paths. End a new folder with /.')),
  allow_read: z.optional(z.array(z.string())).check(z.describe('Secrets, or folders that it cannot see.')),
  no_sandbox: z.optional(z.boolean()).check(z.describe('A last resort.')),
}
const wait = {
  wait_ms: z
    .optional(z.int().check(z.minimum(0), z.maximum(600_000)))
    .check(z.describe('The longest wait for output. Default 5000.')),
}

export const BashInput = z.object({
  ...command,
  timeoutMs: z.optional(z.int().check(z.minimum(1), z.maximum(600_000))),
  run_in_background: z.optional(z.boolean()),
})

export const TerminalOpenInput = z.object({ ...command, ...wait })
export const TerminalSendInput = z.lazy(() =>
  z.object({
    terminal_id: z.string(),
    text: z.string().check(z.describe('\\u0003 is Ctrl+C, and \\u0004 Ctrl+D.')),
    enter: z.optional(z.boolean()).check(z.describe('Press Enter after it. Default true.')),
    ...wait,
  }),
)
export const TerminalReadInput = z.object({ terminal_id: z.string(), ...wait })
export const TerminalCloseInput = z.object({ terminal_id: z.string() })
