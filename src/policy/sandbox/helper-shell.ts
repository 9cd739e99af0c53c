/** A small shell outside the sandbox that does its housekeeping. Asking it costs far less than starting a program, and one round trip over ssh. */
import { quote, type RunningProcess, type Subprocess } from '../../capabilities/shell/service.ts'
import { ReinsError } from '../../base/errors.ts'

/** No record is empty, so this cannot occur within an answer. */
const END = '.\0\0'
// The system's own programs only: a command may be able to write to a folder on the user's PATH.
const PRELUDE = 'exec 2>/dev/null; PATH=$(command -p getconf PATH) || PATH=/usr/bin:/bin; export PATH LC_ALL=C\n'

export const quoteAll = (words: Iterable<string>): string => [...words].map(quote).join(' ')

export class HelperShell {
  alive = true
  private readonly child: RunningProcess
  private readonly waiting: { resolve(records: string[]): void; reject(error: Error): void }[] = []

  /** `wrapper` goes before the shell's own `argv`. */
  static async start(subprocess: Subprocess, wrapper: readonly string[] = []): Promise<HelperShell> {
    return new HelperShell(await subprocess.spawn({ argv: [...wrapper, '/bin/sh'], cwd: '/', stdin: true }))
  }

  private constructor(child: RunningProcess) {
    this.child = child
    let text = ''
    child.stdout.setEncoding('utf8').on('data', (piece: string) => {
      const answers = (text + piece).split(END)
      text = answers.pop() ?? ''
      for (const answer of answers) this.waiting.shift()?.resolve(answer.split('\0').slice(0, -1))
    })
    child.stderr.resume()
    child.stdin?.on('error', () => undefined).write(PRELUDE)
    void child.exited.then(() => {
      this.alive = false
      for (const caller of this.waiting.splice(0)) caller.reject(gone())
    })
  }

  /** Gives what the script prints, as records that each end in a NUL. */
  run(script: string): Promise<string[]> {
    if (!this.alive) return Promise.reject(gone())
    this.child.stdin?.write(`{ ${script}\n} </dev/null; printf '.\\0\\0'\n`)
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }))
  }

  /** Its input also ends if Reins dies, so an exit trap runs either way. */
  async close(): Promise<void> {
    this.child.stdin?.end()
    await this.child.exited
  }
}

function gone(): ReinsError {
  return new ReinsError('SANDBOX_UNAVAILABLE', "The sandbox's helper process has ended. Run the command again.")
}
