/** `reins trust`: shows what this folder asks Reins to start, and accepts or revokes it. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import { contains } from '../../capabilities/fs/service.ts'
import type { Declaration } from '../../policy/trust/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { showDeclaration } from '../headless/terminal.ts'
import { print } from '../print.ts'

export const name = 'trust-command'
export const inject = ['app', 'cmdlineArgs', 'trust']

export function apply(ctx: Context): void {
  ctx.provide('frontEnd', { run: () => run(ctx) })
}

async function run(ctx: Context): Promise<number> {
  const {
    trust,
    cmdlineArgs: [action = 'show', ...rest],
  } = ctx
  if (rest.length || !['show', 'accept', 'list', 'revoke'].includes(action))
    throw new ReinsError('USAGE', 'Usage: reins trust [show | accept | list | revoke]')
  const [folder = '.'] = ctx.app.roots()
  const declared: Declaration[] = []
  if (action !== 'list') await ctx.parallel('trust/collect', folder, declared)

  if (action === 'list' || action === 'revoke') {
    const accepted = (await trust.list()).filter(
      ({ source }) => action === 'list' || contains(folder, source) || declared.some(other => other.source === source),
    )
    for (const origin of accepted) {
      if (action === 'revoke') await trust.revoke(origin)
      print(`${action === 'revoke' ? 'Revoked: ' : ''}${origin.kind}\t${origin.source}`)
    }
    if (!accepted.length) print('Nothing is accepted.')
    return 0
  }
  for (const declaration of declared) {
    if (action === 'accept') await trust.accept(declaration)
    print(
      `${showDeclaration(declaration)}${(await trust.isAccepted(declaration)) ? 'Accepted.' : 'Not accepted. To accept it, run: reins trust accept'}\n`,
    )
  }
  if (!declared.length) print('This folder declares no plugins, hooks or servers.')
  return 0
}
