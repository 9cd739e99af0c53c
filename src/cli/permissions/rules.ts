/** `reins permissions`: lists, adds and revokes allow rules. */
import type { Context } from '@deepseek-ai/cordis'
import { userHome, type App } from '../../boot/service.ts'
import { hostNameOf, registryHosts } from '../../policy/registries.ts'
import { commandParts } from '../../policy/rules/command-parts.ts'
import { describeRule, type AllowRule } from '../../policy/rules/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { printable } from '../print.ts'

export const name = 'permissions-command'
export const inject = ['app', 'cmdlineArgs', 'allowRules']

const USAGE = `Usage: reins permissions list [--json]
       reins permissions allow [--network] COMMAND…
       reins permissions allow --host HOST | --registries | --secrets
       reins permissions revoke ID…`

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
    const rule = ruleOf(rest, app)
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

function ruleOf([flag = '', ...rest]: readonly string[], app: App): AllowRule {
  if (flag === '--secrets' && !rest.length) return { kind: 'secrets', allowed: true }
  if (flag === '--registries' && !rest.length)
    return { kind: 'registries', hosts: registryHosts(app.roots(), userHome(app), app.env) }
  if (flag === '--host') {
    const name = rest.length === 1 ? hostNameOf(rest.join()) : undefined
    if (!name) throw new ReinsError('USAGE', 'Give one host, such as: reins permissions allow --host github.com')
    return { kind: 'host', name }
  }
  const kind = flag === '--network' ? 'network' : 'run'
  const [words, ...more] = commandParts((kind === 'network' ? rest : [flag, ...rest]).join(' ')) ?? []
  if (!words || more.length || words[0]?.startsWith('-'))
    throw new ReinsError(
      'USAGE',
      'Give the first words of one plain command, such as: reins permissions allow npm test',
    )
  return { kind, words, exact: false }
}
