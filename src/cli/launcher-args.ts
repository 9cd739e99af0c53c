/** Takes the launcher's own flags out of the command line. The rest is for plugins. */
import { ReinsError } from '../base/errors.ts'

export interface LauncherArgs {
  profile: string | undefined
  patchFiles: string[]
  bundles: string[]
  action: 'run' | 'help' | 'version' | 'dump-config' | 'dump-default-config'
  rest: string[]
}

const ACTIONS = new Map<string, LauncherArgs['action']>([
  ['--help', 'help'],
  ['-h', 'help'],
  ['--version', 'version'],
  ['--dump-config', 'dump-config'],
  ['--dump-default-config', 'dump-default-config'],
])

export function parseLauncherArgs(argv: readonly string[]): LauncherArgs {
  const args: LauncherArgs = { profile: undefined, patchFiles: [], bundles: [], action: 'run', rest: [] }
  const tokens = [...argv]
  for (let token; (token = tokens.shift()) !== undefined;) {
    const [, flag, inline] = /^--(profile|patch|bundle)(?:=(.*))?$/s.exec(token) ?? []
    if (flag) {
      const value = inline ?? tokens.shift()
      if (!value) throw new ReinsError('USAGE', `--${flag} needs a value. See reins --help.`)
      if (flag === 'profile') args.profile = value
      else args[flag === 'patch' ? 'patchFiles' : 'bundles'].push(value)
    } else if (ACTIONS.has(token)) {
      args.action = ACTIONS.get(token) ?? 'run'
    } else {
      args.rest.push(token, ...(token === '--' ? tokens.splice(0) : []))
    }
  }
  return args
}
