/** The `tracker` row: provides `ctx.tracker`. It loads and watches nothing until it is asked. */
import { resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { Tracker } from './service.ts'
import type { WatchedTree } from './tree.ts'

export const name = 'tracker'

export function apply(ctx: Context): void {
  const trees = new Map<string, Promise<WatchedTree>>()

  function treeOf(folder: string): Promise<WatchedTree> {
    const root = resolve(folder)
    const tree = trees.get(root) ?? import('./tree.ts').then(({ WatchedTree }) => new WatchedTree(root))
    trees.set(root, tree)
    return tree
  }

  const tracker: Tracker = {
    find: async (root, test) => (await treeOf(root)).find(test),
    follow: async root => (await treeOf(root)).follow(),
  }
  ctx.provide('tracker', tracker)
  ctx.effect(() => async () => {
    for (const tree of trees.values()) await (await tree).close()
  })
}
