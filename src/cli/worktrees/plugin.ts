/** `reins worktrees`: lists, applies and removes the worktrees that `reins --worktree` makes. */
import { parseArgs } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import type {} from '../../orchestration/worktrees/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { print } from '../print.ts'

export const name = 'worktrees-command'
export const inject = ['app', 'cmdlineArgs', 'worktrees']

const USAGE = 'Usage: reins worktrees list | apply NAME [--mark-conflicts] | remove NAME [--with-ignored]'

export function apply(ctx: Context): void {
  ctx.provide('frontEnd', { run: () => run(ctx) })
}

async function run(ctx: Context): Promise<number> {
  const { app, cmdlineArgs, worktrees } = ctx
  const options = {
    'mark-conflicts': { type: 'boolean', default: false },
    'with-ignored': { type: 'boolean', default: false },
  } as const
  const { values, positionals } = parseArgs({ args: [...cmdlineArgs], options, allowPositionals: true })
  const [action = 'list', wanted] = positionals
  const all = await worktrees.list(app.roots()[0] ?? '.')
  if (action === 'list') {
    for (const worktree of all) {
      const { unapplied, discarded } = await worktrees.status(worktree)
      print(`${worktree.name}\t${unapplied.length + discarded.length} unapplied\t${worktree.path}`)
    }
    return 0
  }
  if ((action !== 'apply' && action !== 'remove') || !wanted) throw new ReinsError('USAGE', USAGE)
  const worktree = all.find(other => other.name === wanted)
  if (!worktree)
    throw new ReinsError('NO_WORKTREE', `This repository has no worktree named ${wanted}. See reins worktrees list.`)
  if (action === 'remove') {
    const savedAs = await worktrees
      .remove(worktree, { withLeftovers: values['with-ignored'] })
      .catch((error: ReinsError) => {
        throw error.code === 'WORKTREE_LEFTOVERS'
          ? new ReinsError(error.code, `${error.message} Add --with-ignored to delete them.`)
          : error
      })
    if (savedAs) print(`The main checkout no longer has all of this work as it was applied. It is saved as ${savedAs}.`)
    return 0
  }
  // What is pending in the editor moves with the work.
  await ctx.plugin(await import('../../review/pending/plugin.ts'))
  const { unapplied, conflicts, written } = await worktrees.apply(worktree, { markConflicts: values['mark-conflicts'] })
  for (const file of written ? unapplied : conflicts)
    print(`${conflicts.includes(file) ? 'conflict' : 'applied'}\t${file}`)
  if (!written)
    throw new ReinsError(
      'CONFLICT',
      'Nothing was applied, because of conflicts. Add --mark-conflicts to apply with conflict markers.',
    )
  return conflicts.length ? 1 : 0
}
