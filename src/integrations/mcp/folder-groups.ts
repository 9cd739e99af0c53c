/** A group of servers for each folder that has a session, for a process that serves unrelated projects. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/events.ts'
import { createScope, joinScope, type Scope } from '../../agent/scope/service.ts'
import type { Group, Groups } from './group.ts'

interface Folder {
  readonly path: string | undefined
  readonly key: object
  readonly scope: Scope
  readonly group: Group
}

/** A subagent has its parent's group. A group stops when its last agent has gone. */
export function groupsByFolder(
  ctx: Context,
  open: (scope: Context, folders: () => readonly string[]) => Group,
): Groups {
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
