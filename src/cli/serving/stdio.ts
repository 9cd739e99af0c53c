/** Gives the process over to a protocol on stdin and stdout. */
import { Console } from 'node:console'
import { STOP_SIGNALS } from '../../boot/service.ts'

// One line that a plugin prints would break the client's parser. This file loads with its bundle, before any outside plugin.
globalThis.console = new Console(process.stderr)

/** Runs `serve` and resolves to the exit code. `left` resolves when the client has gone or the process is told to stop. */
export async function serveOnStdio(serve: (left: Promise<void>) => Promise<void>): Promise<number> {
  const left = new Promise<void>(resolve => {
    for (const signal of STOP_SIGNALS) process.once(signal, () => resolve())
    process.stdout.on('error', () => resolve())
  })
  try {
    await serve(left)
  } finally {
    process.stdin.destroy()
  }
  return 0
}
