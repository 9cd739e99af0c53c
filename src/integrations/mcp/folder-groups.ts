/** Groups of servers for the sessions that cannot share one: those of unrelated projects, and those in worktrees. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/events.ts'
import { createScope, joinScope, type Scope } from '../../agent/scope/service.ts'
import { contains } from '../../capabilities/fs/service.ts'
import { worktreeAt } from '../../orchestration/worktrees/service.ts'
import type { Group, Groups } from './group.ts'

interface Folder {
  readonly path: string | undefined
  readonly key: object
  readonly scope: Scope
  readonly group: Group
}

type Open = (scope: Context, folders: () => readonly string[]) => Group

/** One group for the open folders. In a worktree its servers would work on the main checkout, so each has its own. */
export function groupsByCheckout(ctx: Context, open: Open): Groups {
  const shared = open(ctx, () => ctx.app.roots())
  const isShared = (name: string): boolean => shared.hub?.list().some(({ tools }) => tools.includes(name)) ?? false
  const openInWorktree: Open = (scope, folders) => {
    // Its tools take the place of the shared ones only once they have started.
    scope.tools.guard(({ name, agent }) => {
      if (!isShared(name) || ctx.tools.get(name, agent) !== ctx.tools.get(name)) return undefined
      return 'This server is not running in the worktree, at least not yet. The user can check it with /mcp.'
    })
    return open(scope, folders)
  }
  const isInWorktree = (cwd = ''): boolean =>
    Boolean(worktreeAt(cwd)) && !ctx.app.roots().some(root => contains(root, cwd))
  const worktrees = groupsByFolder(ctx, openInWorktree, isInWorktree)
  return { of: agent => worktrees.of(agent) ?? shared, all: () => [shared, ...worktrees.all()] }
}

/** A subagent has its parent's group. A group stops when its last agent has gone. */
export function groupsByFolder(ctx: Context, open: Open, needsGroup: (cwd?: string) => boolean = () => true): Groups {
  const members = new Map<string | undefined, Folder>()

  function folderAt(path: string | undefined): Folder {
    const known = [...members.values()].find(folder => folder.path === path)
    if (known) return known
    const key = {}
    const scope = createScope(ctx, key)
    return { path, key, scope, group: open(scope.ctx, () => (path === undefined ? [] : [path])) }
  }

  ctx.on('agent/setup', ({ agent }) => {
    const { cwd, origin, parentSession } = agent.session.header
    if (!needsGroup(cwd)) return
    const folder = (origin && members.get(parentSession)) ?? folderAt(cwd)
    members.set(agent.id, folder)
    joinScope(agent, folder.key)
    agent.ctx.effect(() => async () => {
      members.delete(agent.id)
      if (![...members.values()].includes(folder)) await folder.scope.dispose()
    })
  })
  return {
    of: agent => members.get(agent.id)?.group,
    all: () => [...new Set(members.values())].map(({ group }) => group),
  }
}
