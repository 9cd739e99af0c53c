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
  for (let token = tokens.shift(); token !== undefined; token = tokens.shift()) {
    const [, flag, inline] = /^--(profile|patch|bundle)(?:=(.*))?$/s.exec(token) ?? []
    const action = ACTIONS.get(token)
    if (flag) {
      const value = inline ?? tokens.shift()
      if (!value) throw new ReinsError('USAGE', `--${flag} needs a value. See reins --help.`)
      if (flag === 'profile') args.profile = value
      else if (flag === 'patch') args.patchFiles.push(value)
      else args.bundles.push(value)
    } else if (action) {
      args.action = action
    } else {
      args.rest.push(token)
      if (token === '--') args.rest.push(...tokens.splice(0))
    }
  }
  return args
}
