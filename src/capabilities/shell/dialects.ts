/** How a command is handed to each kind of shell. */
import { NO_PAGERS, NO_PROMPTS } from './environment.ts'
import { quote } from './service.ts'

export interface Invocation {
  readonly argv: readonly string[]
  readonly env: Readonly<Record<string, string>>
}

/**
 * Node gives a child sockets for its output, and on Linux `/dev/stdout` and `/dev/stderr` cannot be opened on those. So a real pipe goes between.
 * Its `cat` is no child of the shell, which `wait` would wait for, and it stays to pass on a stopped command's last words.
 */
const REAL_PIPE = '[[ -S /dev/stdout && -x /bin/cat ]] && exec > >(trap "" TERM; /bin/cat <&0 &)'

/** After each pipe whose last stage succeeded while another did not, prints their exit codes to the shell's first stderr. */
const WATCH_PIPES = `exec 8>&2; reins_pipe() { [[ $1 != *[1-9]*' 0' ]] || printf 'reins-pipe: %s\\n' "$1" >&8; }; trap '{ reins_pipe "\${PIPESTATUS[*]}" "$_"; } 2>/dev/null' DEBUG EXIT; `
const PIPE_REPORT = /reins-pipe: ([\d ]+)\n/g
/** A stage that ends because the next has read enough has not failed. */
const HARMLESS_CODES = ['0', '141']

/** Takes the shell's reports on pipes out of a piece of its stderr, and adds notes for them. */
export function takePipeReports(piece: string, notes: Set<string>): string {
  return piece.replace(PIPE_REPORT, (_report, codes: string) => {
    const all = codes.split(' ')
    if (all.some(code => !HARMLESS_CODES.includes(code)))
      notes.add(`A stage of a pipe failed: its exit codes were ${all.join(', ')}.`)
    return ''
  })
}

export function bashInvocation(bash: string, command: string): Invocation {
  const watch = /(?<!\|)\|(?!\|)/.test(command) ? WATCH_PIPES : ''
  // On the command's own first line, so that line numbers are right. Whatever it starts inherits descriptor 9,
  // so the output ends only when the last of them has, even one that writes elsewhere.
  return { argv: [bash, '-c', `${REAL_PIPE}; ${watch}exec 2>&1 9>&1; ${command}`], env: NO_PROMPTS }
}

/** `script` supplies the terminal, inside the sandbox and on whichever machine runs the command. */
export function terminalInvocation(
  script: string,
  bash: string,
  command: string,
  platform: NodeJS.Platform | undefined,
): Invocation {
  const sized = `stty cols 120 rows 40; ${command}`
  const env = { ...NO_PAGERS, SHELL: bash, TERM: 'dumb', PYTHON_BASIC_REPL: '1' }
  // BSD's takes the command as arguments, and wants a real pipe for its input.
  if (platform === 'darwin')
    return { argv: [bash, '-c', `exec ${quote(script)} -q /dev/null ${quote(bash)} -c ${quote(sized)} < <(cat)`], env }
  return { argv: [script, '-qfec', sized, '/dev/null'], env }
}

const POWERSHELL_SCRIPT = [
  // The console's code page is what cmd.exe and other old programs write in.
  '$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)',
  "$ProgressPreference = 'SilentlyContinue'",
  '$global:LASTEXITCODE = 0',
  // Without Out-Default, `exit` drops a table that is still being laid out.
  "Invoke-Expression ($env:REINS_COMMAND + [char]10 + '$global:reinsSucceeded = $?') | Out-Default",
  'if (-not $global:reinsSucceeded) { exit $(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }) }',
].join('; ')

/** The command travels in a variable, where no rule of quoting can alter it. */
export function powerShellInvocation(program: string, command: string): Invocation {
  return {
    argv: [program, '-NoLogo', '-NoProfile', '-NonInteractive', '-Command', POWERSHELL_SCRIPT],
    env: { ...NO_PROMPTS, PYTHONUTF8: '1', REINS_COMMAND: command },
  }
}

export function isOldPowerShell(program: string): boolean {
  return /powershell(?:\.exe)?$/i.test(program)
}

export const OLD_POWERSHELL =
  'The shell is Windows PowerShell 5.1, which has no && or ||. Write "a; if ($?) { b }" for a && b, and "a; if (-not $?) { b }" for a || b.'

export function dialectNotes(program: string, command: string, output: string): string[] {
  return isOldPowerShell(program) && /&&|\|\|/.test(command) && /ParserError|InvalidEndOfLine/.test(output)
    ? [OLD_POWERSHELL]
    : []
}
