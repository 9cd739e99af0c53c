/** `reins permissions`: lists, adds and revokes allow rules. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import { commandParts } from '../../policy/rules/command-parts.ts'
import { describeRule } from '../../policy/rules/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { printable } from '../print.ts'

export const name = 'permissions-command'
export const inject = ['app', 'cmdlineArgs', 'allowRules']

const USAGE = 'Usage: reins permissions list [--json] | allow [--network] COMMAND… | revoke ID…'

export function apply(ctx: Context): void {
  ctx.provide('frontEnd', { run: () => run(ctx) })
}

async function run({ app, allowRules, cmdlineArgs: [action = 'list', ...rest] }: Context): Promise<number> {
  if (action === 'list' && rest.every(arg => arg === '--json')) {
    const rules = await allowRules.list()
    const lines = rules.map(
      ({ id, rule, workspace, sessionId }) =>
        `${id}\t${describeRule(rule)}\t${workspace}${sessionId ? `\tsession ${sessionId}` : ''}`,
    )
    process.stdout.write(
      `${rest.length ? JSON.stringify(rules) : printable(lines.join('\n') || 'There are no allow rules.')}\n`,
    )
  } else if (action === 'allow' && rest.length) {
    const kind = rest[0] === '--network' ? 'network' : 'run'
    const [words, ...more] = commandParts(rest.slice(kind === 'network' ? 1 : 0).join(' ')) ?? []
    if (!words || more.length || words[0]?.startsWith('-'))
      throw new ReinsError(
        'USAGE',
        'Give the first words of one plain command, such as: reins permissions allow npm test',
      )
    const rule = { kind, words, exact: false } as const
    await allowRules.add(app.roots().map(workspace => ({ workspace, rule, readOnly: false })))
    process.stdout.write(printable(`Allowed in this folder: ${describeRule(rule)}\n`))
  } else if (action === 'revoke' && rest.length) {
    for (const id of rest)
      if (!(await allowRules.revoke(id)))
        throw new ReinsError('NO_RULE', `There is no rule ${id}. See reins permissions list.`)
  } else {
    throw new ReinsError('USAGE', USAGE)
  }
  return 0
}
